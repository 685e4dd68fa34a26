//! Any bytes as a vocabulary file of each format.

#![no_main]

use tensorfeed::remap::{Format, Vocab};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for &format in Format::ALL {
        match Vocab::parse(file, format) {
            Ok(vocab) => check(&vocab, file, format),
            Err(error) => assert!(error.to_string().contains("line "), "{error}"),
        }
    }
});

fn check(vocab: &Vocab, file: &[u8], format: Format) {
    let (tokens, ids): (Vec<_>, Vec<_>) = vocab.iter().unzip();
    assert!(ids.is_sorted() && ids.len() == vocab.len());
    assert_eq!(vocab.remap(&tokens).unwrap(), ids);
    assert_eq!(vocab.remap(&vocab.tokens(&ids).unwrap()).unwrap(), ids);
    assert_eq!(tensorfeed_fuzz::load(&serde_json::to_vec(vocab).unwrap()).as_ref(), Some(vocab));

    // As Windows saves it, unless it already has those marks.
    let text = str::from_utf8(file).unwrap();
    if !text.contains(['\r', '\u{feff}']) {
        let saved = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
        assert_eq!(&Vocab::parse(saved, format).unwrap(), vocab);
    }
}
