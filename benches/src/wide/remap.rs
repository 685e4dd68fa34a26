//! Lookups, and the building and loading of tables. The plain map has hashbrown's quick hash.

use std::{
    cmp::Reverse,
    collections,
    hash::{BuildHasher, Hash},
    hint::black_box,
};

use anyhow::Result;
use hashbrown::DefaultHashBuilder;
use ndarray::Array2;
use tensorfeed::{
    remap::{AnyTable, Format, RemapOptions, Table, Vocab},
    tensor::{DType, Tensor},
};

use super::{Case, Features};
use crate::{
    data::Data,
    plain::{lines, refill},
    row::Row,
};

type HashMap<K, V> = collections::HashMap<K, V, DefaultHashBuilder>;
type Words = HashMap<Box<str>, i64>;

pub(super) const FEATURES: Features = &[
    ("remap-words", |case| words(case, "")),
    ("remap-long-words", |case| words(case, "https://example.org/wiki/")),
    ("remap-word-iterator", |case| {
        let (keys, queries) = keys_and_queries(case, Data::word);
        let (vocab, map, text) = (Vocab::from_tokens(&keys)?, number(&keys), queries.join(" "));
        case.filling(
            |out: &mut Vec<i64>| vocab.remap_iter_into(text.split(' '), out).map(drop),
            |out| refill(out, text.split(' ').map(|word| map[word])),
        )
    }),
    ("remap-word-tensor", |case| {
        let (keys, queries) = keys_and_queries(case, Data::word);
        let (vocab, map, tensor) =
            (Vocab::from_tokens(&keys)?, number(&keys), Tensor::from(&queries));
        case.filling(
            |out| vocab.remap_tensor_into(&tensor, DType::I32, out).map(drop),
            |out| refill(out, queries.iter().map(|word| map[word.as_str()] as i32)),
        )
    }),
    ("remap-misses", |case| {
        let (mut keys, queries) = keys_and_queries(case, hash);
        keys.truncate(keys.len() / 2);
        let (table, map) = (Table::from_keys(&keys)?.default_id(-1), positions(&keys));
        case.filling(
            |out: &mut Vec<i64>| table.remap_into(&queries, out).map(drop),
            |out| refill(out, queries.iter().map(|key| map.get(key).copied().unwrap_or(-1))),
        )
    }),
    ("remap-buckets", |case| {
        let (mut keys, queries) = keys_and_queries(case, hash);
        keys.truncate(keys.len() / 2);
        // With one bucket the two sides agree, whatever their hashes.
        let (table, map, buckets) =
            (Table::from_keys(&keys)?.buckets(0, 1)?, positions(&keys), black_box(1));
        let bucket = |key| (map.hasher().hash_one(key) % buckets) as i64;
        case.filling(
            |out: &mut Vec<i64>| table.remap_into(&queries, out).map(drop),
            |out| {
                refill(
                    out,
                    queries.iter().map(|key| map.get(key).copied().unwrap_or_else(|| bucket(key))),
                )
            },
        )
    }),
    ("remap-column", |case| {
        let (keys, queries) = keys_and_queries(case, hash);
        let features = Array2::from_shape_fn((queries.len(), 3), |(row, _)| queries[row]);
        let (table, map) = (Table::from_keys(&keys)?, positions(&keys));
        case.filling(
            |out| {
                table
                    .remap_tensor_into(&features, RemapOptions::new(DType::I32).column(-1), out)
                    .map(drop)
            },
            |out| refill(out, lines(&features).map(|line| map[&line[2]] as i32)),
        )
    }),
    ("remap-any-key", |case| {
        let (keys, queries) = keys_and_queries(case, |data| (hash(data), data.value(0..=9_u8)));
        let (table, map) =
            (AnyTable::from_pairs(keys.iter().copied().zip(0_i64..))?, positions(&keys));
        case.filling(
            |out: &mut Vec<i64>| table.remap_into(&queries, out).map(drop),
            |out| refill(out, queries.iter().map(|key| map[key])),
        )
    }),
    ("remap-reverse", |case| {
        let words = keys(case, Data::word);
        let (vocab, ids) = (
            Vocab::from_tokens(&words)?,
            case.data.values(case.cells / 4, 0..=words.len() as u32 - 1),
        );
        case.making(
            || vocab.tokens(&ids),
            || Vec::from_iter(ids.iter().map(|&id| words[id as usize].as_str())),
        )
    }),
    ("remap-build-integers", |case| {
        let keys = keys(case, hash);
        case.making(|| Table::from_keys(&keys), || positions(&keys))
    }),
    ("remap-build-words", |case| {
        let words = keys(case, Data::word);
        case.making(|| Vocab::from_tokens(&words), || number(&words))
    }),
    ("remap-build-counts", |case| {
        let (_, text) = keys_and_queries(case, Data::word);
        case.making(
            || Vocab::builder().count(&text),
            || {
                let mut counts = HashMap::<&str, u64>::default();
                text.iter().for_each(|word| *counts.entry(word).or_default() += 1);
                let mut counts = Vec::from_iter(counts);
                counts.sort_unstable_by_key(|&(word, count)| (Reverse(count), word));
                number(counts.iter().map(|(word, _)| word))
            },
        )
    }),
    ("remap-load-lines", |case| {
        let file = file(case, |word, _| format!("{word}\n"));
        case.making(|| Vocab::parse(&file, Format::Lines), || number(file.lines()))
    }),
    ("remap-load-sentencepiece", |case| {
        let file = file(case, |word, id| format!("{word}\t-{id}.5\n"));
        case.making(|| Vocab::parse(&file, Format::SentencePiece), || number(firsts(&file, '\t')))
    }),
    ("remap-load-fairseq", |case| {
        let file = file(case, |word, id| format!("{word} {}\n", 1_000_000 - id / 2));
        let tokens = || ["<s>", "<pad>", "</s>", "<unk>"].into_iter().chain(firsts(&file, ' '));
        case.making(|| Vocab::parse(&file, Format::Fairseq), || number(tokens()))
    }),
    ("remap-load-kaldi", |case| {
        let file = file(case, |word, id| format!("{word} {id}\n"));
        case.making(|| Vocab::parse(&file, Format::Kaldi), || columns(&file, " "))
    }),
    ("remap-load-speechbrain", |case| {
        let file = file(case, |word, id| format!("'{word}' => {id}\n")) + "================\n";
        case.making(|| Vocab::parse(&file, Format::SpeechBrain), || columns(&file, " => "))
    }),
    ("remap-load-json", |case| json(case, Format::Json, "{", "}")),
    ("remap-load-tokenizer-json", |case| {
        json(case, Format::TokenizerJson, r#"{"model":{"vocab":{"#, "}}}")
    }),
];

fn hash(data: &mut Data) -> u64 {
    data.value(0..=u64::MAX)
}

fn keys<K: Clone + Eq + Hash>(case: &mut Case, draw: impl FnMut(&mut Data) -> K) -> Vec<K> {
    case.data.distinct(case.cells / 16, draw)
}

pub(super) fn keys_and_queries<K: Clone + Eq + Hash>(
    case: &mut Case,
    draw: impl FnMut(&mut Data) -> K,
) -> (Vec<K>, Vec<K>) {
    let keys = keys(case, draw);
    let ranks = case.data.zipf(case.cells / 4, keys.len());
    let queries = ranks.into_iter().map(|rank| keys[rank].clone()).collect();
    (keys, queries)
}

fn words(case: &mut Case, prefix: &str) -> Result<Row> {
    let (keys, queries) = keys_and_queries(case, |data| format!("{prefix}{}", data.word()));
    let (vocab, map) = (Vocab::from_tokens(&keys)?, number(&keys));
    case.making(
        || vocab.remap(&queries),
        || Vec::from_iter(queries.iter().map(|word| map[word.as_str()])),
    )
}

fn positions<K: Copy + Eq + Hash>(keys: &[K]) -> HashMap<K, i64> {
    keys.iter().copied().zip(0..).collect()
}

pub(super) fn number(words: impl IntoIterator<Item: AsRef<str>>) -> Words {
    words.into_iter().map(|word| word.as_ref().into()).zip(0..).collect()
}

/// A file with an entry for each word and its id.
fn file(case: &mut Case, entry: fn(&str, usize) -> String) -> String {
    keys(case, Data::word).iter().enumerate().map(|(id, word)| entry(word, id)).collect()
}

fn firsts(file: &str, separator: char) -> impl Iterator<Item = &str> {
    file.lines().filter_map(move |line| Some(line.split_once(separator)?.0))
}

fn columns(file: &str, separator: &str) -> Words {
    let entry = |line: &str| {
        let (word, id) = line.split_once(separator)?;
        Some((word.trim_matches('\'').into(), id.parse().ok()?))
    };
    file.lines().filter_map(entry).collect()
}

/// The plain side parses only the map itself, whatever lies around it.
fn json(case: &mut Case, format: Format, opening: &str, closing: &str) -> Result<Row> {
    let entries = file(case, |word, id| format!(r#""{word}":{id},"#));
    let entries = entries.trim_end_matches(',');
    let (file, map) = (format!("{opening}{entries}{closing}"), format!("{{{entries}}}"));
    case.making(
        || Vocab::parse(&file, format),
        || serde_json::from_str::<Words>(&map).unwrap_or_default(),
    )
}
