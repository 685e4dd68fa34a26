//! A stream of samples, one window at a time.

use std::collections::VecDeque;
use std::iter::{Fuse, FusedIterator};
use std::ops::ControlFlow;

use tensorfeed_core_tensor::{AsSample, Sample, Value};
use tensorfeed_dispatch::Engine;

use crate::{FeedCause, FeedError, Feeder, Output, ReadError};

/// A window of large samples ends early, with the one that brings it to this size.
const WINDOW_BYTES: usize = 64 << 20;

/// Each sample's result or error, in the stream's order, from [`Feeder::stream`].
///
/// If it is read on after a panic, each sample of the window at hand is [`FeedCause::Lost`].
#[must_use]
pub struct Stream<'f, E, I, F, R> {
    feeder: &'f mut Feeder<E>,
    samples: Fuse<I>,
    read: F,
    taken: usize,
    /// Between windows it lags behind `taken` only after a panic.
    given: usize,
    ready: VecDeque<Result<R, FeedError>>,
}

impl<'f, E, I: Iterator<Item: AsSample>, F, R> Stream<'f, E, I, F, R> {
    pub(crate) fn new(feeder: &'f mut Feeder<E>, samples: I, read: F) -> Self {
        Stream { feeder, samples: samples.fuse(), read, taken: 0, given: 0, ready: VecDeque::new() }
    }

    fn next_window(&mut self) -> Vec<I::Item> {
        let (mut window, mut held) = (Vec::new(), 0usize);
        while window.len() < self.feeder.window
            && held < WINDOW_BYTES
            && let Some(sample) = self.samples.next()
        {
            self.taken = self.taken.wrapping_add(1);
            held = held.saturating_add(bytes(&sample));
            window.push(sample);
        }
        window
    }
}

fn bytes(sample: &dyn AsSample) -> usize {
    let mut fields = Sample::new();
    sample.add_fields(&mut fields);
    fields.drain().fold(0, |bytes, (_, value)| match value {
        Ok(Value::Tensor(it)) => bytes.saturating_add(it.len().saturating_mul(it.dtype().size())),
        _ => bytes,
    })
}

impl<E, I, F, R> Iterator for Stream<'_, E, I, F, R>
where
    E: Engine,
    I: Iterator<Item: AsSample>,
    F: FnMut(&Output<'_>) -> Result<R, ReadError>,
{
    type Item = Result<R, FeedError>;

    fn next(&mut self) -> Option<Self::Item> {
        let sample = self.given;
        if sample == self.taken {
            let (window, go_on) = (self.next_window(), ControlFlow::Continue(()));
            if window.is_empty() {
                return None;
            }
            self.ready.extend(self.feeder.outcomes(&window, sample, go_on, &mut self.read));
        }
        self.given = sample.wrapping_add(1);
        Some(self.ready.pop_front().unwrap_or(Err(FeedError { sample, cause: FeedCause::Lost })))
    }
}

impl<E, I, F, R> FusedIterator for Stream<'_, E, I, F, R> where Self: Iterator {}
