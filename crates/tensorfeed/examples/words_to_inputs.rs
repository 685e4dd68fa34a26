//! Sentences to checked model inputs: remap, plan, collate and bind.

use tensorfeed::dispatch::Binder;
use tensorfeed::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let texts = ["the cat sat on the mat", "the dog", "a cat and a dog sat", "cats"];
    let vocab = Vocab::parse("[PAD]\n[UNK]\nthe\na\ncat\ndog\nsat\n", Format::Lines)?.default_id(1);
    let ids = texts.iter().map(|text| vocab.remap_iter(text.split(' ')));
    let ids = ids.collect::<Result<Vec<_>, _>>()?;

    let model = Signature::parse([
        ("input_ids", DType::I32, "batch seq:..=512"),
        ("attention_mask", DType::U8, "batch seq"),
    ])?;
    let mut collator =
        Collator::new().derive("attention_mask", Derived::mask("input_ids")).signature(&model);
    let mut binder = Binder::new(model);

    let plan = Planner::budget(12).plan(&Vec::from_iter(ids.iter().map(Vec::len)))?;
    for indices in plan.iter() {
        let samples = Vec::from_iter(indices.iter().map(|&index| [("input_ids", &ids[index])]));
        let batch = collator.collate(&samples)?;
        println!("sentences {indices:?}\n{}", batch.tensor("input_ids")?);
        println!("{}", binder.bind(&Inputs::named(batch))?.report());
    }
    Ok(())
}
