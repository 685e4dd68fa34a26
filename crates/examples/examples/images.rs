//! `u8` images in HWC order to normalised `f32` NCHW, and through a model.
//!
//! `cargo run -p tensorfeed-examples --example images`

use anyhow::{Result, ensure};
use tensorfeed::ndarray::{Array3, Axis};
use tensorfeed::prelude::*;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

const MEAN: [f64; 3] = [0.485, 0.456, 0.406];
const STD: [f64; 3] = [0.229, 0.224, 0.225];

fn main() -> Result<()> {
    // As a decoder gives them. Image `n` is brightest in channel `n % 3`.
    let sizes = [(48, 64), (64, 48), (48, 64), (48, 64), (64, 48)];
    let images = Vec::from_iter(sizes.into_iter().enumerate().map(|(n, (height, width))| {
        Array3::from_shape_fn((height, width, 3), |(y, x, channel)| {
            (y + x) as u8 + if channel == n % 3 { 120 } else { 0 }
        })
    }));

    // Cast, scale and reorder are one pass. Nothing is padded: images of one size share a batch.
    let to_model = Rule::stack().normalize(2, 255.0, MEAN, STD).order([2, 0, 1]);
    let mut feeder =
        Feeder::builder(mean_colour().load(EngineKind::Rten)?).rule("pixels", to_model).build()?;
    let colours = feeder.map(&images, |out| Ok(out.get("colour")?.into_vec::<f32>()?))?;

    ensure!(feeder.progress().batches == 2);
    for (image, colour) in images.iter().zip(&colours) {
        println!("{:?} has the mean colour {colour:.3?}", image.shape());
        for (channel, plane) in image.axis_iter(Axis(2)).enumerate() {
            let plane =
                plane.mapv(|pixel| (f64::from(pixel) / 255.0 - MEAN[channel]) / STD[channel]);
            ensure!((f64::from(colour[channel]) - plane.sum() / plane.len() as f64).abs() < 1e-4);
        }
    }
    Ok(())
}

/// The mean of each channel.
fn mean_colour() -> Model {
    Model::new()
        .input("pixels", DType::F32, "batch 3 height width")
        .node("GlobalAveragePool", ["pixels"], ["pooled"])
        .node("Flatten", ["pooled"], ["colour"])
        .output("colour", DType::F32, "batch 3")
}
