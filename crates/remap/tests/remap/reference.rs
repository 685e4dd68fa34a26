//! Tables against a `BTreeMap`, through any series of changes.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tensorfeed_core_tensor::Scalar;
use tensorfeed_remap::Table;

const DEFAULT: i64 = -77;

/// Applies each insertion or removal to both, and then compares every way of looking up.
fn compare<K: Ord + Clone>(changes: Vec<(K, Option<i64>)>, others: Vec<K>, wrap: fn(K) -> Scalar) {
    let (mut table, mut map) = (Table::new().default_id(DEFAULT), BTreeMap::new());
    for (key, id) in changes.iter().cloned() {
        let scalar = wrap(key.clone());
        match id {
            Some(id) => assert_eq!(table.insert(scalar, id).unwrap(), map.insert(key, id)),
            None => assert_eq!(table.remove(scalar), map.remove(&key)),
        }
        assert_eq!(table.len(), map.len());
    }
    let entries: Vec<_> = map.iter().map(|(key, &id)| (wrap(key.clone()), id)).collect();
    assert_eq!(table.entries(), entries);
    assert_eq!(Table::from_pairs(entries).unwrap().default_id(DEFAULT), table);

    let keys: Vec<K> = changes.into_iter().map(|change| change.0).chain(others).collect();
    let found: Vec<_> = keys.iter().map(|key| map.get(key).copied()).collect();
    let expected: Vec<_> = found.iter().map(|id| id.unwrap_or(DEFAULT)).collect();
    let keys: Vec<Scalar> = keys.into_iter().map(wrap).collect();
    assert_eq!(keys.iter().map(|key| table.get(key)).collect::<Vec<_>>(), found);
    assert_eq!(table.remap_iter(&keys).unwrap(), expected);
    let mut ids = vec![1_i64; 3];
    let misses = table.remap_into(&keys, &mut ids).unwrap();
    assert_eq!((ids, misses), (expected, found.iter().filter(|id| id.is_none()).count()));
}

fn id() -> impl Strategy<Value = Option<i64>> {
    let ends = vec![i64::MIN, i64::MAX, -256, -255, 1 << 16, (1 << 32) - 257, (1 << 32) - 256];
    proptest::option::weighted(0.7, prop_oneof![9 => -9..999_i64, 1 => prop::sample::select(ends)])
}

fn integer() -> impl Strategy<Value = i128> {
    let centres = vec![0, 0, 2000, i64::MIN as i128 + 20, 1 << 63, u64::MAX as i128 - 20];
    (prop::sample::select(centres), -20..=20_i128).prop_map(|(centre, offset)| centre + offset)
}

/// Texts of every length around the inline limit, which differ in one place.
fn text() -> impl Strategy<Value = String> {
    (0..19_usize, 0..19_usize, prop::sample::select(vec!['a', '\0', 'b', 'é'])).prop_map(
        |(len, place, odd)| (0..len).map(|at| if at == place { odd } else { 'a' }).collect(),
    )
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn integers_of_every_range(changes in vec((integer(), id()), 0..400), others in vec(integer(), 0..200)) {
        compare(changes, others, Scalar::Int);
    }

    #[test]
    fn small_integers(
        changes in vec((0..3000_i128, proptest::option::weighted(0.8, -9..999_i64)), 0..700),
        others in vec(integer(), 0..200),
    ) {
        compare(changes, others, Scalar::Int);
    }

    #[test]
    fn small_integers_with_large_ids(
        changes in vec((0..900_i128, proptest::option::weighted(0.8, 0..66_000_i64)), 0..400),
        others in vec(integer(), 0..200),
    ) {
        compare(changes, others, Scalar::Int);
    }

    #[test]
    fn texts(changes in vec((text(), id()), 0..400), others in vec(text(), 0..200)) {
        compare(changes, others, Scalar::Text);
    }
}

#[test]
fn every_byte_of_a_text_counts() {
    let alphabet = "abcdefghijklmnopqr";
    let prefixes = (0..=alphabet.len()).map(|len| &alphabet[..len]);
    let changed = prefixes.clone().flat_map(|text| {
        (0..text.len()).map(move |at| format!("{}_{}", &text[..at], &text[at + 1..]))
    });
    let changes = prefixes.map(String::from).zip((0..).map(Some)).collect();
    compare(changes, changed.collect(), Scalar::Text);
}

/// With a hash that ignored part of the key, these would take minutes.
#[test]
fn keys_that_share_a_prefix_or_low_bits() {
    let positions: Vec<i64> = (0..50_000).collect();
    for shift in [12, 32, 47] {
        let keys: Vec<i64> = positions.iter().map(|position| position << shift).collect();
        assert_eq!(Table::from_keys(&keys).unwrap().remap(&keys).unwrap(), positions);
    }
    for prefix in ["speaker-00", "https://example.org/a/long/way/down/"] {
        let keys: Vec<_> = positions.iter().map(|at| format!("{prefix}{at:05}")).collect();
        assert_eq!(Table::from_keys(&keys).unwrap().remap(&keys).unwrap(), positions);
    }
}
