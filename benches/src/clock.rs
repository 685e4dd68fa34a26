//! One turn of one contender.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result};
use criterion::{Criterion, SamplingMode};

const WARM_UP: Duration = Duration::from_millis(40);
const TURN: Duration = Duration::from_millis(150);
const BRIEF_SAMPLE: Duration = Duration::from_micros(200);

#[derive(Clone, Copy)]
pub(crate) enum Clock {
    Criterion,
    /// Three short samples, after a warm-up.
    Brief,
}

impl Clock {
    /// The median time of one call. `time` makes a number of calls, and says how long they took.
    pub(crate) fn median_ns(
        self,
        scratch: &Path,
        time: &mut dyn FnMut(u64) -> Duration,
    ) -> Result<f64> {
        match self {
            Clock::Criterion => by_criterion(scratch, time),
            Clock::Brief => Ok(briefly(time)),
        }
    }
}

fn by_criterion(scratch: &Path, time: &mut dyn FnMut(u64) -> Duration) -> Result<f64> {
    let criterion = Criterion::default().warm_up_time(WARM_UP).measurement_time(TURN);
    criterion
        .sample_size(10)
        .nresamples(1001)
        .benchmark_group("race")
        .sampling_mode(SamplingMode::Flat)
        .bench_function("turn", |bencher| bencher.iter_custom(&mut *time));
    // Criterion writes to `CRITERION_HOME`, which is the scratch folder.
    let estimates = fs::read(scratch.join("race/turn/new/estimates.json"))?;
    // Criterion would compare the next turn with this one, which is another contender's.
    fs::remove_dir_all(scratch.join("race"))?;
    let estimates: serde_json::Value = serde_json::from_slice(&estimates)?;
    estimates["median"]["point_estimate"].as_f64().context("criterion gave no median")
}

fn briefly(time: &mut dyn FnMut(u64) -> Duration) -> f64 {
    let mut calls = 1;
    while time(calls) < BRIEF_SAMPLE {
        calls *= 2;
    }
    median(&mut [(); 3].map(|()| time(calls).as_nanos() as f64)) / calls as f64
}

/// The middle time, or 0 if nothing was timed.
pub(crate) fn median(times: &mut [f64]) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or(0.0)
}
