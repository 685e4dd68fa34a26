//! A finished plan.

use serde::{Deserialize, Serialize};

use crate::random::Random;
use crate::{PlanError, Planner, memory};

/// Which samples go together, and in what order. Every sample is in exactly one batch.
///
/// In a packing, each batch is one row: its samples lie end to end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub(crate) layout: Layout,
    pub(crate) origin: Origin,
    /// The sum of the lengths.
    pub(crate) real_cells: u128,
}

/// One batch of a [`Plan`], or one row of a packing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch<'a> {
    /// The indices of its samples in the planned lengths. Never empty.
    pub samples: &'a [usize],
    /// The length to pad to: the longest sample's, rounded up to the multiple, or a packed row's.
    pub width: usize,
}

/// Batch `i` holds `order[offsets[i]..offsets[i + 1]]`, padded to `widths[i]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) order: Vec<usize>,
    pub(crate) offsets: Vec<usize>,
    pub(crate) widths: Vec<usize>,
}

/// All that a plan follows from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Origin {
    pub(crate) planner: Planner,
    /// Where in its stream a window starts, and otherwise 0.
    pub(crate) first_sample: usize,
    pub(crate) samples: usize,
    pub(crate) lengths_digest: u64,
}

impl Plan {
    /// The number of batches.
    pub fn len(&self) -> usize {
        self.layout.widths.len()
    }

    /// Whether there are no batches, which is so only when there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The sample indices of each batch.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[usize]> + ExactSizeIterator + Clone {
        self.batches().map(|batch| batch.samples)
    }

    /// Each batch with its width.
    pub fn batches(
        &self,
    ) -> impl DoubleEndedIterator<Item = Batch<'_>> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| self.layout.batch(index))
    }

    /// The batch at `index`, if there is one.
    pub fn get(&self, index: usize) -> Option<Batch<'_>> {
        (index < self.len()).then(|| self.layout.batch(index))
    }

    /// The sample indices of all batches, end to end.
    pub fn order(&self) -> &[usize] {
        &self.layout.order
    }

    /// Where each batch starts in [`order`](Self::order), and then the number of samples.
    pub fn offsets(&self) -> &[usize] {
        &self.layout.offsets
    }

    /// The cells of all batches, padding included.
    pub fn cells(&self) -> u128 {
        let packs = self.origin.planner.packs();
        let rows = |batch: Batch| if packs { 1 } else { batch.samples.len() as u128 };
        self.batches().map(|batch| rows(batch) * batch.width as u128).sum()
    }

    /// The cells that are padding.
    pub fn padded_cells(&self) -> u128 {
        self.cells() - self.real_cells
    }

    /// The share of cells that are padding, from 0 to 1. It is 0 when there are no cells.
    pub fn padded_share(&self) -> f64 {
        self.padded_cells() as f64 / self.cells().max(1) as f64
    }

    /// Takes a result for each sample in the plan's order, and returns them in the samples' own.
    ///
    /// # Errors
    ///
    /// If there are fewer or more results than samples, or memory runs out.
    pub fn restore<T>(&self, results: impl IntoIterator<Item = T>) -> Result<Vec<T>, PlanError> {
        let expected = self.order().len();
        let mut slots = memory::collect((0..expected).map(|_| None))?;
        let mut results = results.into_iter();
        for (found, &sample) in self.order().iter().enumerate() {
            let Some(result) = results.next() else {
                return Err(PlanError::TooFewResults { expected, found });
            };
            slots[sample] = Some(result);
        }
        if results.next().is_some() {
            return Err(PlanError::TooManyResults { expected });
        }
        // This reuses the slots' memory.
        let mut restored =
            Vec::from_iter(slots.into_iter().map(|slot| slot.expect("a plan has every sample")));
        // A page is not worth a call of the allocator.
        restored.shrink_to(4096 / size_of::<T>().max(1));
        Ok(restored)
    }
}

impl Layout {
    pub(crate) fn batch(&self, index: usize) -> Batch<'_> {
        let samples = &self.order[self.offsets[index]..self.offsets[index + 1]];
        Batch { samples, width: self.widths[index] }
    }

    /// The same batches in a random order.
    pub(crate) fn shuffled(&self, random: &mut Random) -> Result<Self, PlanError> {
        let mut picks = memory::collect(0..self.widths.len())?;
        random.shuffle(&mut picks);
        let mut order = memory::with_capacity(self.order.len())?;
        let mut offsets = memory::with_capacity(self.offsets.len())?;
        offsets.push(0);
        for &index in &picks {
            order.extend_from_slice(self.batch(index).samples);
            offsets.push(order.len());
        }
        let widths = memory::collect(picks.iter().map(|&index| self.widths[index]))?;
        Ok(Self { order, offsets, widths })
    }
}
