use std::collections::{HashMap, HashSet};

use tensorfeed_plan::Planner;

use crate::generate::{sorted, text_lengths};

/// The share of one plan's batches that the other has too.
fn shared_batches(lengths: &[usize], planners: [Planner; 2]) -> f64 {
    let [first, second] = planners.map(|planner| {
        let plan = planner.plan(lengths).unwrap();
        plan.iter().map(|batch| sorted(batch.iter().copied())).collect::<HashSet<_>>()
    });
    first.intersection(&second).count() as f64 / first.len() as f64
}

#[test]
fn epochs_and_seeds_give_other_batches() {
    for planner in [Planner::budget(2048), Planner::fixed(16), Planner::pack(512)] {
        let (lengths, first) = (text_lengths(5000), planner.shuffle(1));
        assert_eq!(first.plan(&lengths), first.plan(&lengths));
        for other in [first.epoch(1), planner.shuffle(2), planner.shuffle(0).epoch(1)] {
            assert!(shared_batches(&lengths, [first, other]) < 0.05, "{other}");
        }
    }
}

#[test]
fn batches_vary_when_no_two_lengths_are_equal() {
    let waveforms = Vec::from_iter((0..2000).map(|index| 32_000 + 111 * index));
    let planner = Planner::budget(2_000_000).shuffle(1);
    assert!(shared_batches(&waveforms, [planner, planner.epoch(1)]) < 0.05);
    assert!(planner.plan(&waveforms).unwrap().padded_share() < 0.04);
}

#[test]
fn lengths_stay_close_and_batches_come_in_no_order() {
    for planner in [Planner::budget(2048), Planner::fixed(16)] {
        let plan = planner.shuffle(1).plan(&text_lengths(5000)).unwrap();
        assert!(plan.padded_share() < 0.04, "{planner}");
        let widths = Vec::from_iter(plan.batches().map(|batch| batch.width));
        let rises = widths.array_windows().filter(|[before, after]| before < after).count();
        assert!((0.4..0.6).contains(&(rises as f64 / widths.len() as f64)), "{planner}");
    }
}

#[test]
fn every_order_is_about_as_likely() {
    let mut counts = HashMap::<_, usize>::new();
    for epoch in 0..6000 {
        let plan = Planner::fixed(3).shuffle(0).epoch(epoch).plan(&[5; 3]).unwrap();
        *counts.entry(plan.order().to_vec()).or_default() += 1;
    }
    assert_eq!(counts.len(), 6);
    assert!(counts.values().all(|count| (880..1120).contains(count)), "{counts:?}");
}

#[test]
fn the_epoch_alone_shuffles_nothing() {
    let order = |planner: Planner| planner.plan(&text_lengths(50)).unwrap().order().to_vec();
    assert_eq!(order(Planner::budget(512).epoch(3)), order(Planner::budget(512)));
}
