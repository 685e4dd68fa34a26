//! A Parquet column of token ids to a Parquet column of embeddings, on all-MiniLM-L6-v2.
//!
//! `cargo run --release -p tensorfeed-examples --example parquet_embeddings`

use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use tensorfeed::prelude::*;
use tensorfeed::tensor::arrow::arrow_array::RecordBatch;
use tensorfeed::tensor::arrow::{self, Column};
use tensorfeed_examples::minilm::{self, MiniLm, PAD_ID, SAMPLE_TEXT};

fn main() -> Result<()> {
    let (files, folder) = (MiniLm::fetch()?, tempfile::tempdir()?);
    let (input, output) = (folder.path().join("ids.parquet"), folder.path().join("out.parquet"));
    let ids = files.tokenize(&Vec::from_iter(SAMPLE_TEXT.lines().take(24)))?.ids;
    write(&input, [Ok(RecordBatch::try_from_iter([("ids", arrow::to_list(&ids, DType::I32)?)])?)])?;

    let mut feeder =
        Feeder::builder(Rten::load(&files.model)?).tokens("input_ids", PAD_ID).build()?;
    let mut embed = |records: RecordBatch| {
        // The rows borrow the column's buffer.
        let embeddings = feeder.map(&Column::of(&records, "ids")?.rows()?, minilm::embedding)?;
        let column = arrow::to_fixed_list(&embeddings, DType::F32)?;
        Ok(RecordBatch::try_from_iter([("embedding", column)])?)
    };
    write(&output, read(&input)?.map(|records| embed(records?)))?;

    // Each row of the new file is what its text gives alone.
    let mut texts = ids.iter();
    for records in read(&output)? {
        for (row, text) in Column::of(&records?, "embedding")?.rows()?.iter().zip(&mut texts) {
            let (found, alone) = (row.as_slice::<f32>()?, feeder.map(&[text], minilm::embedding)?);
            ensure!(found.len() == 384);
            ensure!(found.iter().zip(&alone[0]).all(|(found, alone)| (found - alone).abs() < 1e-5));
        }
    }
    ensure!(texts.len() == 0, "rows are missing");
    println!("{} rows of token ids became embeddings of 384 values", ids.len());
    Ok(())
}

fn read(path: &Path) -> Result<ParquetRecordBatchReader> {
    Ok(ParquetRecordBatchReader::try_new(File::open(path)?, 1024)?)
}

fn write(path: &Path, batches: impl IntoIterator<Item = Result<RecordBatch>>) -> Result<()> {
    let mut batches = batches.into_iter();
    let Some(first) = batches.next().transpose()? else { return Ok(()) };
    let mut writer = ArrowWriter::try_new(File::create(path)?, first.schema(), None)?;
    writer.write(&first)?;
    for records in batches {
        writer.write(&records?)?;
    }
    writer.close()?;
    Ok(())
}
