//! A panic reaches the caller, loses no sample silently, and leaves the feeder usable.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tensorfeed_feed::{FeedCause, FeedError, Feeder, FeederBuilder, Output, ReadError};

use crate::{Model, model, read};

const FATAL: f32 = -1.0;

fn builder(replicas: usize) -> FeederBuilder<Model> {
    let fragile = || {
        model(&[("x", "batch 1")], "batch 1", |inputs| {
            assert!(inputs[0].iter().all(|&value| value != FATAL));
            inputs[0].clone()
        })
    };
    (0..replicas).fold(Feeder::builder(fragile()).max_rows(2), |it, _| it.replica(fragile()))
}

fn samples() -> Vec<[f32; 1]> {
    (0..40).map(|value| [value as f32]).collect()
}

fn panics<T>(call: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(call)).is_err()
}

fn fatal_at(sample: usize) -> impl Fn(&Output<'_>) -> Result<usize, ReadError> {
    move |out| if out.sample() == sample { panic!() } else { Ok(out.sample()) }
}

#[test]
fn in_an_engine_or_the_callers_function() {
    for replicas in [0, 2] {
        let mut feeder = builder(replicas).build().unwrap();
        // The first batch runs on the caller's thread, and the second on a replica's.
        for at in [0, 2, 39] {
            let mut poisoned = samples();
            poisoned[at] = [FATAL];
            assert!(panics(|| read(&mut feeder, &poisoned)));
            assert_eq!(read(&mut feeder, &samples()).unwrap(), samples());
            assert!(panics(|| feeder.map(&samples(), fatal_at(at))));
            assert_eq!(read(&mut feeder, &samples()).unwrap(), samples());
        }
    }
}

#[test]
fn in_the_progress_hook() {
    for replicas in [0, 2] {
        let mut is_first = true;
        let builder =
            builder(replicas).on_progress(move |_| assert!(!std::mem::take(&mut is_first)));
        let mut feeder = builder.build().unwrap();
        assert!(panics(|| read(&mut feeder, &samples())));
        assert_eq!(read(&mut feeder, &samples()).unwrap(), samples());
    }
}

#[test]
fn a_stream_names_the_samples_that_were_lost() {
    let mut feeder = builder(0).window(3).build().unwrap();
    let mut stream = feeder.stream(samples().into_iter().take(5), fatal_at(1));
    assert!(panics(|| stream.next()));
    let lost = |error: FeedError| {
        assert!(matches!(error.cause, FeedCause::Lost));
        error.sample
    };
    let outcomes = Vec::from_iter(stream.map(|outcome| outcome.map_err(lost)));
    assert_eq!(outcomes, [Err(0), Err(1), Err(2), Ok(3), Ok(4)]);

    let source = (0..5).inspect(|&value| assert_ne!(value, 2)).map(|value| [value]);
    let mut stream = feeder.stream(source, fatal_at(usize::MAX));
    assert!(panics(|| stream.next()));
    let outcomes = Vec::from_iter(stream.map(|outcome| outcome.map_err(lost)));
    assert_eq!(outcomes, [Err(0), Err(1), Ok(2), Ok(3)]);
}
