//! Batches under a budget for ten million lengths.

use anyhow::Result;
use tensorfeed::plan::Planner;

use crate::{
    apart::Run,
    bench::Bench,
    plain::sort_and_cut,
    row::{OURS, Row},
};

const BUDGET: usize = 16_384;

/// What is compared is the number of batches, which both make as small as it can be. Only ours
/// then looks for the least padding.
pub(super) fn ten_million(bench: &mut Bench) -> Result<Row> {
    let ours = |bench: &mut Bench| {
        let lengths = lengths(bench);
        Run::measure(|| Ok(Planner::budget(BUDGET).plan(&lengths)?.len()))
    };
    let greedy = |bench: &mut Bench| {
        let lengths = lengths(bench);
        Run::measure(|| Ok(sort_and_cut(&lengths, BUDGET).1.len()))
    };
    bench.apart(&[(OURS, &ours), ("rust-sort", &greedy)], 0.0)
}

fn lengths(bench: &mut Bench) -> Vec<usize> {
    let count = bench.data.about(10_000_000);
    (0..count).map(|_| bench.data.length(90.0, 0.8, 1..=2048)).collect()
}
