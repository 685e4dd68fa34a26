//! Trains a small tagger in candle: a vocabulary from counts, shuffled batches, tied labels.
//!
//! `cargo run -p tensorfeed-examples --example tagger`

use anyhow::{Result, ensure};
use candle_nn::{AdamW, Module, Optimizer, VarBuilder, VarMap, embedding, linear, ops};
use tensorfeed::prelude::*;
use tensorfeed::tensor::candle::candle_core::{self, D, Device};

const CORPUS: &str = "\
the/DET cat/NOUN sleeps/VERB
a/DET dog/NOUN sees/VERB the/DET old/ADJ cat/NOUN
birds/NOUN sing/VERB
the/DET small/ADJ old/ADJ dog/NOUN sleeps/VERB
a/DET small/ADJ cat/NOUN sees/VERB birds/NOUN
old/ADJ birds/NOUN sing/VERB
the/DET dog/NOUN sees/VERB a/DET small/ADJ okapi/NOUN";

struct Sentence {
    words: Vec<i64>,
    tags: Vec<i64>,
}
impl_sample!(Sentence { words, tags });

fn main() -> Result<()> {
    let split = |line: &'static str| line.split(' ').filter_map(|it| it.split_once('/')).unzip();
    let text: Vec<(Vec<&str>, Vec<&str>)> = CORPUS.lines().map(split).collect();
    let words = Vocab::builder().specials(["<pad>", "<unk>"]).min_count(2);
    let words = words.count(text.iter().flat_map(|(words, _)| words))?.default_id(1);
    let tags =
        Vocab::builder().specials(["<pad>"]).count(text.iter().flat_map(|(_, tags)| tags))?;
    let mut sentences = Vec::new();
    for line in &text {
        sentences.push(Sentence { words: words.remap(&line.0)?, tags: tags.remap(&line.1)? });
    }
    let lengths = Vec::from_iter(sentences.iter().map(|sentence| sentence.words.len()));

    let (device, weights) = (Device::Cpu, VarMap::new());
    let layers = VarBuilder::from_varmap(&weights, candle_core::DType::F32, &device);
    let embed = embedding(words.len(), 16, layers.pp("embed"))?;
    let classify = linear(16, tags.len(), layers.pp("classify"))?;
    let mut optimizer = AdamW::new_lr(weights.all_vars(), 0.02)?;

    let planner = Planner::budget(12).shuffle(7);
    let collator = Collator::new()
        .rule("tags", Rule::pad().like("words"))
        .derive("mask", Derived::mask("words").dtype(DType::F32));
    let mut losses = Vec::new();
    for epoch in 0..20 {
        let (plan, mut sum) = (planner.epoch(epoch).plan(&lengths)?, 0.0);
        for indices in plan.iter() {
            let batch = collator.collate_owned(indices.iter().map(|&index| &sentences[index]))?;
            let batch = batch.into_candle(&device)?;

            let scores = classify.forward(&embed.forward(&batch["words"])?)?;
            let right =
                ops::log_softmax(&scores, D::Minus1)?.gather(&batch["tags"].unsqueeze(2)?, 2)?;
            let loss = (right.squeeze(2)? * &batch["mask"])?.sum_all()?.neg()?;
            optimizer.backward_step(&loss.div(&batch["mask"].sum_all()?)?)?;
            sum += loss.to_scalar::<f32>()?;
        }
        losses.push(sum / lengths.iter().sum::<usize>() as f32);
    }

    let (first, last) = (losses[0], losses[losses.len() - 1]);
    println!("the loss for each word fell from {first:.3} to {last:.3}");
    ensure!(last < first / 10.0);
    Ok(())
}
