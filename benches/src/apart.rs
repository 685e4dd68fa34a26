//! Contenders that each run in a process of its own, so that its peak memory is its own.

use std::{collections::BTreeMap, fs, process, time::Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{
    bench::{Bench, Task},
    clock::median,
    output::{Output, compare},
    row::{OURS, Row},
};

/// A name, and a function that sets up and then calls `Run::measure`.
pub(crate) type Contender<'a> = (&'static str, &'a dyn Fn(&mut Bench) -> Result<Run>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Run {
    ns: f64,
    peak_bytes: Option<u64>,
    output: Vec<f64>,
}

impl Run {
    pub(crate) fn measure<O: Output>(job: impl FnOnce() -> Result<O>) -> Result<Self> {
        let start = Instant::now();
        let output = job()?;
        let ns = start.elapsed().as_nanos() as f64;
        Ok(Self { ns, peak_bytes: peak_bytes(), output: output.numbers() })
    }
}

/// The most resident memory that this process has had. Only Linux tells.
fn peak_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}

impl Bench<'_> {
    /// Runs `contenders`, of which ours is the first, and compares their outputs.
    pub(crate) fn apart(&mut self, contenders: &[Contender], tolerance: f64) -> Result<Row> {
        if let Some(name) = &self.task.contender {
            let contender = contenders.iter().find(|contender| contender.0 == name);
            let run = contender.with_context(|| format!("no contender is called {name}"))?.1(self)?;
            self.task.answer(&run)?;
            process::exit(0);
        }
        let contenders = if self.options.only_ours { &contenders[..1] } else { contenders };
        let (mut row, mut times, mut expected) = (Row::default(), BTreeMap::new(), None);
        for &(name, _) in (0..self.options.rounds.unwrap_or(1)).flat_map(|_| contenders) {
            let task = Task { contender: Some(name.to_owned()), ..self.task.clone() };
            let run: Run = task.delegate().context(name)?;
            let ours = expected.get_or_insert_with(|| run.output.clone());
            compare(name, &run.output, ours, tolerance)?;
            times.entry(name.to_owned()).or_insert_with(Vec::new).push(run.ns);
            row.peak_bytes.extend(run.peak_bytes.map(|bytes| (name.to_owned(), bytes)));
        }
        row.rivals =
            times.into_iter().map(|(name, mut times)| (name, median(&mut times))).collect();
        row.ours_ns = row.rivals.remove(OURS).context("ours did not run")?;
        Ok(row)
    }
}
