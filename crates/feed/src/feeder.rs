//! Samples in, results out.

use std::fmt;
use std::ops::ControlFlow;

use tensorfeed_core_tensor::AsSample;
use tensorfeed_dispatch::{Engine, Outputs};
use tensorfeed_validate::Signature;

use crate::fields::Rows;
use crate::job::{Hook, Job, Setup};
use crate::lane::{Lane, Replica};
use crate::{FeedCause, FeedError, FeederBuilder, Output, Progress, ReadError, Stream};

/// Runs samples through an engine in batches, and gives each one's outputs in the caller's order.
///
/// A sample is one tensor, or keyed fields under the names of the model's inputs, in either case
/// without the batch axis.
pub struct Feeder<E> {
    pub(crate) lane: Lane<E>,
    pub(crate) replicas: Vec<Lane<Replica>>,
    pub(crate) setup: Setup,
    pub(crate) window: usize,
    pub(crate) progress: Progress,
    pub(crate) hook: Option<Hook>,
}

impl<E: Engine> Feeder<E> {
    /// Starts on the settings. With none, samples of equal shape are batched and nothing is padded.
    pub fn builder(engine: E) -> FeederBuilder<E> {
        FeederBuilder::new(engine)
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
        self.lane.request.inputs()
    }

    /// What the model gives, as tightened.
    pub fn outputs(&self) -> &Signature {
        self.lane.request.outputs()
    }

    /// Gives the engine back.
    pub fn into_engine(self) -> E {
        self.lane.request.into_engine()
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
        let Feeder { lane, replicas, setup, progress, hook, .. } = self;
        let (sample, deliver) = (&|index| &samples[index] as &dyn AsSample, &mut deliver);
        let rows = Rows::new(&setup.sources);
        _ = Job { setup, progress, hook, sample, start, deliver, rows }.run(
            samples.len(),
            lane,
            replicas,
        );
        outcomes.into_iter().enumerate().filter_map(move |(index, outcome)| {
            let sample = start.wrapping_add(index);
            Some(outcome?.map_err(|cause| FeedError { sample, cause: *cause }))
        })
    }
}

impl<E: Engine> fmt::Debug for Feeder<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut feeder = f.debug_struct("Feeder");
        feeder.field("inputs", self.inputs()).field("outputs", self.outputs());
        feeder.field("progress", &self.progress).finish_non_exhaustive()
    }
}
