//! Pads utterances into one batch, and gets each one's frames back from a model's output.

use tensorfeed_collate::ndarray::Array3;
use tensorfeed_collate::{CollateError, Collator, DType, Derived, Rule, Side, impl_sample, unpad};

struct Utterance {
    id: &'static str,
    wave: Vec<i16>,
    speaker: u32,
}
impl_sample!(Utterance { id, wave, speaker });

fn main() -> Result<(), CollateError> {
    let utterances = [
        Utterance { id: "yes", wave: vec![8192, -16384, 4096, 0, 2048, 1024], speaker: 7 },
        Utterance { id: "no", wave: vec![-8192, 16384], speaker: 3 },
    ];
    let mut collator = Collator::new()
        .rule("wave", Rule::pad().dtype(DType::F32).scale(0, &[1.0 / 32768.0], &[0.0]))
        .derive("wave_lens", Derived::relative_lengths("wave"));

    let batch = collator.collate(&utterances)?;
    for (key, tensor) in batch.tensors() {
        println!("{key}: {tensor}");
    }

    // In place of a model that gives four features for every two steps.
    let wave = batch.padded("wave")?;
    let features = Array3::<f32>::zeros((batch.len(), wave.width() / 2, 4));
    let lengths: Vec<usize> = wave.lengths().iter().map(|length| length / 2).collect();
    for (utterance, frames) in utterances.iter().zip(unpad(&features, 1, &lengths, Side::Right)?) {
        println!("{}: frames of shape {:?}", utterance.id, frames.shape());
    }
    Ok(())
}
