//! Lines samples up, and has the line cut into batches.

use crate::plan::Layout;
use crate::random::Random;
use crate::sort::find_runs;
use crate::split::{self, Limit};
use crate::{PlanError, memory};

/// A shuffle sorts each sample as if it were shorter by a random part of its length, up to one in
/// this many. Saved runs depend on the value.
const JITTER: usize = 16;

pub(crate) fn in_arrival_order(
    widths: &[usize],
    limit: Limit,
    random: Option<&mut Random>,
) -> Result<Layout, PlanError> {
    let mut order = memory::collect(0..widths.len())?;
    if let Some(random) = random {
        random.shuffle(&mut order);
    }
    cut(order, widths, limit, |line| split::greedy(line, limit))
}

pub(crate) fn in_length_order(
    widths: &[usize],
    limit: Limit,
    random: Option<&mut Random>,
) -> Result<Layout, PlanError> {
    let Some(random) = random else { return in_exact_order(widths, limit) };
    let jittered = widths.iter().map(|&width| width - random.below(width / JITTER + 1));
    let jittered = memory::collect(jittered)?;
    let (runs, pending) = find_runs(&jittered)?;
    cut(pending.order(&runs, Some(random), Vec::new())?, widths, limit, |line| match limit.cells {
        // Without a budget, the size of a batch is fixed.
        None => split::evenly(line.len(), limit.rows),
        Some(_) => split::least_padding(&ceilings(line)?, limit),
    })
}

/// With no jitter the runs tell every width, and a batch's first sample is its widest.
fn in_exact_order(widths: &[usize], limit: Limit) -> Result<Layout, PlanError> {
    let (runs, pending) = find_runs(widths)?;
    let mut line = Vec::new();
    if limit.cells.is_some() || limit.overhead.is_some() {
        memory::reserve(&mut line, widths.len())?;
        runs.iter().for_each(|run| line.resize(run.places.end, run.length));
    }
    let offsets = match limit.cells {
        None => split::evenly(widths.len(), limit.rows),
        Some(_) => split::least_padding(&line, limit),
    };
    let offsets = split::refine(&line, offsets?, limit)?;
    let order = pending.order(&runs, None, line)?;
    let widths = memory::collect(offsets.array_windows().map(|&[start, _]| widths[order[start]]))?;
    Ok(Layout { order, offsets, widths })
}

/// The widest from each place on. Unlike jittered widths these never increase, and a split that
/// keeps its budget for them keeps it for the widths.
fn ceilings(line: &[usize]) -> Result<Vec<usize>, PlanError> {
    let mut ceilings = memory::collect(line.iter().copied())?;
    for place in (1..ceilings.len()).rev() {
        ceilings[place - 1] = ceilings[place - 1].max(ceilings[place]);
    }
    Ok(ceilings)
}

fn cut(
    order: Vec<usize>,
    widths: &[usize],
    limit: Limit,
    split: impl FnOnce(&[usize]) -> Result<Vec<usize>, PlanError>,
) -> Result<Layout, PlanError> {
    let line = memory::collect(order.iter().map(|&sample| widths[sample]))?;
    let offsets = split::refine(&line, split(&line)?, limit)?;
    let widest = |&[start, end]: &[usize; 2]| line[start..end].iter().copied().fold(0, usize::max);
    let widths = memory::collect(offsets.array_windows().map(widest))?;
    Ok(Layout { order, offsets, widths })
}
