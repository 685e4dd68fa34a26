//! An engine that does next to nothing, so that what is measured is the Feeder itself.

use anyhow::Result;
use tensorfeed::{
    dispatch::{Bound, DType, Engine, EngineError, Signature, Tensor},
    feed::{Feeder, Output, ReadError},
};

/// Takes ids and a mask, and gives each row's first id.
pub(crate) struct FirstIds {
    inputs: Signature,
    outputs: Signature,
}

impl FirstIds {
    pub(crate) fn feeder() -> Result<Feeder<Self>> {
        let inputs = ["input_ids", "attention_mask"].map(|name| (name, DType::I64, "batch seq"));
        let outputs = Signature::parse([("first", DType::I64, "batch")])?;
        let engine = Self { inputs: Signature::parse(inputs)?, outputs };
        Ok(Feeder::builder(engine).tokens("input_ids", 0).build()?)
    }

    pub(crate) fn compute(ids: &[i64], width: usize) -> Vec<i64> {
        ids.iter().step_by(width).copied().collect()
    }

    /// One sample's result.
    pub(crate) fn read(output: &Output) -> Result<i64, ReadError> {
        Ok(output.get("first")?.as_slice::<i64>()?[0])
    }
}

impl Engine for FirstIds {
    fn inputs(&self) -> &Signature {
        &self.inputs
    }

    fn outputs(&self) -> &Signature {
        &self.outputs
    }

    fn run(&mut self, inputs: &Bound, _: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        let ids = inputs.tensor("input_ids").ok_or("there are no ids")?;
        Ok(vec![Self::compute(ids.as_slice()?, ids.shape()[1]).into()])
    }
}
