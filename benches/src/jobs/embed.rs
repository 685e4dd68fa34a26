//! Paragraphs to embeddings, with all-MiniLM-L6-v2 on ONNX Runtime. Loading the model is not timed;
//! tokenising and pooling are.

use std::{iter, thread};

use anyhow::{Context, Result};
use ndarray::{Array1, ArrayView2, Axis};
use ort::{session::Session, value::TensorRef};
use tensorfeed::{
    feed::Feeder,
    ort::Ort,
    remap::{Format, Vocab},
};
use tensorfeed_examples::minilm::{MiniLm, PAD_ID};

#[cfg(feature = "fastembed")]
use super::fastembed::defaults as fastembed;
use crate::{
    apart::{Contender, Run},
    bench::Bench,
    plain::{longest_first, pad_rows, refill, widened},
    row::{OURS, Row},
};

const OUTPUT: &str = "last_hidden_state";

type Embeddings = Vec<Array1<f32>>;

pub(super) fn paragraphs(bench: &mut Bench) -> Result<Row> {
    let mut contenders: Vec<Contender> = vec![
        (OURS, &feeder),
        ("sorted-32", &|bench| by_hand(bench, 32, true)),
        ("one-at-a-time", &|bench| by_hand(bench, 1, false)),
    ];
    if bench.options.peers {
        contenders.push(("fastembed", &fastembed));
    }
    // Here, so that no download counts toward a contender's memory.
    MiniLm::fetch()?;
    bench.apart(&contenders, 1e-5)
}

/// Words that are one token each, so that the lengths are the ones that were drawn.
pub(super) fn texts(bench: &mut Bench) -> Result<Vec<String>> {
    let vocab = Vocab::load(MiniLm::fetch()?.tokenizer, Format::TokenizerJson)?;
    let is_word = |token: &&str| token.bytes().all(|byte| byte.is_ascii_lowercase());
    let words = Vec::from_iter(vocab.iter().map(|(token, _)| token).filter(is_word));
    let text = |_| {
        // The tokenizer adds one token at each end.
        let count = bench.data.paragraph_length() - 2;
        let ranks = bench.data.zipf(count, words.len());
        Vec::from_iter(ranks.iter().map(|&rank| words[rank])).join(" ")
    };
    Ok((0..bench.options.texts).map(text).collect())
}

/// A session with as many threads as fastembed gives its own.
fn session() -> Result<Session> {
    let threads = thread::available_parallelism()?.get();
    let builder = Session::builder(&Ort::environment()?)?.with_intra_threads(threads);
    Ok(builder.map_err(ort::Error::<()>::from)?.commit_from_file(MiniLm::fetch()?.model)?)
}

fn measure(
    bench: &mut Bench,
    embed: impl FnOnce(&[Vec<u32>]) -> Result<Embeddings>,
) -> Result<Run> {
    let (files, texts) = (MiniLm::fetch()?, texts(bench)?);
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    Run::measure(|| embed(&files.tokenize(&texts)?.ids))
}

fn feeder(bench: &mut Bench) -> Result<Run> {
    let mut builder = Feeder::builder(Ort::new(session()?)?).tokens("input_ids", PAD_ID);
    if let Some(cells) = bench.options.budget {
        builder = builder.budget(cells);
    }
    let mut feeder = builder.build()?;
    measure(bench, |ids| {
        Ok(feeder.map(ids, |output| Ok(pool(output.view(OUTPUT)?.into_dimensionality()?)))?)
    })
}

#[cfg(not(feature = "fastembed"))]
fn fastembed(_: &mut Bench) -> Result<Run> {
    anyhow::bail!("this build has no fastembed: run `cargo xtask bench embed --peers`")
}

/// Batches of `rows` texts, straight on `ort`, in buffers that are reused.
fn by_hand(bench: &mut Bench, rows: usize, sorted: bool) -> Result<Run> {
    let mut session = session()?;
    measure(bench, |texts| {
        let mut order = Vec::from_iter(0..texts.len());
        if sorted {
            let lengths = Vec::from_iter(texts.iter().map(Vec::len));
            refill(&mut order, longest_first(&lengths).iter().map(|&(_, text)| text as usize));
        }
        let mut embeddings = vec![Array1::default(0); texts.len()];
        let (mut ids, mut mask, mut segments) = (Vec::new(), Vec::new(), Vec::new());
        for batch in order.chunks(rows) {
            pad_rows(batch.iter().map(|&text| widened(&texts[text])), &mut ids);
            pad_rows(batch.iter().map(|&text| iter::repeat_n(1_i64, texts[text].len())), &mut mask);
            segments.resize(ids.len(), 0_i64);
            let shape = [batch.len(), ids.len() / batch.len()];
            let outputs = session.run(ort::inputs! {
                "input_ids" => TensorRef::from_array_view((shape, &ids[..]))?,
                "attention_mask" => TensorRef::from_array_view((shape, &mask[..]))?,
                "token_type_ids" => TensorRef::from_array_view((shape, &segments[..]))?,
            })?;
            let output = outputs.get(OUTPUT).context("the model has no hidden state")?;
            let (_, hidden) = output.try_extract_tensor::<f32>()?;
            let size = hidden.len() / ids.len();
            for (&text, row) in iter::zip(batch, hidden.chunks(shape[1] * size)) {
                let length = texts[text].len();
                embeddings[text] =
                    pool(ArrayView2::from_shape((length, size), &row[..length * size])?);
            }
        }
        Ok(embeddings)
    })
}

/// The mean of the tokens' vectors, at unit length.
fn pool(tokens: ArrayView2<f32>) -> Array1<f32> {
    let sum = tokens.sum_axis(Axis(0));
    let norm = sum.dot(&sum).sqrt();
    sum / norm
}
