//! Ragged token ids through a model written in Rust, which gives each token's share of its text.

use tensorfeed_feed::Feeder;
use tensorfeed_feed::dispatch::{Bound, DType, Engine, EngineError, Signature, Tensor};
use tensorfeed_feed::ndarray::Axis;

struct Shares([Signature; 2]);

impl Engine for Shares {
    fn inputs(&self) -> &Signature {
        &self.0[0]
    }

    fn outputs(&self) -> &Signature {
        &self.0[1]
    }

    fn run(&mut self, inputs: &Bound, _: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        let [ids, mask] = ["input_ids", "attention_mask"].map(|name| inputs.tensor(name));
        let (ids, mask) = ids.zip(mask).ok_or("an input is missing")?;
        let real = &ids.view::<f32>()? * &mask.view::<f32>()?;
        Ok(vec![(&real / real.sum_axis(Axis(1)).insert_axis(Axis(1))).into()])
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let port = |name| (name, DType::F32, "batch seq");
    let inputs = Signature::parse(["input_ids", "attention_mask"].map(port))?;
    let engine = Shares([inputs, Signature::parse([port("shares")])?]);

    let mut feeder = Feeder::builder(engine).tokens("input_ids", 0).build()?;
    for outputs in feeder.run(&[vec![1u32, 3], vec![2, 2, 4], vec![7]])? {
        println!("{}", outputs.get("shares")?);
    }
    println!("{:.0}% of the cells were padding", 100.0 * feeder.progress().padded_share());
    Ok(())
}
