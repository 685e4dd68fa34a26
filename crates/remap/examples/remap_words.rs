//! Builds a vocabulary from a corpus, and turns a new sentence into ids and back.

use tensorfeed_remap::Vocab;

const CORPUS: &str = "the cat sat on the mat and the dog sat on the cat";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let builder = Vocab::builder().specials(["<pad>", "<unk>"]).min_count(2);
    let vocab = builder.count(CORPUS.split(' '))?.default_id(1);

    let words = ["the", "okapi", "sat", "on", "the", "cat"];
    let mut ids: Vec<u32> = Vec::new();
    let misses = vocab.remap_into(&words, &mut ids)?;
    println!("ids: {ids:?}, with {misses} of {} words unknown", words.len());
    println!("back: {}", vocab.tokens(&ids)?.join(" "));
    Ok(())
}
