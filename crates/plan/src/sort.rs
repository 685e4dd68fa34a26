//! Sorts samples from the longest to the shortest.

use std::cmp::Reverse;
use std::ops::Range;

use crate::random::Random;
use crate::{PlanError, memory};

/// The counting sort does the reads for this many samples before their writes. One at a time, each
/// read waits to learn where the write before it goes, and the sort takes twice as long.
const GROUP: usize = 8;

/// Samples of one length.
pub(crate) struct Run {
    pub(crate) length: usize,
    /// Where they are in [`Sorted::order`].
    pub(crate) places: Range<usize>,
}

pub(crate) struct Sorted {
    /// Sample indices, kept narrow because the sort waits on memory.
    pub(crate) order: Vec<u32>,
    pub(crate) runs: Vec<Run>,
}

impl Sorted {
    /// Sorts samples that are at most `bound` long. Ties are shuffled, or else keep their order.
    pub(crate) fn new(
        lengths: &[usize],
        bound: usize,
        random: Option<&mut Random>,
    ) -> Result<Self, PlanError> {
        if u32::try_from(lengths.len()).is_err() {
            return Err(PlanError::TooManySamples { found: lengths.len() });
        }
        // Counting needs a table of all lengths up to the bound, which must not dwarf the input.
        let mut sorted = if bound / 4 < lengths.len() {
            Self::by_counting(lengths, bound)?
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

    fn by_counting(lengths: &[usize], bound: usize) -> Result<Self, PlanError> {
        let mut table = memory::filled(0_u32, bound + 1)?;
        let (groups, rest) = lengths.as_chunks::<GROUP>();
        let mut count = |length: usize| table[length] += 1;
        groups.iter().for_each(|&group| group.into_iter().for_each(&mut count));
        rest.iter().copied().for_each(count);

        // Each count becomes the next free place for its length.
        let mut runs = Vec::new();
        for (length, entry) in table.iter_mut().enumerate().rev().filter(|(_, count)| **count > 0) {
            *entry = add_run(&mut runs, length, *entry as usize)? as u32;
        }
        let mut order = memory::filled(0, lengths.len())?;
        let mut claim = |length: usize| {
            table[length] += 1;
            table[length] - 1
        };
        for (index, &group) in groups.iter().enumerate() {
            let mut places = [0; GROUP];
            for member in 0..GROUP {
                places[member] = claim(group[member]);
            }
            for member in 0..GROUP {
                order[places[member] as usize] = (index * GROUP + member) as u32;
            }
        }
        for (sample, &length) in (groups.len() * GROUP..).zip(rest) {
            order[claim(length) as usize] = sample as u32;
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
        Ok(Self { order: memory::collect(pairs.iter().map(|&(sample, _)| sample as u32))?, runs })
    }
}

/// Appends a run of `count` samples, and returns its first place.
fn add_run(runs: &mut Vec<Run>, length: usize, count: usize) -> Result<usize, PlanError> {
    let start = runs.last().map_or(0, |run| run.places.end);
    memory::push(runs, Run { length, places: start..start + count })?;
    Ok(start)
}
