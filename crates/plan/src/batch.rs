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
    let shuffled = random.is_some();
    let order = match random {
        None => sorted(widths, None)?,
        Some(random) => {
            let jittered = widths.iter().map(|&width| width - random.below(width / JITTER + 1));
            sorted(&memory::collect(jittered)?, Some(random))?
        }
    };
    cut(order, widths, limit, |line| match limit.cells {
        // Without a budget, the size of a batch is fixed.
        None => split::greedy(line, limit),
        Some(_) if shuffled => split::least_padding(&ceilings(line)?, limit),
        Some(_) => split::least_padding(line, limit),
    })
}

fn sorted(keys: &[usize], random: Option<&mut Random>) -> Result<Vec<usize>, PlanError> {
    let (runs, pending) = find_runs(keys)?;
    memory::collect(pending.order(&runs, random)?.into_iter().map(|sample| sample as usize))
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
    let mut offsets = split(&line)?;
    if let Some(overhead) = limit.overhead {
        offsets = split::refine(&line, &offsets, overhead)?;
    }
    let widest = |&[start, end]: &[usize; 2]| line[start..end].iter().copied().fold(0, usize::max);
    let widths = memory::collect(offsets.array_windows().map(widest))?;
    Ok(Layout { order, offsets, widths })
}
