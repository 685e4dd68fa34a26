//! Plans a stream one bounded window at a time.

use std::fmt;
use std::iter::{Fuse, FusedIterator};

use crate::error::positive;
use crate::{Plan, PlanError, Planner, memory};

/// Consecutive samples of a stream, and their plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window<T> {
    /// The index in the stream of `samples[0]`.
    pub start: usize,
    /// The samples, in the stream's order. Never empty.
    pub samples: Vec<T>,
    /// Their plan, whose indices are into `samples`.
    pub plan: Plan,
}

/// The windows of a stream, from [`Planner::windows`].
///
/// A sample that is [too long](PlanError::TooLong) ends its window early and then comes as an
/// error with its index in the stream. The caller may stop there, or go on with the next sample.
/// Any other error, such as running out of memory, ends the windows. A panic in the stream or in
/// the length function loses the window at hand, which the next one's `start` shows.
#[must_use]
pub struct Windows<I, F> {
    planner: Planner,
    /// `None` once samples have been lost to an error.
    stream: Option<Fuse<I>>,
    length: F,
    max_samples: usize,
    max_cells: Option<usize>,
    taken: usize,
    refused: Option<PlanError>,
}

impl Planner {
    /// Plans a stream, which may be endless, in windows of at most `max_samples` samples.
    ///
    /// Nothing is read ahead of the window that is asked for. Windows come in the stream's order,
    /// so [restoring](Plan::restore) each window's results restores the whole stream's. A larger
    /// window pads less; with [`fixed`](Self::fixed) batches, make it a multiple of their size.
    ///
    /// # Errors
    ///
    /// If `max_samples` is 0, or the settings fail [`check`](Self::check).
    pub fn windows<I: IntoIterator, F: FnMut(&I::Item) -> usize>(
        &self,
        stream: I,
        max_samples: usize,
        length: F,
    ) -> Result<Windows<I::IntoIter, F>, PlanError> {
        self.check()?;
        positive("max_samples", max_samples)?;
        Ok(Windows {
            planner: *self,
            stream: Some(stream.into_iter().fuse()),
            length,
            max_samples,
            max_cells: None,
            taken: 0,
            refused: None,
        })
    }
}

impl<I: Iterator, F: FnMut(&I::Item) -> usize> Windows<I, F> {
    /// Also ends a window with the sample that brings the sum of its lengths to `cells` or more,
    /// which bounds memory where samples are large.
    pub fn until_cells(self, cells: usize) -> Self {
        Self { max_cells: Some(cells), ..self }
    }

    fn fill(&mut self) -> Result<Option<Window<I::Item>>, PlanError> {
        let start = self.taken;
        let (mut samples, mut lengths, mut cells) = (Vec::new(), Vec::new(), 0_usize);
        for sample in self.stream.iter_mut().flatten().take(self.max_samples) {
            let length = (self.length)(&sample);
            self.refused = self.planner.admit(self.taken, length).err();
            // An endless stream outlasts a 32-bit index.
            self.taken = self.taken.wrapping_add(1);
            if self.refused.is_some() {
                break;
            }
            memory::push(&mut samples, sample)?;
            memory::push(&mut lengths, length)?;
            cells = cells.saturating_add(length);
            if self.max_cells.is_some_and(|max| cells >= max) {
                break;
            }
        }
        if samples.is_empty() {
            return Ok(None);
        }
        Ok(Some(Window { start, samples, plan: self.planner.plan_from(start, &lengths)? }))
    }
}

impl<I: Iterator, F: FnMut(&I::Item) -> usize> Iterator for Windows<I, F> {
    type Item = Result<Window<I::Item>, PlanError>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(error) = self.refused.take() {
            return Some(Err(error));
        }
        let window = self.fill().inspect_err(|_| self.stream = None);
        window.transpose().or_else(|| self.refused.take().map(Err))
    }
}

impl<I: Iterator, F: FnMut(&I::Item) -> usize> FusedIterator for Windows<I, F> {}

impl<I, F> fmt::Debug for Windows<I, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Windows")
            .field("planner", &self.planner)
            .field("taken", &self.taken)
            .finish_non_exhaustive()
    }
}
