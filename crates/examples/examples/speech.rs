//! WAV files of different lengths through a model that shortens the time axis.
//!
//! `cargo run -p tensorfeed-examples --example speech`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use tensorfeed::prelude::*;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

/// Samples in a frame: 20 ms at 16 kHz.
const HOP: usize = 320;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut waves = Vec::new();
    for samples in [16_000, 15_100, 40_000, 14_555] {
        let file = WavReader::open(record_tone(folder.path(), samples)?)?;
        waves.push(file.into_samples().collect::<Result<Vec<i16>, _>>()?);
    }

    // The model takes `f32`, so the cast is part of the padding.
    let mut feeder = Feeder::builder(loudness().load(EngineKind::Rten)?)
        .rule("wave", Rule::pad())
        .derive("lengths", Derived::lengths("wave"))
        .lengths_by("frames", -1, "wave", |samples| samples / HOP)
        .build()?;
    let frames = feeder.map(&waves, |out| Ok(out.get("frames")?.into_vec::<f32>()?))?;

    ensure!(feeder.progress().padded_share() > 0.0, "the short files share a padded batch");
    for (wave, frames) in waves.iter().zip(&frames) {
        println!("{} samples give {} frames", wave.len(), frames.len());
        let mean = |part: &[i16]| {
            part.iter().map(|&sample| f64::from(sample).abs()).sum::<f64>() / part.len() as f64
        };
        ensure!(frames.len() == wave.len() / HOP);
        for (&found, frame) in frames.iter().zip(wave.chunks(HOP)) {
            ensure!((f64::from(found) - mean(frame) / mean(wave)).abs() < 1e-3);
        }
    }
    Ok(())
}

/// Each frame's loudness over that of the whole recording, which needs its true length.
fn loudness() -> Model {
    Model::new()
        .input("wave", DType::F32, "batch samples")
        .input("lengths", DType::F32, "batch")
        .constant("second", &[1i64])
        .node("Abs", ["wave"], ["level"])
        .node("ReduceSum", ["level", "second"], ["total"])
        .node("Unsqueeze", ["lengths", "second"], ["count"])
        .node("Div", ["total", "count"], ["mean"])
        .node("Div", ["level", "mean"], ["relative"])
        .node("Unsqueeze", ["relative", "second"], ["channel"])
        .node("AveragePool", ["channel"], ["frames"])
        .attribute("kernel_shape", [HOP as i64])
        .attribute("strides", [HOP as i64])
        .output("frames", DType::F32, "batch 1 time")
}

/// Writes a tone that swells, as a stand-in for your own files.
fn record_tone(folder: &Path, samples: usize) -> Result<PathBuf> {
    let path = folder.join(format!("{samples}.wav"));
    let (sample_rate, sample_format) = (16_000, SampleFormat::Int);
    let spec = WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format };
    let mut file = WavWriter::create(&path, spec)?;
    for time in (0..samples).map(|time| time as f32) {
        file.write_sample((0.5 * time * (0.17 * time).sin()) as i16)?;
    }
    file.finalize()?;
    Ok(path)
}
