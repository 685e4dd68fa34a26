//! One rank's part of a plan, and the state from which it resumes.

use std::fmt::Display;
use std::iter::FusedIterator;
use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::plan::Origin;
use crate::{Batch, Plan, PlanError};

/// The steps of one rank, from [`Plan::shard`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Shard<'a> {
    plan: &'a Plan,
    rank: usize,
    world_size: NonZeroUsize,
    step: usize,
}

/// What a rank runs in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// A batch that no other step of any rank counts.
    Real(Batch<'a>),
    /// A repeat of another rank's batch, which keeps this rank in step with the others. Run it,
    /// and give its loss a weight of 0 or discard its results.
    Filler(Batch<'a>),
}

/// How far a [`Shard`] has come, as serde data for a checkpoint.
///
/// It names no rank. Ranks move in step, so the state that one of them saves resumes them all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanState {
    plan: Origin,
    world_size: NonZeroUsize,
    step: usize,
}

impl Plan {
    /// The part of this plan for `rank` of `world_size`. A single process is rank 0 of 1.
    ///
    /// Batches are dealt out in turn, and every rank gets the same number of steps. Where the
    /// batches run out, a rank's last step is [filler](Step::Filler).
    ///
    /// # Errors
    ///
    /// If `world_size` is 0, or `rank` is not below it.
    pub fn shard(&self, rank: usize, world_size: usize) -> Result<Shard<'_>, PlanError> {
        match NonZeroUsize::new(world_size) {
            None => Err(PlanError::Zero { setting: "world_size" }),
            Some(_) if rank >= world_size => Err(PlanError::Rank { rank, world_size }),
            Some(world_size) => Ok(Shard { plan: self, rank, world_size, step: 0 }),
        }
    }
}

impl Shard<'_> {
    /// The state from which to go on after the steps taken so far.
    ///
    /// A loader that reads ahead should send this along with each step, so that a checkpoint holds
    /// the state of the last step that was trained on.
    pub fn state(&self) -> PlanState {
        PlanState { plan: self.plan.origin, world_size: self.world_size, step: self.step }
    }

    /// Goes on from where `state` was saved.
    ///
    /// # Errors
    ///
    /// If the state was saved with other lengths, settings, epoch or world size, or its step is
    /// past the end.
    pub fn resume(self, state: &PlanState) -> Result<Self, PlanError> {
        let Origin { planner, first_sample, samples, lengths_digest } = self.plan.origin;
        same("planner", planner, state.plan.planner)?;
        same("first sample", first_sample, state.plan.first_sample)?;
        same("sample count", samples, state.plan.samples)?;
        same("lengths with digest", lengths_digest, state.plan.lengths_digest)?;
        same("world size", self.world_size, state.world_size)?;
        let (step, steps) = (state.step, self.steps());
        if step > steps {
            return Err(PlanError::PastTheEnd { step, steps });
        }
        Ok(Self { step, ..self })
    }

    fn steps(&self) -> usize {
        self.plan.len().div_ceil(self.world_size.get())
    }
}

fn same<T: PartialEq + Display>(what: &'static str, ours: T, saved: T) -> Result<(), PlanError> {
    if ours == saved {
        return Ok(());
    }
    Err(PlanError::ForeignState { what, expected: ours.to_string(), found: saved.to_string() })
}

impl<'a> Iterator for Shard<'a> {
    type Item = Step<'a>;

    fn next(&mut self) -> Option<Step<'a>> {
        if self.step == self.steps() {
            return None;
        }
        let index = self.step * self.world_size.get() + self.rank;
        self.step += 1;
        let filler = || Step::Filler(self.plan.layout.batch(self.plan.len() - 1));
        Some(self.plan.get(index).map_or_else(filler, Step::Real))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.steps() - self.step;
        (left, Some(left))
    }
}

impl ExactSizeIterator for Shard<'_> {}

impl FusedIterator for Shard<'_> {}

impl<'a> Step<'a> {
    /// The batch to run, filler or not.
    pub fn batch(self) -> Batch<'a> {
        let (Self::Real(batch) | Self::Filler(batch)) = self;
        batch
    }

    /// Whether the step's results must not count.
    pub fn is_filler(self) -> bool {
        matches!(self, Self::Filler(_))
    }
}

impl PlanState {
    /// The epoch to plan again before resuming.
    pub fn epoch(&self) -> u64 {
        self.plan.planner.current_epoch()
    }

    /// The steps that each rank has taken in that epoch.
    pub fn step(&self) -> usize {
        self.step
    }
}
