//! Times tensorfeed beside its rivals. Run it as `cargo xtask bench`.
//!
//! Each workload runs in a process of its own, so that none inherits another's heap. It draws its
//! data, checks that all contenders give the same output, and then lets them take turns.

mod apart;
mod bench;
mod clock;
mod data;
mod jobs;
mod kernels;
mod limit;
mod options;
mod output;
mod peers;
mod plain;
mod race;
mod report;
mod row;
mod stand_in;
mod wide;
mod workload;

use std::{fs, path::Path, process::ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::{
    bench::{Bench, Task},
    options::Options,
    peers::Peers,
    report::Report,
    row::Row,
    workload::{Suite, Workload},
};

/// The root of the checkout.
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = match Task::of_this_process() {
        Some(task) => Bench::work(&options, task),
        None => run(&options),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

fn run(options: &Options) -> Result<()> {
    let workloads = workload::all();
    let (mut rows, failed) = measure(options, &workloads)?;
    let report = Report::new(&rows, &workloads);
    if !options.test {
        print!("{report}");
    }
    if options.docs {
        report.redraw(&Path::new(ROOT).join("docs"), options)?;
    }
    if let Some(file) = &options.json {
        // The file has one time of ours for each workload, and that one reuses its output.
        rows.iter_mut().for_each(|row| row.one_call_ns = None);
        let json = serde_json::to_string_pretty(&rows)? + "\n";
        fs::write(file, json).with_context(|| format!("cannot write {}", file.display()))?;
    }
    ensure!(failed == 0, "{failed} of {} workloads failed", failed + rows.len());
    Ok(())
}

/// The rows of the chosen workloads, and how many failed. A failure does not stop the others.
fn measure(options: &Options, workloads: &[Workload]) -> Result<(Vec<Row>, usize)> {
    let is_chosen = |workload: &&Workload| options.chooses(workload.suite.name(), &workload.name);
    let chosen: Vec<_> = workloads.iter().filter(is_chosen).collect();
    let names = workloads.iter().filter(|workload| workload.suite != Suite::Wide);
    ensure!(
        !chosen.is_empty(),
        "no workload matches `{}`; there are {}, and wide",
        options.filter.join(","),
        Vec::from_iter(names.map(|workload| workload.name.as_str())).join(", ")
    );

    let with_python = options.peers && chosen.iter().any(|chosen| chosen.suite == Suite::Kernels);
    let mut peers = with_python.then(|| Peers::start(options)).transpose()?;
    let mut rows = Vec::new();
    for workload in &chosen {
        match measure_one(workload, peers.as_mut()) {
            Ok(row) => {
                eprintln!("{}", report::progress(&row, options.test));
                rows.push(row);
            }
            Err(error) => eprintln!("{}: FAILED: {error:#}", workload.name),
        }
    }
    let failed = chosen.len() - rows.len();
    Ok((rows, failed))
}

fn measure_one(workload: &Workload, peers: Option<&mut Peers>) -> Result<Row> {
    let scratch = tempfile::tempdir()?;
    let task =
        Task { workload: workload.name.clone(), contender: None, scratch: scratch.path().into() };
    let mut row: Row = task.delegate()?;
    if let Some(peers) = peers {
        row.rivals.extend(peers.time(&workload.name, scratch.path())?);
    }
    Ok(row)
}
