//! Real models' vocabulary files load with the ids that `tokenizers` gives.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};
use tensorfeed::remap::{Format, Vocab};
use tensorfeed_examples::hub::fetch;

type Pairs = BTreeSet<(String, i64)>;

/// Compares `tokenizer.json` with the whole vocabulary, and the model's own file, if it has one,
/// with the vocabulary before tokens are added. Gives the size of the whole.
fn compare(repository: &str, own_file: Option<(&str, Format)>) -> Result<usize> {
    let path = fetch(repository, "tokenizer.json")?;
    let tokenizer = tokenizers::from_file(&path).map_err(|cause| anyhow!(cause))?;
    let expected = |with_added| -> Pairs {
        tokenizer.get_vocab(with_added).map(|(token, id)| (token, id.into())).collect()
    };

    let vocab = Vocab::load(&path, Format::TokenizerJson)?;
    assert_holds(&vocab, &expected(true))?;
    for (_, id) in vocab.iter() {
        assert_eq!(vocab.token(id), tokenizer.id_to_token(id.try_into()?).as_deref());
    }

    if let Some((file, format)) = own_file {
        let path = fetch(repository, file)?;
        assert_holds(&Vocab::load(&path, format)?, &expected(false))?;
        for &wrong in Format::ALL.iter().filter(|&&other| other != format) {
            ensure!(Vocab::load(&path, wrong).is_err(), "{file} also loads as {wrong}");
        }
    }
    Ok(vocab.len())
}

fn assert_holds(vocab: &Vocab, expected: &Pairs) -> Result<()> {
    let found: Pairs = vocab.iter().map(|(token, id)| (token.to_owned(), id)).collect();
    let differences: Vec<_> = found.symmetric_difference(expected).take(10).collect();
    ensure!(differences.is_empty(), "only one side has {differences:?}");

    let (tokens, ids): (Vec<_>, Vec<_>) = expected.iter().cloned().unzip();
    ensure!(vocab.remap(&tokens)? == ids, "a lookup differs from its entry");
    Ok(())
}

#[test]
fn multilingual_bert() -> Result<()> {
    let own_file = Some(("vocab.txt", Format::Lines));
    assert_eq!(compare("google-bert/bert-base-multilingual-cased", own_file)?, 119_547);
    Ok(())
}

#[test]
fn gpt2() -> Result<()> {
    assert_eq!(compare("openai-community/gpt2", Some(("vocab.json", Format::Json)))?, 50_257);
    Ok(())
}

#[test]
fn t5() -> Result<()> {
    assert_eq!(compare("google-t5/t5-small", None)?, 32_100);
    Ok(())
}

#[test]
fn whisper() -> Result<()> {
    const REPOSITORY: &str = "openai/whisper-tiny";
    assert_eq!(compare(REPOSITORY, Some(("vocab.json", Format::Json)))?, 51_865);

    // Its added tokens also have a file of their own, which makes up the rest.
    let load = |file, format| anyhow::Ok(Vocab::load(fetch(REPOSITORY, file)?, format)?);
    let (own, added) =
        (load("vocab.json", Format::Json)?, load("added_tokens.json", Format::Json)?);
    let joined = Vocab::from_pairs(own.iter().chain(added.iter()))?;
    assert_eq!(joined, load("tokenizer.json", Format::TokenizerJson)?);
    Ok(())
}
