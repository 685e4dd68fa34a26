//! One slice of samples, from the plan to each one's outcome.

use std::ops::ControlFlow;

use tensorfeed_collate::Batch;
use tensorfeed_core_tensor::AsSample;
use tensorfeed_dispatch::{Engine, Outputs};
use tensorfeed_validate::Signature;

use crate::extents::Extents;
use crate::fields::Rows;
use crate::lane::{Lane, Replica};
use crate::ran::Ran;
use crate::reading::Reading;
use crate::schedule::{Group, Groups, Limits};
use crate::share::Share;
use crate::sources::Sources;
use crate::{FeedCause, Output, Progress};

pub(crate) type Hook = Box<dyn FnMut(Progress) + Send>;

/// Takes a sample's index and outcome, and says whether to go on.
type Deliver<'d> = dyn FnMut(usize, Result<&Output<'_>, FeedCause>) -> ControlFlow<()> + 'd;

/// A feeder's settings, checked.
pub(crate) struct Setup {
    pub(crate) sources: Sources,
    pub(crate) reading: Reading,
    pub(crate) limits: Limits,
    /// The inputs before any tightening.
    pub(crate) model: Signature,
}

/// The samples of one batch.
#[derive(Clone, Copy)]
pub(crate) struct Task<'g> {
    pub(crate) group: &'g Group,
    /// Their places in the group.
    members: &'g [usize],
}

impl Task<'_> {
    fn samples(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|&member| self.group.samples[member])
    }
}

/// A batch of which nothing was delivered.
pub(crate) enum Undelivered {
    Failed(FeedCause),
    /// Its samples' outputs cannot be told apart.
    Ambiguous,
}

impl From<FeedCause> for Undelivered {
    fn from(cause: FeedCause) -> Self {
        Undelivered::Failed(cause)
    }
}

/// The samples' and results' types are erased, so that the loops are compiled once.
pub(crate) struct Job<'j> {
    pub(crate) setup: &'j Setup,
    pub(crate) progress: &'j mut Progress,
    pub(crate) hook: &'j mut Option<Hook>,
    pub(crate) sample: &'j dyn Fn(usize) -> &'j dyn AsSample,
    /// The caller's index of the slice's first sample.
    pub(crate) start: usize,
    pub(crate) deliver: &'j mut Deliver<'j>,
    /// The samples at hand.
    pub(crate) rows: Rows<'j>,
}

impl<'j> Job<'j> {
    pub(crate) fn run(
        &mut self,
        samples: usize,
        lane: &mut Lane<impl Engine>,
        replicas: &mut [Lane<Replica>],
    ) -> ControlFlow<()> {
        let (groups, mut plans) = (self.group(samples)?.groups, Vec::new());
        for group in &groups {
            match self.setup.limits.planner().plan(&group.costs) {
                Ok(plan) => plans.push((group, plan)),
                Err(cause) => {
                    group.samples.iter().try_for_each(|&it| self.fail(it, cause.clone().into()))?;
                }
            }
        }
        let mut tasks = plans
            .iter()
            .flat_map(|(group, plan)| plan.iter().map(|members| Task { group, members }));
        if replicas.is_empty() {
            return tasks.try_for_each(|task| self.run_task(lane, &task));
        }
        self.share(tasks, lane, replicas)
    }

    fn group(&mut self, samples: usize) -> ControlFlow<(), Groups> {
        let (sources, mut groups) = (&self.setup.sources, Groups::default());
        for index in 0..samples {
            self.rows.clear();
            match self.rows.add((self.sample)(index)) {
                Ok(fields) => groups.add(index, sources, fields),
                Err(cause) => self.fail(index, cause)?,
            }
        }
        ControlFlow::Continue(groups)
    }

    /// Puts a task's samples in `rows`.
    pub(crate) fn read(&mut self, task: &Task) -> Result<(), FeedCause> {
        self.rows.clear();
        task.samples().try_for_each(|index| self.rows.add((self.sample)(index)).map(drop))
    }

    pub(crate) fn run_task(
        &mut self,
        lane: &mut Lane<impl Engine>,
        task: &Task,
    ) -> ControlFlow<()> {
        let attempt = self.read(task).map_err(Undelivered::from).and_then(|()| {
            let (batch, outputs) = lane.run(self.setup, &task.group.present, &self.rows)?;
            self.hand_out(task, batch, &outputs)
        });
        attempt.unwrap_or_else(|why| self.retry(lane, task, why))
    }

    /// Running a failed batch's samples alone finds those at fault, and spares the others.
    pub(crate) fn retry(
        &mut self,
        lane: &mut Lane<impl Engine>,
        &Task { group, members }: &Task,
        why: Undelivered,
    ) -> ControlFlow<()> {
        if let (&[member], Undelivered::Failed(cause)) = (members, why) {
            return self.fail(group.samples[member], cause);
        }
        self.progress.retried += 1;
        members.chunks(1).try_for_each(|members| self.run_task(lane, &Task { group, members }))
    }

    pub(crate) fn hand_out(
        &mut self,
        task @ Task { members, .. }: &Task,
        batch: &Batch,
        outputs: &Outputs<'_>,
    ) -> Result<ControlFlow<()>, Undelivered> {
        let Setup { sources, reading, limits, model } = self.setup;
        let extents = &Extents::of(batch, members.len(), sources, model)?;
        self.progress.batches += 1;
        let Progress { cells, padded_cells, .. } = self.progress;
        *cells = cells.saturating_add(extents.cells);
        *padded_cells = padded_cells.saturating_add(extents.cells - extents.real_cells);

        let ran = &Ran { batch, extents, outputs, reading, limits };
        if members.len() > 1 && ran.is_ambiguous() {
            return Err(Undelivered::Ambiguous);
        }
        let share = |(name, whole)| Some((name, whole, Share::of(ran, name, whole).ok()?));
        let shares = &Vec::from_iter(outputs.iter().filter_map(share));
        let flow = task.samples().enumerate().try_for_each(|(row, index)| {
            let sample = self.start.wrapping_add(index);
            (self.deliver)(index, Ok(&Output { ran, shares, row, sample }))
        });
        self.report(members.len());
        Ok(flow)
    }

    fn fail(&mut self, sample: usize, cause: FeedCause) -> ControlFlow<()> {
        self.report(1);
        (self.deliver)(sample, Err(cause))
    }

    fn report(&mut self, samples: usize) {
        self.progress.samples = self.progress.samples.saturating_add(samples);
        if let Some(hook) = self.hook {
            hook(*self.progress);
        }
    }
}
