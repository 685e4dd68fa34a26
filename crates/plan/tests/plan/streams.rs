use std::cell::Cell;
use std::rc::Rc;

use proptest::prelude::*;
use tensorfeed_plan::{PlanError, Planner};

use crate::generate::{config, lengths, planner};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn windows_give_the_stream_back_in_order(
        lengths in lengths(100),
        planner in planner(),
        max_samples in 1..30_usize,
    ) {
        let stream = Vec::from_iter(lengths.into_iter().enumerate());
        let mut results = Vec::new();
        for window in planner.windows(&stream, max_samples, |sample| sample.1).unwrap() {
            let window = window.unwrap();
            prop_assert_eq!(window.start, results.len());
            prop_assert_eq!(window.samples.len(), max_samples.min(stream.len() - window.start));
            let planned = window.plan.iter().flatten().map(|&sample| *window.samples[sample]);
            results.extend(window.plan.restore(planned).unwrap());
        }
        prop_assert_eq!(results, stream);
    }
}

#[test]
fn an_endless_stream_is_held_one_window_at_a_time() {
    let (alive, read) = (Rc::new(()), Cell::new(0));
    let stream = std::iter::repeat_with(|| Rc::clone(&alive)).inspect(|_| read.set(read.get() + 1));
    let mut windows = Planner::budget(64).windows(stream, 100, |_| read.get() % 40).unwrap();
    for count in 1..=300 {
        let window = windows.next().unwrap().unwrap();
        assert_eq!((read.get(), Rc::strong_count(&alive)), (100 * count, 101));
        drop(window);
        assert_eq!(Rc::strong_count(&alive), 1);
    }
}

#[test]
fn a_window_can_end_at_a_number_of_cells() {
    let stream = [4, 5, 1, usize::MAX, 3, usize::MAX, 2];
    let windows = Planner::budget(8).windows(stream, usize::MAX, |&length| length).unwrap();
    let starts = windows.until_cells(10).map(|window| window.unwrap().start);
    assert_eq!(Vec::from_iter(starts), [0, 3, 4, 6]);
}

#[test]
fn a_sample_that_is_too_long_costs_no_other_sample() {
    let windows = Planner::pack(8).windows([1, 2, 3, 9, 10, 4], 2, |&length| length).unwrap();
    let found = windows.map(|window| window.map(|window| (window.start, window.samples)));
    let too_long = |sample, length| Err(PlanError::TooLong { sample, length, max: 8 });
    assert_eq!(
        Vec::from_iter(found),
        [Ok((0, vec![1, 2])), Ok((2, vec![3])), too_long(3, 9), too_long(4, 10), Ok((5, vec![4]))]
    );
}

#[test]
fn windows_of_the_same_lengths_are_shuffled_apart() {
    let mut windows = Planner::fixed(4).shuffle(0).windows(0.., 20, |_| 1).unwrap();
    let [first, second] = [(); 2].map(|()| windows.next().unwrap().unwrap().plan);
    assert_ne!(first.order(), second.order());
    let state = first.shard(0, 1).unwrap().state();
    let resumed = second.shard(0, 1).unwrap().resume(&state);
    assert!(matches!(resumed, Err(PlanError::ForeignState { what: "first sample", .. })));
}
