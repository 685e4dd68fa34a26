use std::cmp::Reverse;
use std::collections::BTreeSet;

use proptest::prelude::*;
use tensorfeed_plan::{Planner, pack};

use crate::generate::{batches, config, lengths, sorted, text_lengths};

fn best_fit_decreasing(lengths: &[usize], width: usize) -> Vec<Vec<usize>> {
    let (mut rows, mut by_free_cells) = (Vec::<Vec<usize>>::new(), BTreeSet::new());
    for (Reverse(length), sample) in sorted(lengths.iter().copied().map(Reverse).zip(0..)) {
        let fit = by_free_cells.range((length, 0)..).next().copied();
        let (free, row) = fit.unwrap_or((width, rows.len()));
        rows.resize(rows.len().max(row + 1), Vec::new());
        rows[row].push(sample);
        by_free_cells.remove(&(free, row));
        by_free_cells.insert((free - length, row));
    }
    rows
}

fn width_for(lengths: &[usize], tenths: usize) -> usize {
    (lengths.iter().max().unwrap_or(&0) * tenths / 10).max(1)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn rows_equal_plain_best_fit_decreasing(lengths in lengths(200), tenths in 10..50_usize) {
        let width = width_for(&lengths, tenths);
        let plan = pack(&lengths, width).unwrap();
        prop_assert_eq!(batches(&plan), best_fit_decreasing(&lengths, width));
        prop_assert!(plan.batches().all(|row| row.width == width));
        let free = plan.len() * width - lengths.iter().sum::<usize>();
        prop_assert_eq!(plan.padded_cells(), free as u128);
    }

    #[test]
    fn rounded_lengths_are_packed(lengths in lengths(50), multiple in 1..9_usize) {
        let rounded = Vec::from_iter(lengths.iter().map(|length| length.next_multiple_of(multiple)));
        let width = width_for(&rounded, 15);
        let plan = Planner::pack(width).multiple(multiple).plan(&lengths).unwrap();
        prop_assert_eq!(batches(&plan), best_fit_decreasing(&rounded, width));
    }

    #[test]
    fn a_shuffle_packs_the_same_lengths_together(lengths in lengths(100), seed in any::<u64>()) {
        let rows = |planner: Planner| {
            let plan = planner.plan(&lengths).unwrap();
            sorted(plan.iter().map(|row| sorted(row.iter().map(|&sample| lengths[sample]))))
        };
        let planner = Planner::pack(width_for(&lengths, 20));
        prop_assert_eq!(rows(planner.shuffle(seed)), rows(planner));
    }
}

#[test]
fn the_widest_row_needs_no_table_of_its_size() {
    let half = usize::MAX / 2;
    let plan = pack(&[1, half, usize::MAX, half, 5], usize::MAX).unwrap();
    assert_eq!(batches(&plan), [vec![2], vec![1, 3, 0], vec![4]]);
    assert_eq!(plan.padded_cells(), usize::MAX as u128 - 5);
}

#[test]
fn enough_samples_for_threads_pack_the_same() {
    let lengths = text_lengths(140_003);
    assert!(batches(&pack(&lengths, 300).unwrap()) == best_fit_decreasing(&lengths, 300));
}
