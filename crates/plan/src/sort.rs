//! Sorts samples from the longest to the shortest.

use std::cmp::Reverse;
use std::ops::Range;

use crate::random::Random;
use crate::{PlanError, memory};

/// Samples of one length.
pub(crate) struct Run {
    pub(crate) length: usize,
    /// Where they are in [`Sorted::order`].
    pub(crate) places: Range<usize>,
}

pub(crate) struct Sorted {
    pub(crate) order: Vec<usize>,
    pub(crate) runs: Vec<Run>,
}

impl Sorted {
    /// Sorts samples that are at most `longest` long. Ties are shuffled, or else keep their order.
    pub(crate) fn new(
        lengths: &[usize],
        longest: usize,
        random: Option<&mut Random>,
    ) -> Result<Self, PlanError> {
        // Counting needs a table as long as the longest sample, which must not dwarf the input.
        let mut sorted = if longest / 4 < lengths.len() {
            Self::by_counting(lengths, longest)?
        } else {
            Self::by_comparing(lengths)?
        };
        if let Some(random) = random {
            for run in &sorted.runs {
                random.shuffle(&mut sorted.order[run.places.clone()]);
            }
        }
        Ok(sorted)
    }

    fn by_counting(lengths: &[usize], longest: usize) -> Result<Self, PlanError> {
        let mut table = memory::filled(0, longest + 1)?;
        for &length in lengths {
            table[length] += 1;
        }
        // Each count becomes the next free place for its length.
        let mut runs = Vec::new();
        for (length, entry) in table.iter_mut().enumerate().rev().filter(|(_, count)| **count > 0) {
            *entry = add_run(&mut runs, length, *entry)?;
        }
        let mut order = memory::filled(0, lengths.len())?;
        for (sample, &length) in lengths.iter().enumerate() {
            let place = table[length];
            table[length] = place + 1;
            order[place] = sample;
        }
        Ok(Self { order, runs })
    }

    fn by_comparing(lengths: &[usize]) -> Result<Self, PlanError> {
        let mut pairs = memory::collect(lengths.iter().copied().enumerate())?;
        pairs.sort_unstable_by_key(|&(_, length)| Reverse(length));
        let mut runs = Vec::new();
        for ties in pairs.chunk_by_mut(|a, b| a.1 == b.1) {
            // The order in which an unstable sort leaves ties may change with the compiler.
            ties.sort_unstable();
            add_run(&mut runs, ties[0].1, ties.len())?;
        }
        Ok(Self { order: memory::collect(pairs.iter().map(|&(sample, _)| sample))?, runs })
    }
}

/// Appends a run of `count` samples, and returns its first place.
fn add_run(runs: &mut Vec<Run>, length: usize, count: usize) -> Result<usize, PlanError> {
    let start = runs.last().map_or(0, |run| run.places.end);
    memory::push(runs, Run { length, places: start..start + count })?;
    Ok(start)
}
