//! The seven formats: as their tools write them, as people save them, and broken.

use std::fs::File;

use tensorfeed_remap::{Format, MAX_FILE_BYTES, Vocab, VocabError};

use crate::assert_refused;

const TOKENIZER: &str = r#"{
  "added_tokens": [{"id": 0, "content": "<s>", "special": true}, {"id": 9, "content": "<x>"}],
  "normalizer": {"vocab": [[{"model": 1}]]},
  "model": {"type": "BPE", "vocab": {"<s>": 0, "\u732b": 1}, "merges": [["a", "b"]]}
}
"#;

type Sample = (Format, &'static str, &'static [(&'static str, i64)]);

const SAMPLES: [Sample; 7] = [
    (
        Format::Lines,
        "[PAD]\n\nb \n\u{2028}\na\rb\n",
        &[("[PAD]", 0), ("", 1), ("b ", 2), ("\u{2028}", 3), ("a\rb", 4)],
    ),
    (
        Format::Json,
        "{\"far\": 4000000000,\n\"\\\"\": 2, \"\": 0}\n",
        &[("", 0), ("\"", 2), ("far", 4_000_000_000)],
    ),
    (Format::TokenizerJson, TOKENIZER, &[("<s>", 0), ("猫", 1), ("<x>", 9)]),
    (Format::Kaldi, "<blk> 0\n\u{3000} 1\nB 7\n", &[("<blk>", 0), ("\u{3000}", 1), ("B", 7)]),
    (
        Format::Fairseq,
        "the 900\n7 20\nof 20\n",
        &[("<s>", 0), ("<pad>", 1), ("</s>", 2), ("<unk>", 3), ("the", 4), ("7", 5), ("of", 6)],
    ),
    (Format::SentencePiece, "<unk>\t0\n▁\t-0\n▁a\t-1\n", &[("<unk>", 0), ("▁", 1), ("▁a", 2)]),
    (
        Format::SpeechBrain,
        "'a => b' => 1\n\"it's\" => 0\n================\n'starting_index' => 0\n",
        &[("it's", 0), ("a => b", 1)],
    ),
];

#[track_caller]
fn assert_reads(format: Format, text: &str, expected: &[(&str, i64)]) {
    let vocab = Vocab::parse(text, format).unwrap();
    assert_eq!(vocab.iter().collect::<Vec<_>>(), expected, "{format}: {text:?}");
    assert!(expected.iter().all(|&(token, id)| vocab.get(token) == Some(id)));
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    for (format, text, expected) in SAMPLES {
        for text in [text, text.strip_suffix('\n').unwrap(), &format!("{text}\n\n")] {
            assert_reads(format, text, expected);
            assert_reads(format, &format!("\u{feff}{}", text.replace('\n', "\r\n")), expected);
        }
    }
}

#[test]
fn every_wrong_name_is_refused_with_the_right_one() {
    for (format, text, _) in SAMPLES {
        for &named in Format::ALL.iter().filter(|&&named| named != format) {
            match Vocab::parse(text, named).unwrap_err() {
                VocabError::WrongFormat { likely, .. } => assert_eq!(likely, format),
                error => assert_eq!(format, Format::Lines, "as {named}: {error}"),
            }
        }
    }
    assert_refused(
        Vocab::parse("a 0\nb 1\n", Format::Fairseq),
        "from line 1 on, the second column should hold counts, but it rises from 0, as ids do; \
         the file looks like the kaldi format, not fairseq",
    );
}

#[test]
fn long_files_are_told_apart_without_a_zero_or_a_tie() {
    let file = |number: fn(usize) -> usize| -> String {
        (0..40).map(|line| format!("t{line} {}\n", number(line))).collect()
    };
    let likely = |text: &str, named| match Vocab::parse(text, named) {
        Err(VocabError::WrongFormat { likely, .. }) => likely,
        other => other.map(|_| named).unwrap(),
    };
    assert_eq!(likely(&file(|line| line + 1), Format::Fairseq), Format::Kaldi);
    assert_eq!(likely(&file(|line| 9000 - 7 * line), Format::Kaldi), Format::Fairseq);
    let appended = file(|line| 9000 / (line + 1)) + "madeupword0000 0\n__en__ 1\n";
    assert_eq!(likely(&appended, Format::Kaldi), Format::Fairseq);
    for ids in [file(|line| 39 - line), file(|line| line / 4), file(|line| line * 7 % 40)] {
        assert_eq!(likely(&ids, Format::Kaldi), Format::Kaldi);
    }
}

#[test]
fn lines_that_only_resemble_another_format_are_tokens() {
    assert_reads(Format::Lines, "class 1\nclass 2\n", &[("class 1", 0), ("class 2", 1)]);
    assert_reads(Format::Lines, "route 66\n", &[("route 66", 0)]);
    assert_reads(Format::Lines, "{\n}\n", &[("{", 0), ("}", 1)]);
    assert_reads(Format::Lines, "=\n==\n", &[("=", 0), ("==", 1)]);
    assert_reads(Format::Lines, "a\n \n", &[("a", 0), (" ", 1)]);
    assert_reads(Format::Lines, "", &[]);
}

#[test]
fn kaldi_columns() {
    let text = "a\t0\n\n \t\n b  1 \n  2\nA 1\n";
    assert_reads(Format::Kaldi, text, &[("a", 0), ("b", 1), ("A", 1), (" ", 2)]);
}

#[test]
fn a_list_of_pieces_and_an_added_token_that_replaces_one() {
    let text = r#"{"model": {"vocab": [["a", 0], ["old", -2.5]]}, "added_tokens": [{"id": 1, "content": "new"}]}"#;
    assert_reads(Format::TokenizerJson, text, &[("a", 0), ("old", 1), ("new", 1)]);
    assert_eq!(Vocab::parse(text, Format::TokenizerJson).unwrap().token(1), Some("new"));
}

#[test]
fn python_literals() {
    let label = |literal: &str| Vocab::parse(format!("{literal} => 0"), Format::SpeechBrain);
    for (literal, value) in [
        (r#"'\'"\\'"#, "'\"\\"),
        (r"'\n\r\t\a\b\f\v\0\101\18'", "\n\r\t\x07\x08\x0c\x0b\0A\x018"),
        (r"'\xe9\u732b\U0001f600é'", "é猫😀é"),
        (r"'\d'", "\\d"),
        ("''", ""),
        ("-12", "-12"),
    ] {
        assert_eq!(label(literal).unwrap().token(0), Some(value));
    }
    for literal in
        ["bare", "'open", "'a'b'", r"'\'", r"'\xé'", r"'\x+1'", r"'\ud800'", "(1, 2)", "b'a'"]
    {
        assert!(matches!(label(literal), Err(VocabError::Line { line: 1, .. })), "{literal}");
    }
}

#[test]
fn a_malformed_line_is_named() {
    for (format, text, message) in [
        (
            Format::Lines,
            "a\rb\rc",
            r#"line 1: expected line feeds, not carriage returns, between tokens, found "a\rb\rc""#,
        ),
        (
            Format::Fairseq,
            "a 3\rb 2\rc 1",
            r#"line 1: expected line feeds, not carriage returns, between tokens, found "a 3\rb 2\rc 1""#,
        ),
        (
            Format::Kaldi,
            "a 0\nb seven\n",
            r#"line 2: expected a token and an integer id, found "b seven""#,
        ),
        (Format::Kaldi, "a 0\n\nb\n", r#"line 3: expected a token and its id, found "b""#),
        (Format::Kaldi, "a 0\nb c 1\n", r#"line 2: expected a token and its id, found "b c 1""#),
        (
            Format::Fairseq,
            "a 1\n\nb\n",
            r#"line 2: expected a token, a space and a count, found """#,
        ),
        (
            Format::SentencePiece,
            "a\t0\nb\tlow\n",
            r#"line 2: expected a piece, a tab and a score, found "b\tlow""#,
        ),
        (
            Format::SpeechBrain,
            "'a' => 0\n'b' => 1.5\n",
            r#"line 2: expected a label, ` => ` and an integer id, found "'b' => 1.5""#,
        ),
        (
            Format::Json,
            "{\n\"a\": 1.5}",
            "invalid type: floating point `1.5`, expected i64 at line 2 column 8",
        ),
        (
            Format::Json,
            "[\"a\"]",
            "invalid type: sequence, expected an object of tokens and ids at line 1 column 1",
        ),
        (Format::Json, "{} {}", "trailing characters at line 1 column 4"),
        (Format::TokenizerJson, "{\"model\": {}}", "missing field `vocab` at line 1 column 12"),
    ] {
        assert_refused(Vocab::parse(text, format), message);
    }
}

#[test]
fn a_token_with_two_ids_is_named_with_its_line() {
    for (format, text) in [
        (Format::Lines, "twice\ntwice\n"),
        (Format::Json, "{\"twice\": 0,\n\"twice\": 1}"),
        (Format::TokenizerJson, "{\"model\": {\"vocab\": [[\"twice\", 0],\n[\"twice\", 0]]}}"),
        (
            Format::TokenizerJson,
            "{\"model\": {\"vocab\": {\"twice\": 0}},\n\"added_tokens\": [{\"id\": 1, \"content\": \"twice\"}]}",
        ),
        (Format::Kaldi, "twice 0\ntwice 1\n"),
        (Format::SentencePiece, "twice\t0\ntwice\t-0.5\n"),
        (Format::SpeechBrain, "'twice' => 0\n\"twice\" => 1\n"),
    ] {
        assert_refused(Vocab::parse(text, format), "line 2: token \"twice\" has two ids, 0 and 1");
    }
    let overwrite = Vocab::parse("<unk> 9 #fairseq:overwrite\n", Format::Fairseq);
    assert_refused(overwrite, "line 1: token \"<unk>\" has two ids, 3 and 4");
}

#[test]
fn other_encodings_are_refused() {
    let message = "line 2: expected UTF-8 text, found byte 0xe9; save the file as UTF-8";
    assert_refused(Vocab::parse(b"a\ncaf\xe9\n", Format::Lines), message);
    let utf16 = Vocab::parse(b"\xff\xfea\0\n\0", Format::Lines);
    assert!(matches!(utf16, Err(VocabError::NotUtf8 { line: 1, byte: 0xff })));
    for unmarked in ["a\0\n\0b\0", "\0a\0\r\0\n\0b"] {
        let message = Vocab::parse(unmarked, Format::Lines).unwrap_err().to_string();
        assert!(message.starts_with("line 1: expected UTF-8 text, not UTF-16"), "{message}");
    }
}

#[test]
fn deep_nesting_takes_no_stack() {
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    let skipped = format!(r#"{{"decoder": {deep}, "model": {{"vocab": {{"a": 0}}}}}}"#);
    assert_reads(Format::TokenizerJson, &skipped, &[("a", 0)]);
    let read = Vocab::parse(format!(r#"{{"model": {{"vocab": {deep}}}}}"#), Format::TokenizerJson);
    assert!(matches!(read, Err(VocabError::Json { .. })));
}

#[test]
fn loading_names_the_path() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("vocab.txt");
    let load = || Vocab::load(&path, Format::Lines);
    assert!(matches!(load(), Err(VocabError::Read { .. })));

    File::create(&path).unwrap();
    assert_refused(load(), &format!("{}: the file is empty", path.display()));

    std::fs::write(&path, "a\nb\n").unwrap();
    assert_eq!(load().unwrap().get("b"), Some(1));

    File::create(&path).unwrap().set_len(MAX_FILE_BYTES as u64 + 1).unwrap();
    let cause = "a vocabulary file may have at most 1073741824 bytes, found more";
    assert_refused(load(), &format!("{}: {cause}", path.display()));
}
