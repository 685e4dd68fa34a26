//! Embeds each line of a file with all-MiniLM-L6-v2.

mod neighbours;
mod text;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish};
use tensorfeed::feed::Feeder;
use tensorfeed::plan::Planner;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::minilm::{self, MAX_TOKENS, MiniLm, PAD_ID, SAMPLE_TEXT, Tokenized};

/// Embeds each line of a text file with all-MiniLM-L6-v2
#[derive(Parser)]
#[command(bin_name = "cargo xtask demo")]
struct Options {
    /// UTF-8 text, one sample a line [default: a few hundred lines of our own]
    file: Option<PathBuf>,
    /// A folder with model.onnx and tokenizer.json [default: download them on first use]
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// The engine that runs the model
    #[arg(long, value_enum, default_value_t = EngineKind::Rten)]
    engine: EngineKind,
    /// Print only each line's embedding, as one JSON array a line
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match run(&Options::parse()) {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            eprintln!("error: {}", format!("{error:#}").replace('\n', " "));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(options: &Options) -> Result<()> {
    let text = options.file.as_deref().map_or_else(|| Ok(SAMPLE_TEXT.to_owned()), text::read)?;
    let lines = Vec::from_iter(text.lines());
    let files = options.model.as_deref().map_or_else(MiniLm::fetch, MiniLm::in_folder)?;
    let Tokenized { ids, cut } = files.tokenize(&lines)?;
    let engine = options.engine.load(&files.model)?;
    let bar = ProgressBar::new(lines.len() as u64).with_finish(ProgressFinish::AndClear);

    let start = Instant::now();
    let mut feeder = Feeder::builder(engine)
        .tokens("input_ids", PAD_ID)
        .on_progress(move |progress| bar.set_position(progress.samples as u64))
        .build()?;
    let embeddings = feeder.map(&ids, minilm::embedding)?;
    let (seconds, progress) = (start.elapsed().as_secs_f64(), feeder.progress());
    drop(feeder);

    let with_text = lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |at| at + 1);
    if with_text < lines.len() {
        eprintln!(
            "note: the file is blank from line {}, and each blank line is embedded too",
            with_text + 1
        );
    }
    let lengths = Vec::from_iter(ids.iter().map(Vec::len));
    let in_arrival_order = Planner::fixed(32).arrival_order().plan(&lengths)?;
    let summary = format!(
        "{} lines on {}, {cut} cut at {MAX_TOKENS} tokens\n\
         padding: {:.1}% of cells, against {:.1}% for batches of 32 in arrival order\n\
         speed: {:.0} texts/s",
        lines.len(),
        options.engine,
        100.0 * progress.padded_share(),
        100.0 * in_arrival_order.padded_share(),
        lines.len() as f64 / seconds,
    );
    let mut out = BufWriter::new(io::stdout().lock());
    if options.json {
        eprintln!("{summary}");
        for embedding in &embeddings {
            writeln!(out, "{}", serde_json::to_string(embedding)?)?;
        }
    } else {
        neighbours::show(&mut out, &lines, &embeddings)?;
        writeln!(out, "{summary}")?;
    }
    Ok(out.flush()?)
}
