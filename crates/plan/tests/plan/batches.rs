use proptest::prelude::*;
use tensorfeed_plan::{Batch, Planner};

use crate::generate::{batches, config, lengths, planner, sorted, text_lengths};

/// The cells of a batch of these lengths, if it is allowed.
fn cells(batch: &[usize], budget: usize, max_rows: usize) -> Option<u128> {
    let cells = batch.len() as u128 * *batch.iter().max()? as u128;
    (batch.len() == 1 || (cells <= budget as u128 && batch.len() <= max_rows)).then_some(cells)
}

/// The least (batches, cells) over every way to group the samples, sorted or not.
fn best_grouping(lengths: &[usize], budget: usize, max_rows: usize) -> (usize, u128) {
    let Some((&first, others)) = lengths.split_first() else { return (0, 0) };
    let with_companions = |chosen: usize| {
        let (mut batch, mut rest) = (vec![first], vec![]);
        for (index, &length) in others.iter().enumerate() {
            if chosen >> index & 1 == 1 { &mut batch } else { &mut rest }.push(length);
        }
        let cells = cells(&batch, budget, max_rows)?;
        let (batches, more_cells) = best_grouping(&rest, budget, max_rows);
        Some((batches + 1, cells + more_cells))
    };
    (0..1 << others.len()).filter_map(with_companions).min().unwrap()
}

/// The least (batches, cells) over every way to cut the sorted samples.
fn best_cuts(lengths: &[usize], budget: usize, max_rows: usize) -> (usize, u128) {
    let lengths = sorted(lengths.iter().copied());
    let mut best = vec![(0, 0)];
    for end in 1..=lengths.len() {
        let from = |start: usize| {
            Some((
                best[start].0 + 1,
                best[start].1 + cells(&lengths[start..end], budget, max_rows)?,
            ))
        };
        best.push((0..end).rev().map_while(from).min().unwrap());
    }
    best[lengths.len()]
}

fn planned(lengths: &[usize], budget: usize, max_rows: usize) -> (usize, u128) {
    let plan = Planner::budget(budget).max_rows(max_rows).plan(lengths).unwrap();
    (plan.len(), plan.cells())
}

/// From too small for the longest sample to enough for 40 of them.
fn budget_for(lengths: &[usize], tenths: usize) -> usize {
    lengths.iter().max().unwrap_or(&0) * tenths / 10 + 1
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_sample_is_planned_exactly_once(lengths in lengths(100), planner in planner()) {
        let plan = planner.plan(&lengths).unwrap();
        prop_assert_eq!(sorted(batches(&plan).concat()), Vec::from_iter(0..lengths.len()));
        prop_assert!(plan.iter().all(|batch| !batch.is_empty()));
        let cut = plan.offsets().array_windows().map(|&[start, end]| &plan.order()[start..end]);
        prop_assert!(plan.iter().eq(cut));
    }

    #[test]
    fn an_overhead_leaves_no_split_that_would_pay(
        lengths in lengths(100),
        (tenths, overhead) in (0..400_usize, 0..200_usize),
    ) {
        let planner = Planner::budget(budget_for(&lengths, tenths));
        let [plain, refined] = [planner, planner.overhead(overhead)].map(|it| it.plan(&lengths).unwrap());
        let cost = |plan: &tensorfeed_plan::Plan| plan.cells() + (overhead * plan.len()) as u128;
        prop_assert!(cost(&refined) <= cost(&plain));
        prop_assert!(plain.offsets().iter().all(|offset| refined.offsets().contains(offset)));
        for Batch { samples, width } in refined.batches() {
            for (cut, &sample) in samples.iter().enumerate() {
                prop_assert!((width - lengths[sample]) * (samples.len() - cut) <= overhead);
            }
        }
    }

    #[test]
    fn results_go_back_to_the_original_order(lengths in lengths(100), planner in planner()) {
        let plan = planner.plan(&lengths).unwrap();
        let restored = plan.restore(plan.iter().flatten().map(usize::to_string)).unwrap();
        prop_assert_eq!(restored, Vec::from_iter((0..lengths.len()).map(|i| i.to_string())));
    }

    #[test]
    fn the_budget_is_kept_after_rounding(
        lengths in lengths(100),
        (tenths, max_rows, multiple) in (0..100_usize, 1..30_usize, 1..9_usize),
        (seed, arrival) in any::<(Option<u64>, bool)>(),
    ) {
        let budget = budget_for(&lengths, tenths);
        let planner = Planner::budget(budget).max_rows(max_rows).multiple(multiple);
        let planner = seed.map_or(planner, |seed| planner.shuffle(seed));
        let plan = if arrival { planner.arrival_order() } else { planner }.plan(&lengths).unwrap();
        let mut total = 0;
        for Batch { samples, width } in plan.batches() {
            let widths = Vec::from_iter(samples.iter().map(|&i| lengths[i].next_multiple_of(multiple)));
            prop_assert_eq!(widths.iter().max(), Some(&width));
            total += cells(&widths, budget, max_rows).expect("a batch within the limits");
        }
        prop_assert_eq!(plan.cells(), total);
        prop_assert_eq!(plan.padded_cells(), total - lengths.iter().sum::<usize>() as u128);
    }

    #[test]
    fn the_split_equals_brute_force(lengths in lengths(8), tenths in 0..50_usize, rows in 1..9_usize) {
        let budget = budget_for(&lengths, tenths);
        prop_assert_eq!(planned(&lengths, budget, rows), best_grouping(&lengths, budget, rows));
    }

    #[test]
    fn the_split_equals_the_best_cuts_of_more_samples(
        lengths in lengths(150),
        tenths in 0..400_usize,
        rows in 1..100_usize,
    ) {
        let budget = budget_for(&lengths, tenths);
        prop_assert_eq!(planned(&lengths, budget, rows), best_cuts(&lengths, budget, rows));
    }

    #[test]
    fn the_split_is_exact_near_the_largest_integer(lengths in lengths(40), scale in 1000..9000_usize) {
        let lengths = Vec::from_iter(lengths.iter().map(|length| usize::MAX / scale * length));
        prop_assert_eq!(planned(&lengths, usize::MAX, 40), best_cuts(&lengths, usize::MAX, 40));
    }

    #[test]
    fn fixed_batches_are_chunks_of_a_stable_sort(lengths in lengths(100), rows in 1..20_usize) {
        let mut order = Vec::from_iter(0..lengths.len());
        let arrival = Planner::fixed(rows).arrival_order().plan(&lengths).unwrap();
        prop_assert!(arrival.iter().eq(order.chunks(rows)));
        order.sort_by_key(|&sample| std::cmp::Reverse(lengths[sample]));
        prop_assert!(Planner::fixed(rows).plan(&lengths).unwrap().iter().eq(order.chunks(rows)));
    }

    #[test]
    fn arrival_order_fills_each_batch(lengths in lengths(100), tenths in 0..100_usize) {
        let budget = budget_for(&lengths, tenths);
        let plan = Planner::budget(budget).arrival_order().plan(&lengths).unwrap();
        prop_assert!(plan.order().is_sorted());
        for &[start, end, _] in plan.offsets().array_windows() {
            prop_assert_eq!(cells(&lengths[start..=end], budget, usize::MAX), None);
        }
    }
}

#[test]
fn a_batch_is_left_short_when_that_saves_padding() {
    let plan = Planner::budget(20).plan(&[2, 10, 2, 2]).unwrap();
    assert_eq!(batches(&plan), [vec![1], vec![0, 2, 3]]);
    assert_eq!(plan.padded_share(), 0.0);
}

#[test]
fn a_sample_over_the_budget_goes_alone() {
    let plan = Planner::budget(8).plan(&[0, usize::MAX, 9, 1, usize::MAX]).unwrap();
    assert_eq!(batches(&plan), [vec![1], vec![4], vec![2], vec![3, 0]]);
}

#[test]
fn max_rows_also_bounds_fixed_batches() {
    assert_eq!(
        batches(&Planner::fixed(9).max_rows(2).plan(&[1; 3]).unwrap()),
        [vec![0, 1], vec![2]]
    );
}

#[test]
fn no_samples_give_no_batches() {
    for planner in [Planner::budget(1), Planner::fixed(1), Planner::pack(1).shuffle(0)] {
        let plan = planner.plan(&[]).unwrap();
        assert!(plan.is_empty());
        assert_eq!((plan.get(0), plan.padded_share()), (None, 0.0));
    }
}

#[test]
fn empty_samples_share_a_batch_of_no_cells() {
    let plan = Planner::budget(1).plan(&[0; 3]).unwrap();
    assert_eq!(plan.get(0), Some(Batch { samples: &[0, 1, 2], width: 0 }));
    assert_eq!(plan.padded_share(), 0.0);
}

#[test]
fn a_few_hundred_lines_pad_little_beside_arrival_order() {
    let (planner, lengths) = (Planner::budget(512), text_lengths(300));
    assert!(planner.plan(&lengths).unwrap().padded_share() < 0.05);
    assert!(planner.arrival_order().plan(&lengths).unwrap().padded_share() > 0.3);
}

/// A quadratic split would take 10^10 steps here.
#[test]
fn batches_of_very_many_equal_lengths_are_split() {
    let lengths = [vec![7; 150_000], vec![6; 150_000]].concat();
    let plan = Planner::budget(700_000).plan(&lengths).unwrap();
    assert_eq!(plan.offsets(), [0, 100_000, 183_334, 300_000]);
}
