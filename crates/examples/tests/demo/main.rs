//! The demo and its model, on every engine.

mod command;

use anyhow::Result;
use tensorfeed::dispatch::{Request, inputs};
use tensorfeed::feed::Feeder;
use tensorfeed::ndarray::{Axis, aview1};
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::minilm::{self, MiniLm, PAD_ID, SAMPLE_TEXT};

fn assert_close(ours: &[Vec<f32>], theirs: &[Vec<f32>]) {
    assert_eq!(ours.len(), theirs.len());
    for (line, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        assert_eq!((ours.len(), theirs.len()), (384, 384));
        let is_close = ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= 1e-5);
        assert!(is_close, "line {} differs", line + 1);
    }
}

/// With no feeder, so that a fault of its own cannot hide on both sides.
fn embed_alone(files: &MiniLm, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
    let mut request = Request::new(EngineKind::Rten.load(&files.model)?);
    let mut embed = |ids: &Vec<u32>| {
        let (ids, ones, zeros) = ([ids], [vec![1; ids.len()]], [vec![0; ids.len()]]);
        let inputs =
            inputs! { "input_ids" => &ids, "attention_mask" => &ones, "token_type_ids" => &zeros };
        let outputs = request.run(&inputs)?;
        let sum = outputs.view::<f32>("last_hidden_state")?.sum_axis(Axis(1));
        let sum = Vec::from_iter(sum);
        let norm = aview1(&sum).dot(&aview1(&sum)).sqrt();
        Ok(sum.iter().map(|value| value / norm).collect())
    };
    texts.iter().map(&mut embed).collect()
}

#[test]
fn on_every_engine_each_text_gets_the_embedding_that_it_has_alone() -> Result<()> {
    let files = MiniLm::fetch()?;
    let ids = files.tokenize(&Vec::from_iter(SAMPLE_TEXT.lines()))?.ids;
    let alone = embed_alone(&files, &ids)?;
    for kind in EngineKind::ALL {
        let engine = kind.load(&files.model)?;
        let mut feeder = Feeder::builder(engine).tokens("input_ids", PAD_ID).build()?;
        assert_close(&feeder.map(&ids, minilm::embedding)?, &alone);
        let progress = feeder.progress();
        assert!(progress.retried == 0 && progress.batches < ids.len() / 4, "{kind}: {progress:?}");
        assert!(progress.padded_cells > 0 && progress.padded_share() < 0.05, "{progress:?}");
    }
    Ok(())
}
