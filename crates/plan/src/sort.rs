//! Sorts samples from the longest to the shortest.
//!
//! It goes in two stages, since packing needs only the first and can run beside the second.

use std::cmp::Reverse;
use std::iter;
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

/// A sample's index. The sort waits on memory, so an order that is only a step is kept narrow.
pub(crate) trait Index: Copy {
    fn of(sample: usize) -> Self;
}

impl Index for u32 {
    fn of(sample: usize) -> Self {
        sample as u32
    }
}

impl Index for usize {
    fn of(sample: usize) -> Self {
        sample
    }
}

/// A sort whose runs are known, but not yet its order.
pub(crate) enum Pending<'a> {
    /// `next_place` is indexed by length.
    Counted { lengths: &'a [usize], next_place: Vec<u32> },
    /// The sorted samples.
    Compared(Vec<usize>),
}

pub(crate) fn find_runs(lengths: &[usize]) -> Result<(Vec<Run>, Pending<'_>), PlanError> {
    if u32::try_from(lengths.len()).is_err() {
        return Err(PlanError::TooManySamples { found: lengths.len() });
    }
    // At most twice the longest length. Unlike a maximum, an OR is vectorised on every processor.
    let bound = lengths.iter().fold(0, |bits, length| bits | length);
    // Counting needs a table of all lengths up to the bound, which must not dwarf the input.
    if bound / 4 < lengths.len() {
        count(lengths, bound)
    } else if u32::try_from(bound).is_ok() {
        // One word sorts twice as fast as a pair.
        let key = |length: usize, sample: usize| (!length as u64) << 32 | sample as u64;
        compare(lengths, key, |key| ((!key >> 32) as usize, key as u32 as usize))
    } else {
        compare(
            lengths,
            |length, sample| (Reverse(length), sample),
            |(Reverse(length), sample)| (length, sample),
        )
    }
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

/// Sorts by `key` of a length and its sample. No two are equal, so any sort gives one order.
fn compare<K: Ord + Copy>(
    lengths: &[usize],
    key: impl Fn(usize, usize) -> K,
    split: impl Fn(K) -> (usize, usize),
) -> Result<(Vec<Run>, Pending<'_>), PlanError> {
    let mut keys =
        memory::collect(lengths.iter().enumerate().map(|(sample, &length)| key(length, sample)))?;
    keys.sort_unstable();
    let mut runs = memory::with_capacity(lengths.len().min(64))?;
    for ties in keys.chunk_by(|&a, &b| split(a).0 == split(b).0) {
        add_run(&mut runs, split(ties[0]).0, ties.len())?;
    }
    Ok((runs, Pending::Compared(memory::collect(keys.into_iter().map(|key| split(key).1))?)))
}

/// Appends a run of `count` samples, and returns its first place.
fn add_run(runs: &mut Vec<Run>, length: usize, count: usize) -> Result<usize, PlanError> {
    let start = runs.last().map_or(0, |run| run.places.end);
    memory::push(runs, Run { length, places: start..start + count })?;
    Ok(start)
}

impl Pending<'_> {
    /// The sample indices, in the memory of `order`. Ties are shuffled, or else keep their order.
    pub(crate) fn order<I: Index>(
        self,
        runs: &[Run],
        random: Option<&mut Random>,
        mut order: Vec<I>,
    ) -> Result<Vec<I>, PlanError> {
        let samples = runs.last().map_or(0, |run| run.places.end);
        let missing = samples.saturating_sub(order.len());
        memory::reserve(&mut order, missing)?;
        order.resize(samples, I::of(0));
        match self {
            Self::Counted { lengths, mut next_place } => {
                scatter(lengths, &mut next_place, &mut order)
            }
            Self::Compared(samples) => {
                iter::zip(&mut order, samples).for_each(|(place, sample)| *place = I::of(sample))
            }
        }
        if let Some(random) = random {
            runs.iter().for_each(|run| random.shuffle(&mut order[run.places.clone()]));
        }
        Ok(order)
    }
}

fn scatter<I: Index>(lengths: &[usize], next_place: &mut [u32], order: &mut [I]) {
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
            order[places[member] as usize] = I::of(index * GROUP + member);
        }
    }
    for (sample, &length) in (groups.len() * GROUP..).zip(rest) {
        order[claim(length) as usize] = I::of(sample);
    }
}
