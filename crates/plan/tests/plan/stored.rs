//! What every later release must read and reproduce, on every platform. Never update these values:
//! saved runs depend on them.

use serde_json::{Value, json};
use tensorfeed_plan::{Batch, PlanState, Planner, Step};
use xxhash_rust::xxh3::xxh3_64;

use crate::generate::batches;

const LENGTHS: [usize; 12] = [40, 7, 41, 7, 90, 39, 7, 0, 88, 41, 7, 20];

fn shuffled(planner: Planner) -> Vec<Vec<usize>> {
    batches(&planner.shuffle(7).epoch(2).plan(&LENGTHS).unwrap())
}

/// Enough to be sorted by counting, and to be hashed in several blocks.
fn many_lengths() -> Vec<usize> {
    (0..2500).map(|index| index * 7919 % 10007 % 300).collect()
}

#[test]
fn shuffled_budget_batches_are_pinned() {
    let expected = [vec![8], vec![5, 11], vec![3, 1, 6, 10, 7], vec![4], vec![9, 0, 2]];
    assert_eq!(shuffled(Planner::budget(128)), expected);
}

#[test]
fn shuffled_fixed_batches_are_pinned() {
    assert_eq!(shuffled(Planner::fixed(4)), [[1, 6, 10, 7], [8, 4, 9, 0], [2, 5, 11, 3]]);
}

#[test]
fn shuffled_unsorted_batches_are_pinned() {
    let planner = Planner::fixed(4).arrival_order();
    assert_eq!(shuffled(planner), [[11, 1, 6, 7], [0, 5, 10, 3], [9, 4, 8, 2]]);
}

#[test]
fn shuffled_packed_rows_are_pinned() {
    let expected = [vec![8, 1], vec![4, 6], vec![9, 2, 3, 10], vec![0, 5, 11, 7]];
    assert_eq!(shuffled(Planner::pack(100)), expected);
}

#[test]
fn a_later_window_is_pinned() {
    let (planner, stream) = (Planner::fixed(4).shuffle(7).epoch(2), LENGTHS.iter().cycle());
    let second = planner.windows(stream, 12, |&&length| length).unwrap().nth(1).unwrap().unwrap();
    assert_eq!(batches(&second.plan), [[4, 8, 9, 2], [10, 3, 1, 7], [0, 5, 11, 6]]);
}

#[test]
fn large_shuffles_are_pinned() {
    let hash = |planner: Planner| {
        let plan = planner.shuffle(7).epoch(2).plan(&many_lengths()).unwrap();
        let words = plan.iter().flat_map(|batch| [&[batch.len()], batch].concat());
        xxh3_64(&Vec::from_iter(words.flat_map(|word| (word as u64).to_le_bytes())))
    };
    assert_eq!(hash(Planner::budget(4096)), 0x4dca_2d82_e4ff_a4ec);
    assert_eq!(hash(Planner::fixed(32)), 0xf578_984a_9ef5_20e4);
    assert_eq!(hash(Planner::pack(512)), 0xe67f_1825_c796_070f);
}

#[test]
fn the_digest_of_many_lengths_is_pinned() {
    let state = Planner::fixed(1).plan(&many_lengths()).unwrap().shard(0, 1).unwrap().state();
    assert_eq!(json!(state)["plan"]["lengths_digest"], 8_706_232_181_807_531_u64);
}

#[test]
fn stored_state_resumes() {
    let stored = include_str!("fixtures/state.json");
    let state: PlanState = serde_json::from_str(stored).unwrap();
    assert_eq!(json!(state), serde_json::from_str::<Value>(stored).unwrap());

    let plan = Planner::budget(128).shuffle(7).epoch(state.epoch()).plan(&LENGTHS).unwrap();
    assert_eq!(
        Vec::from_iter(plan.shard(1, 2).unwrap().resume(&state).unwrap()),
        [
            Step::Real(Batch { samples: &[4], width: 90 }),
            Step::Filler(Batch { samples: &[9, 0, 2], width: 41 }),
        ]
    );
}

#[test]
fn stored_planners_load() {
    let stored: Vec<Planner> =
        serde_json::from_str(include_str!("fixtures/planners.json")).unwrap();
    let expected = [
        Planner::budget(512),
        Planner::fixed(32).max_rows(16).arrival_order(),
        Planner::pack(2048).multiple(8).shuffle(7).epoch(2),
    ];
    assert_eq!(stored, expected);
}
