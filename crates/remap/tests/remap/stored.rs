//! Stored forms. Later releases must still read these fixtures, and write them alike.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tensorfeed_core_tensor::DType;
use tensorfeed_remap::{AnyTable, Format, RemapOptions, Table, Vocab, VocabBuilder};

#[track_caller]
fn assert_stored<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, fixture: &str) {
    assert_eq!(serde_json::from_str::<T>(fixture).unwrap(), value);
    assert_eq!(serde_json::to_string(&value).unwrap(), fixture.trim_end());
}

#[track_caller]
fn assert_not_loaded<T: DeserializeOwned + Debug>(json: &str, cause: &str) {
    let message = serde_json::from_str::<T>(json).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn table() {
    let mut table = Table::from_pairs([(u64::MAX, 4_000_000_000_u32), (5, 0)]).unwrap();
    table.insert(i64::MIN, -1).unwrap();
    assert_stored(table.default_id(7), include_str!("fixtures/table.json"));
    assert_stored(Table::from_keys(["1"]).unwrap(), r#"{"entries":[["1",0]],"miss":"error"}"#);
}

#[test]
fn vocabulary() {
    let pairs = [("a token of over fifteen bytes", 5), ("<unk>", 0), ("猫", 1)];
    let vocab = Vocab::from_pairs(pairs).unwrap().buckets(6, 10).unwrap();
    let fixture = include_str!("fixtures/vocab.json");
    assert_eq!(serde_json::from_str::<Table>(fixture).unwrap(), *vocab);
    assert_stored(vocab, fixture);
}

#[test]
fn any_table() {
    let table = AnyTable::from_pairs([(('b', 0), 0), (('a', 1), 0)]).unwrap();
    assert_stored(table, include_str!("fixtures/any_table.json"));
}

#[test]
fn settings() {
    let builder = Vocab::builder().specials(["<pad>"]).min_count(2).max_size(100);
    assert_stored(builder, include_str!("fixtures/builder.json"));
    let options = RemapOptions::new(DType::I32).column(-1).as_column();
    assert_stored(options, include_str!("fixtures/options.json"));
    let names =
        r#"["tokenizer_json","json","speechbrain","sentencepiece","fairseq","kaldi","lines"]"#;
    assert_stored(Format::ALL.to_vec(), names);
}

#[test]
fn loading_runs_the_checks() {
    assert_not_loaded::<Table>(r#"{"entries":[],"default":0}"#, "unknown field `default`");
    assert_not_loaded::<Table>(r#"{"entries":[[1,0],[1,2]]}"#, "key 1 has two ids");
    assert_not_loaded::<Table>(r#"{"entries":[[1,0],["a",2]]}"#, "found text keys");
    assert_not_loaded::<Table>(r#"{"entries":[[1.0,0]]}"#, "found f64");
    assert_not_loaded::<Vocab>(r#"{"entries":[["a",0],["a",2]]}"#, "token \"a\" has two ids");
    let buckets = |count| format!(r#"{{"entries":[],"miss":{{"buckets":{{"first":0,{count}}}}}}}"#);
    assert_not_loaded::<Table>(&buckets(r#""count":0"#), "at least 1 bucket");
    assert_not_loaded::<Vocab>(&buckets(r#""count":0"#), "at least 1 bucket");
    assert_not_loaded::<Table>(&buckets(r#""count":1,"seed":1"#), "unknown field `seed`");
    assert_not_loaded::<AnyTable<char>>(&buckets(r#""count":1"#), "need text or integer keys");
    assert_not_loaded::<VocabBuilder>(r#"{"specials":["a"],"max_size":0}"#, "at least the 1");
    assert_not_loaded::<VocabBuilder>(r#"{"min":1}"#, "unknown field `min`");
    assert_not_loaded::<RemapOptions>(r#"{"dtype":"f32"}"#, "integer dtype");
}
