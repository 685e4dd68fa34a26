//! Seeded inputs.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tensorfeed_plan::{Plan, Planner};

pub(crate) fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Up to `count` lengths of at most 1000: with many ties and zeros, a few, or next to none.
pub(crate) fn lengths(count: usize) -> impl Strategy<Value = Vec<usize>> {
    prop_oneof![Just(3), Just(30), Just(1000_usize)]
        .prop_flat_map(move |longest| vec(0..=longest, 0..=count))
}

/// Any planner that accepts [`lengths`].
pub(crate) fn planner() -> impl Strategy<Value = Planner> {
    let sized = prop_oneof![
        (1..3000_usize).prop_map(Planner::budget),
        (1..9_usize).prop_map(Planner::fixed)
    ];
    let batches = (sized, 1..40_usize, any::<bool>()).prop_map(|(planner, rows, arrival)| {
        let planner = if rows % 3 == 0 { planner.overhead(rows) } else { planner };
        if arrival { planner.arrival_order() } else { planner.max_rows(rows) }
    });
    let any_kind = prop_oneof![2 => batches, 1 => (1008..2000_usize).prop_map(Planner::pack)];
    (any_kind, 1..=8_usize, any::<Option<u64>>(), 0..3_u64).prop_map(
        |(planner, multiple, seed, epoch)| {
            seed.map_or(planner, |seed| planner.shuffle(seed)).multiple(multiple).epoch(epoch)
        },
    )
}

/// Lengths from 3 to 256, most of them short, as lines of text are.
pub(crate) fn text_lengths(count: usize) -> Vec<usize> {
    let fraction = |index: usize| (index * 7919 % 10007) as f64 / 10007.0;
    (0..count).map(|index| (3.0 * (257.0_f64 / 3.0).powf(fraction(index))) as usize).collect()
}

pub(crate) fn batches(plan: &Plan) -> Vec<Vec<usize>> {
    plan.iter().map(<[usize]>::to_vec).collect()
}

pub(crate) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}
