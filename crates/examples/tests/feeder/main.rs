//! The feeder's defaults on every real engine: results equal those of one sample at a time, or
//! there is an error.

mod batches;
mod errors;
mod models;
mod outputs;
mod padding;

use tensorfeed::dispatch::Engine;
use tensorfeed::feed::{AsSample, FeedError, Feeder, FeederBuilder};
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

type Fed = Feeder<Box<dyn Engine>>;
type Builder = FeederBuilder<Box<dyn Engine>>;

/// A feeder for the model on each engine.
fn feeders(model: &Model, configure: impl Fn(Builder) -> Builder) -> impl Iterator<Item = Fed> {
    EngineKind::ALL.into_iter().map(move |kind| {
        // Shown if the test fails.
        println!("on {kind}");
        configure(Feeder::builder(model.load(kind).unwrap())).build().unwrap()
    })
}

/// Each sample's output, flat.
fn read(
    feeder: &mut Fed,
    samples: &[impl AsSample],
    name: &str,
) -> Result<Vec<Vec<f32>>, FeedError> {
    feeder.map(samples, |out| Ok(out.view::<f32>(name)?.iter().copied().collect()))
}

fn refusal(feeder: &mut Fed, samples: &[impl AsSample], name: &str) -> String {
    read(feeder, samples, name).unwrap_err().to_string()
}

fn ragged() -> Vec<Vec<u32>> {
    vec![vec![1, 2], vec![3, 4, 5, 6], vec![7], vec![8, 9]]
}

fn as_floats(rows: &[Vec<u32>]) -> Vec<Vec<f32>> {
    rows.iter().map(|row| row.iter().map(|&id| id as f32).collect()).collect()
}

/// The sums of [`ragged`].
const SUMS: [[f32; 1]; 4] = [[3.0], [18.0], [7.0], [17.0]];
