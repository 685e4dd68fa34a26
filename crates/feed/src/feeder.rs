//! Samples in, results out.

use std::collections::HashMap;
use std::fmt;
use std::ops::ControlFlow;

use tensorfeed_collate::Collator;
use tensorfeed_core_tensor::AsSample;
use tensorfeed_dispatch::{Engine, Inputs, Outputs, Request};
use tensorfeed_validate::Signature;

use crate::extents::Extents;
use crate::fields::Fields;
use crate::output::{Ran, Reading};
use crate::schedule::{Group, Groups, Limits};
use crate::sources::{Other, Sources};
use crate::{FeedCause, FeedError, FeederBuilder, Output, Progress, ReadError, Stream};

pub(crate) type Hook = Box<dyn FnMut(Progress) + Send>;

/// Runs samples through an engine in batches, and gives each one's outputs in the caller's order.
///
/// A sample is one tensor, or keyed fields under the names of the model's inputs, in either case
/// without the batch axis.
pub struct Feeder<E> {
    request: Request<E>,
    sources: Sources,
    reading: Reading,
    limits: Limits,
    /// By the inputs that samples have a field for. Each keeps the memory of its largest batch.
    collators: HashMap<Vec<bool>, Collator>,
    pub(crate) window: usize,
    pub(crate) progress: Progress,
    hook: Option<Hook>,
}

/// Takes a sample's index and outcome, and says whether to go on.
type Deliver<'d> = dyn FnMut(usize, Result<&Output<'_>, FeedCause>) -> ControlFlow<()> + 'd;

/// One slice of samples, with its types erased so that the loops are compiled once.
struct Job<'j> {
    sample: &'j dyn Fn(usize) -> &'j dyn AsSample,
    /// The caller's index of the slice's first sample.
    start: usize,
    deliver: &'j mut Deliver<'j>,
}

impl<E: Engine> Feeder<E> {
    /// Starts on the settings. With none, samples of equal shape are batched and nothing is padded.
    pub fn builder(engine: E) -> FeederBuilder<E> {
        FeederBuilder::new(engine)
    }

    pub(crate) fn new(
        request: Request<E>,
        sources: Sources,
        reading: Reading,
        limits: Limits,
        window: usize,
        hook: Option<Hook>,
    ) -> Self {
        let (collators, progress) = Default::default();
        Feeder { request, sources, reading, limits, collators, window, progress, hook }
    }

    /// Gives what `read` makes of each sample's outputs. It is called batch by batch, not in order.
    ///
    /// # Errors
    /// Stops at the first sample that is found to fail.
    pub fn map<R>(
        &mut self,
        samples: &[impl AsSample],
        read: impl FnMut(&Output<'_>) -> Result<R, ReadError>,
    ) -> Result<Vec<R>, FeedError> {
        self.progress = Progress::default();
        self.outcomes(samples, 0, ControlFlow::Break(()), read).collect()
    }

    /// As [`map`](Self::map), but a sample that fails gets its error and the rest go on.
    pub fn map_each<R>(
        &mut self,
        samples: &[impl AsSample],
        read: impl FnMut(&Output<'_>) -> Result<R, ReadError>,
    ) -> Vec<Result<R, FeedError>> {
        self.progress = Progress::default();
        self.outcomes(samples, 0, ControlFlow::Continue(()), read).collect()
    }

    /// As [`map_each`](Self::map_each), for a stream that may be endless. It holds one
    /// [window](FeederBuilder::window) of samples at a time.
    pub fn stream<I, F, R>(&mut self, samples: I, read: F) -> Stream<'_, E, I::IntoIter, F, R>
    where
        I: IntoIterator<Item: AsSample>,
        F: FnMut(&Output<'_>) -> Result<R, ReadError>,
    {
        self.progress = Progress::default();
        Stream::new(self, samples.into_iter(), read)
    }

    /// Gives a copy of each sample's outputs.
    ///
    /// # Errors
    /// As for [`map`](Self::map).
    pub fn run(&mut self, samples: &[impl AsSample]) -> Result<Vec<Outputs<'static>>, FeedError> {
        self.map(samples, |output| {
            let own = |name: &str| Ok((name.to_owned(), output.get(name)?.into_owned()?));
            output.names().map(own).collect()
        })
    }

    /// The counts of the last job.
    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// What the model takes, as tightened.
    pub fn inputs(&self) -> &Signature {
        self.request.inputs()
    }

    /// What the model gives, as tightened.
    pub fn outputs(&self) -> &Signature {
        self.request.outputs()
    }

    /// Gives the engine back.
    pub fn into_engine(self) -> E {
        self.request.into_engine()
    }

    /// Every sample's outcome in order, or after a stop those that were reached.
    pub(crate) fn outcomes<R, S: AsSample, F>(
        &mut self,
        samples: &[S],
        start: usize,
        on_error: ControlFlow<()>,
        mut read: F,
    ) -> impl Iterator<Item = Result<R, FeedError>> + use<E, R, S, F>
    where
        F: FnMut(&Output<'_>) -> Result<R, ReadError>,
    {
        let mut outcomes = Vec::from_iter(samples.iter().map(|_| None));
        let mut deliver = |index: usize, output: Result<&Output<'_>, FeedCause>| {
            let result = output.and_then(|output| read(output).map_err(FeedCause::from_read));
            let flow = if result.is_ok() { ControlFlow::Continue(()) } else { on_error };
            // Boxed, so that the slots are no larger than the results.
            outcomes[index] = Some(result.map_err(Box::new));
            flow
        };
        let job = &mut Job { sample: &|index| &samples[index], start, deliver: &mut deliver };
        _ = self.run_job(job, samples.len());
        outcomes.into_iter().enumerate().filter_map(move |(index, outcome)| {
            let sample = start.wrapping_add(index);
            Some(outcome?.map_err(|cause| FeedError { sample, cause: *cause }))
        })
    }

    fn run_job(&mut self, job: &mut Job<'_>, samples: usize) -> ControlFlow<()> {
        let (mut groups, mut fields) = (Groups::default(), Fields::new(&self.sources));
        for index in 0..samples {
            match fields.read((job.sample)(index)) {
                Ok(fields) => groups.add(index, &self.sources, fields),
                Err(cause) => {
                    self.progress.samples += 1;
                    (job.deliver)(index, Err(cause))?;
                }
            }
        }
        groups.groups.iter().try_for_each(|group| self.run_group(job, group))
    }

    fn run_group(&mut self, job: &mut Job<'_>, group: &Group) -> ControlFlow<()> {
        let plan = match self.limits.planner().plan(&group.costs) {
            Ok(plan) => plan,
            Err(cause) => {
                let mut samples = group.samples.iter();
                return samples.try_for_each(|&it| self.fail(job, it, cause.clone().into()));
            }
        };
        plan.iter().try_for_each(|members| {
            let members = Vec::from_iter(members.iter().map(|&member| group.samples[member]));
            self.run_or_retry(job, &group.present, &members)
        })
    }

    /// Running a failed batch's samples alone finds those at fault, and spares the others.
    fn run_or_retry(
        &mut self,
        job: &mut Job,
        present: &[bool],
        members: &[usize],
    ) -> ControlFlow<()> {
        match (self.run_batch(job, present, members), members) {
            (Ok(Some(flow)), _) => {
                self.report(members.len());
                flow
            }
            (Err(cause), &[sample]) => self.fail(job, sample, cause),
            _ => {
                self.progress.retried += 1;
                members.iter().try_for_each(|&sample| self.run_or_retry(job, present, &[sample]))
            }
        }
    }

    /// Gives `None`, and delivers nothing, if several samples' outputs cannot be told apart.
    fn run_batch(
        &mut self,
        job: &mut Job<'_>,
        present: &[bool],
        members: &[usize],
    ) -> Result<Option<ControlFlow<()>>, FeedCause> {
        let Feeder { request, sources, reading, limits, collators, progress, .. } = self;
        let mut fields = Fields::new(sources);
        let rows = members.iter().map(|&sample| fields.named((job.sample)(sample)));
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        if !collators.contains_key(present) {
            collators.insert(present.to_vec(), sources.collator(present));
        }
        let collator = collators.get_mut(present).expect("it has just been inserted");
        // Real samples are the one filler that the model is sure to accept.
        let batch = collator.collate(rows.iter().cycle().take(rows.len().max(limits.min_rows)))?;
        let extents = &Extents::of(batch, members.len(), sources, request.engine().inputs())?;

        let mut inputs = Inputs::named(batch);
        for source in &sources.inputs {
            if let Some(Other::EachBatch(value)) = &source.other {
                inputs.add(&source.port, value);
            }
        }
        let outputs = &request.run_for(&inputs, &reading.wanted)?;
        progress.batches += 1;
        progress.cells += extents.cells;
        progress.padded_cells += extents.cells - extents.real_cells;

        let ran = &Ran { batch, extents, outputs, reading, limits };
        if members.len() > 1 && ran.is_ambiguous() {
            return Ok(None);
        }
        Ok(Some(members.iter().enumerate().try_for_each(|(row, &index)| {
            (job.deliver)(index, Ok(&Output { ran, row, sample: job.start.wrapping_add(index) }))
        })))
    }

    fn fail(&mut self, job: &mut Job<'_>, sample: usize, cause: FeedCause) -> ControlFlow<()> {
        self.report(1);
        (job.deliver)(sample, Err(cause))
    }

    fn report(&mut self, samples: usize) {
        self.progress.samples = self.progress.samples.saturating_add(samples);
        if let Some(hook) = &mut self.hook {
            hook(self.progress);
        }
    }
}

impl<E: Engine> fmt::Debug for Feeder<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut feeder = f.debug_struct("Feeder");
        feeder.field("inputs", self.inputs()).field("outputs", self.outputs());
        feeder.field("progress", &self.progress).finish_non_exhaustive()
    }
}
