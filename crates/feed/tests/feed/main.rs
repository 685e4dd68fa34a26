//! The feeder on models written in Rust, which can declare anything and can panic. Its defaults are
//! tested on real engines, in the examples crate.

mod axes;
mod panics;
mod reference;
mod sources;

use tensorfeed_feed::dispatch::{Bound, EngineError};
use tensorfeed_feed::ndarray::ArrayD;
use tensorfeed_feed::{AsSample, DType, Engine, FeedError, Feeder, Signature, Tensor};

type Compute = fn(Vec<ArrayD<f32>>) -> ArrayD<f32>;

/// Computes `y` from its inputs, in order.
struct Model {
    inputs: Signature,
    outputs: Signature,
    compute: Compute,
}

fn model(inputs: &[(&str, &str)], y: &str, compute: Compute) -> Model {
    let inputs = Signature::parse(inputs.iter().map(|&(name, shape)| (name, DType::F32, shape)));
    let outputs = Signature::parse([("y", DType::F32, y)]);
    Model { inputs: inputs.unwrap(), outputs: outputs.unwrap(), compute }
}

impl Engine for Model {
    fn inputs(&self) -> &Signature {
        &self.inputs
    }

    fn outputs(&self) -> &Signature {
        &self.outputs
    }

    fn run(&mut self, inputs: &Bound, _: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        let array = |name| inputs.tensor(name).unwrap().view().unwrap().to_owned();
        let arrays = self.inputs.ports().iter().map(|port| array(port.name()));
        Ok(vec![(self.compute)(arrays.collect()).into()])
    }
}

const FIRST: Compute = |inputs| inputs[0].clone();
const PRODUCT: Compute = |inputs| &inputs[0] * &inputs[1];

/// Each sample's output, flat.
fn read(feeder: &mut Feeder<Model>, samples: &[impl AsSample]) -> Result<Vec<Vec<f32>>, FeedError> {
    feeder.map(samples, |out| Ok(out.view::<f32>("y")?.iter().copied().collect()))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl std::error::Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}
