//! Sorts samples from the longest to the shortest.
//!
//! It goes in two stages, since packing needs only the first and can run beside the second.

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
    /// Where they are in the sorted order.
    pub(crate) places: Range<usize>,
}

/// A sort whose runs are known, but not yet its order.
pub(crate) enum Pending<'a> {
    /// `next_place` is indexed by length.
    Counted { lengths: &'a [usize], next_place: Vec<u32> },
    /// Sorted pairs of sample and length.
    Compared(Vec<(usize, usize)>),
}

pub(crate) fn find_runs(lengths: &[usize]) -> Result<(Vec<Run>, Pending<'_>), PlanError> {
    if u32::try_from(lengths.len()).is_err() {
        return Err(PlanError::TooManySamples { found: lengths.len() });
    }
    // At most twice the longest length. Unlike a maximum, an OR is vectorised on every processor.
    let bound = lengths.iter().fold(0, |bits, length| bits | length);
    // Counting needs a table of all lengths up to the bound, which must not dwarf the input.
    if bound / 4 < lengths.len() { count(lengths, bound) } else { compare(lengths) }
}

fn count(lengths: &[usize], bound: usize) -> Result<(Vec<Run>, Pending<'_>), PlanError> {
    let mut table = memory::filled(0_u32, bound + 1)?;
    let (groups, rest) = lengths.as_chunks::<GROUP>();
    let mut tally = |length: usize| table[length] += 1;
    groups.iter().for_each(|&group| group.into_iter().for_each(&mut tally));
    rest.iter().copied().for_each(tally);

    let mut runs = Vec::new();
    for (length, entry) in table.iter_mut().enumerate().rev().filter(|(_, count)| **count > 0) {
        *entry = add_run(&mut runs, length, *entry as usize)? as u32;
    }
    Ok((runs, Pending::Counted { lengths, next_place: table }))
}

fn compare(lengths: &[usize]) -> Result<(Vec<Run>, Pending<'_>), PlanError> {
    let mut pairs = memory::collect(lengths.iter().copied().enumerate())?;
    pairs.sort_unstable_by_key(|&(_, length)| Reverse(length));
    let mut runs = Vec::new();
    for ties in pairs.chunk_by_mut(|a, b| a.1 == b.1) {
        // The order in which an unstable sort leaves ties may change with the compiler.
        ties.sort_unstable();
        add_run(&mut runs, ties[0].1, ties.len())?;
    }
    Ok((runs, Pending::Compared(pairs)))
}

/// Appends a run of `count` samples, and returns its first place.
fn add_run(runs: &mut Vec<Run>, length: usize, count: usize) -> Result<usize, PlanError> {
    let start = runs.last().map_or(0, |run| run.places.end);
    memory::push(runs, Run { length, places: start..start + count })?;
    Ok(start)
}

impl Pending<'_> {
    /// The sample indices, kept narrow because the sort waits on memory. Ties are shuffled, or else
    /// keep their order.
    pub(crate) fn order(
        self,
        runs: &[Run],
        random: Option<&mut Random>,
    ) -> Result<Vec<u32>, PlanError> {
        let mut order = match self {
            Self::Counted { lengths, mut next_place } => scatter(lengths, &mut next_place),
            Self::Compared(pairs) => memory::collect(pairs.iter().map(|pair| pair.0 as u32)),
        }?;
        if let Some(random) = random {
            runs.iter().for_each(|run| random.shuffle(&mut order[run.places.clone()]));
        }
        Ok(order)
    }
}

fn scatter(lengths: &[usize], next_place: &mut [u32]) -> Result<Vec<u32>, PlanError> {
    let mut order = memory::filled(0, lengths.len())?;
    let mut claim = |length: usize| {
        next_place[length] += 1;
        next_place[length] - 1
    };
    let (groups, rest) = lengths.as_chunks::<GROUP>();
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
    Ok(order)
}
