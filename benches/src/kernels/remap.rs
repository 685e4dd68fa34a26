//! A million keys to their ids, as i64. Tables are built beforehand, and no key is missing.

use std::{borrow::Borrow, hash::Hash};

use anyhow::Result;
use rustc_hash::FxHashMap;
use tensorfeed::remap::{Key, Table, Vocab};

use crate::{
    bench::Bench,
    data::Data,
    plain::refill,
    race::Race,
    row::{RUST_ALLOC, Row},
};

const QUERIES: usize = 1_000_000;

/// The words of one long text, whose frequencies follow Zipf's law.
pub(super) fn text(bench: &mut Bench, size: usize) -> Result<Row> {
    let (size, count) = (bench.data.about(size), bench.data.about(QUERIES));
    let words = bench.data.distinct(size, Data::word);
    let ranks = bench.data.zipf(count, size);
    let text = Vec::from_iter(ranks.iter().map(|&rank| words[rank].as_str())).join(" ");
    let queries: Vec<&str> = text.split(' ').collect();
    bench.share("keys", words.join(" ").as_bytes())?;
    bench.share("queries", text.as_bytes())?;
    let vocab = Vocab::from_tokens(&words)?;
    let race =
        ours(bench, &vocab, &queries).limit(text.len() + size_of_val(&queries[..]), 8 * count);
    // A boxed key is smaller than a `String`, so more of the table stays in the cache.
    let keys = words.iter().map(|word| Box::<str>::from(word.as_str()));
    against_hash_maps::<_, str, _>(race, keys, &queries)
}

/// Hashes of features, all equally frequent.
pub(super) fn hashes(bench: &mut Bench) -> Result<Row> {
    let (size, count) = (bench.data.about(1_000_000), bench.data.about(QUERIES));
    let keys = bench.data.distinct(size, |data| data.value(0..=u64::MAX));
    let queries: Vec<u64> = (0..count).map(|_| keys[bench.data.value(0..=size - 1)]).collect();
    bench.share("keys", &keys)?;
    bench.share("queries", &queries)?;
    let table = Table::from_keys(&keys)?;
    let race = ours(bench, &table, &queries).limit(8 * count, 8 * count);
    against_hash_maps::<_, u64, _>(race, keys.iter().copied(), &queries)
}

/// One tokenizer's ids to another's.
pub(super) fn dense(bench: &mut Bench) -> Result<Row> {
    let (size, count) = (bench.data.about(30_000), bench.data.about(QUERIES));
    let ids = bench.data.values(size, 0..=50_000_i64);
    let queries = bench.data.values(count, 0..=size as u32 - 1);
    bench.share("ids", &ids)?;
    bench.share("queries", &queries)?;
    let table = Table::from_pairs((0_u32..).zip(ids.iter().copied()))?;
    ours(bench, &table, &queries)
        .rust_loops(|out: &mut Vec<i64>| {
            let ids = ids.as_slice();
            refill(out, queries.iter().map(|&key| ids[key as usize]));
        })
        .limit(4 * count, 8 * count)
        .run()
}

fn ours<'a, K: Key<Via> + Sync, Via>(
    bench: &'a Bench,
    table: &'a Table,
    queries: &'a [K],
) -> Race<'a> {
    bench
        .race()
        .ours_into(|out: &mut Vec<i64>| table.remap_into(queries, out).map(drop))
        .ours(|| table.remap(queries))
}

/// Adds two hash maps that give each of `keys` its position.
fn against_hash_maps<'a, K, B, Q>(
    race: Race<'a>,
    keys: impl Iterator<Item = K> + Clone,
    queries: &'a [Q],
) -> Result<Row>
where
    K: Borrow<B> + Eq + Hash + Sync,
    B: Eq + Hash + ?Sized,
    Q: Borrow<B> + Sync,
{
    let hashbrown: hashbrown::HashMap<K, u32> = keys.clone().zip(0..).collect();
    let fx: FxHashMap<K, u32> = keys.zip(0..).collect();
    let from_hashbrown = || queries.iter().map(|key| i64::from(hashbrown[key.borrow()]));
    let from_fx = || queries.iter().map(|key| i64::from(fx[key.borrow()]));
    race.rival_into("hashbrown", Vec::new(), |out| refill(out, from_hashbrown()))
        .rival_into("fxhashmap", Vec::new(), |out| refill(out, from_fx()))
        .rival(RUST_ALLOC, || Vec::from_iter(from_fx()))
        .run()
}
