//! Reverse lookup, and building from counts.

use tensorfeed_remap::{Vocab, VocabError};

use crate::assert_refused;

fn tokens(vocab: &Vocab) -> Vec<&str> {
    vocab.iter().map(|(token, _)| token).collect()
}

#[test]
fn reverse_lookup_with_gaps_and_shared_ids() {
    let pairs = [("far", 4_000_000_000_i64), ("x", 1), ("minus", -5), ("X", 1), ("x", 1), ("y", 3)];
    let vocab = Vocab::from_pairs(pairs).unwrap();
    assert_eq!(tokens(&vocab), ["minus", "x", "X", "y", "far"]);
    assert_eq!(vocab.tokens(&[3, 1, -5, 4_000_000_000_i64]).unwrap(), ["y", "X", "minus", "far"]);
    assert_eq!([i64::MIN, 0, 2, i64::MAX].map(|id| vocab.token(id)), [None; 4]);
    let message = "no token has id 18446744073709551611, found at index 1";
    assert_refused(vocab.tokens(&[1, -5_i64 as u64]), message);
}

#[test]
fn few_ids_and_many_find_the_same_tokens() {
    let in_order = Vocab::from_tokens(["a", "é", ""]).unwrap();
    let shuffled = Vocab::from_pairs([("", 2), ("a", 0), ("é", 1)]).unwrap();
    let shared = Vocab::from_pairs([("A", 0), ("a", 0), ("é", 1), ("", 2)]).unwrap();
    for vocab in [in_order, shuffled, shared] {
        for times in [1, 50] {
            let mut ids = [2, 0, 1].repeat(times);
            assert_eq!(vocab.tokens(&ids).unwrap(), ["", "a", "é"].repeat(times));
            ids.extend([3, -1]);
            let message = format!("no token has id 3, found at index {}", 3 * times);
            assert_refused(vocab.tokens(&ids), &message);
        }
    }
}

#[test]
fn a_new_token_gets_the_next_id() {
    let mut vocab = Vocab::from_pairs([("b", 7), ("a", 2)]).unwrap();
    assert_eq!(["a", "c", "c", "d"].map(|token| vocab.add(token).unwrap()), [2, 8, 8, 9]);
    assert_eq!((vocab.token(9), vocab.get("d")), (Some("d"), Some(9)));
    assert_eq!(Vocab::default().add("first").unwrap(), 0);

    let mut full = Vocab::from_pairs([("last", i64::MAX)]).unwrap();
    assert!(matches!(full.add("more"), Err(VocabError::NoNextId { .. })));
}

#[test]
fn counts_rank_after_the_specials_and_tie_by_code_point() {
    let mut counts =
        [("é", 2), ("z", 2), ("rare", 1), ("<unk>", 50), ("a", 1), ("top", 9), ("a", 1)];
    let builder = Vocab::builder().specials(["<pad>", "<unk>"]).min_count(2);
    let vocab = builder.build(counts).unwrap();
    assert_eq!(tokens(&vocab), ["<pad>", "<unk>", "top", "a", "z", "é"]);
    counts.reverse();
    assert_eq!(builder.build(counts).unwrap(), vocab);
    assert_eq!(tokens(&builder.max_size(4).build(counts).unwrap()), ["<pad>", "<unk>", "top", "a"]);
}

#[test]
fn settings_and_counts_are_checked() {
    let specials = |tokens: [&str; 2]| Vocab::builder().specials(tokens);
    assert_refused(specials(["a", "a"]).count(["b"]), "token \"a\" has two ids, 0 and 1");
    let message = "`max_size` must be at least the 2 special tokens, found 1";
    assert_refused(specials(["a", "b"]).max_size(1).count(["b"]), message);
    let message = "the count of \"a\" must be a whole number from 0, found -1";
    assert_refused(Vocab::builder().build([("a", -1)]), message);
}
