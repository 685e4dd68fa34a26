//! Which samples share a batch, and what else goes into one.

use std::cell::Cell;
use std::sync::mpsc;

use tensorfeed::feed::{Feeder, Rule, impl_sample};
use tensorfeed::ort::Ort;
use tensorfeed::tensor::DType::F32;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

use crate::models::{masked, unmasked};
use crate::{SUMS, as_floats, feeders, ragged, read};

#[test]
fn a_fixed_batch_size_is_met_with_filler() {
    for (rows, batches) in [(1, 4), (3, 2), (8, 1)] {
        let model = masked(&format!("{rows} seq"));
        for mut feeder in feeders(&model, |it| it.tokens("input_ids", 99).budget(2)) {
            assert_eq!(read(&mut feeder, &ragged(), "sum").unwrap(), SUMS);
            assert_eq!(read(&mut feeder, &ragged(), "each").unwrap(), as_floats(&ragged()));
            assert_eq!((feeder.progress().batches, feeder.progress().retried), (batches, 0));
        }
    }
}

#[test]
fn the_budget_counts_tokens_singly_and_other_values_in_frames() {
    for mut feeder in feeders(&unmasked("batch seq"), |it| it) {
        read(&mut feeder, &vec![[1; 128]; 8], "sum").unwrap();
        assert_eq!(feeder.progress().batches, 2);
    }
    let model = Model::new().input("wave", F32, "batch time").node("Relu", ["wave"], ["out"]);
    for mut feeder in feeders(&model.output("out", F32, "batch time"), |it| it) {
        read(&mut feeder, &vec![vec![0f32; 32_000]; 8], "out").unwrap();
        assert_eq!(feeder.progress().batches, 2);
    }
}

#[test]
fn a_struct_with_scalars_constants_and_fields_of_its_own() {
    struct Clip {
        name: &'static str,
        wave: Vec<f32>,
        gain: u8,
    }
    impl_sample!(Clip { name, wave, gain });

    let model = Model::new()
        .input("wave", F32, "batch time")
        .input("gain", F32, "batch 1")
        .input("offset", F32, "batch 1")
        .input("power", F32, "1")
        .node("Mul", ["wave", "gain"], ["scaled"])
        .node("Add", ["scaled", "offset"], ["shifted"])
        .node("Mul", ["shifted", "power"], ["out"])
        .output("out", F32, "batch time");
    let clips = [
        Clip { name: "a", wave: vec![1.0], gain: 2 },
        Clip { name: "b", wave: vec![1.0, 2.0], gain: 3 },
    ];
    for mut feeder in feeders(&model, |it| {
        it.rule("wave", Rule::pad()).constant("offset", 0.5).constant("power", 2).ignore("name")
    }) {
        assert_eq!(read(&mut feeder, &clips, "out").unwrap(), [vec![5.0], vec![7.0, 13.0]]);
        assert_eq!((feeder.progress().batches, feeder.progress().retried), (1, 0));
    }
}

#[test]
fn a_time_major_model_needs_a_rule_that_says_so() {
    let model = Model::new().input("x", F32, "time batch").node("Relu", ["x"], ["y"]);
    let model = model.output("y", F32, "time batch");
    for kind in EngineKind::ALL {
        let error = Feeder::builder(model.load(kind).unwrap()).build().unwrap_err();
        assert!(error.to_string().contains("time_major"), "{error}");
    }
    for mut feeder in feeders(&model, |it| it.rule("x", Rule::pad().time_major())) {
        assert_eq!(read(&mut feeder, &ragged(), "y").unwrap(), as_floats(&ragged()));
        assert_eq!(feeder.progress().batches, 1);
    }
}

#[test]
fn an_endless_stream_is_read_one_window_at_a_time_and_comes_back_in_order() {
    for mut feeder in feeders(&masked("batch seq"), |it| it.tokens("input_ids", 99).window(10)) {
        let taken = Cell::new(0);
        let endless = (0..).map(|n| vec![n; 1 + n % 7]).inspect(|_| taken.set(taken.get() + 1));
        let sums = feeder.stream(endless, |out| Ok((out.sample(), out.view::<f32>("sum")?[0])));
        for (n, sum) in sums.take(25).enumerate() {
            assert_eq!(sum.unwrap(), (n, (n * (1 + n % 7)) as f32));
        }
        assert_eq!((taken.get(), feeder.progress().samples), (30, 30));
    }
}

#[test]
fn replicas_share_the_batches_and_the_checks() {
    let model = masked("batch seq");
    let samples = Vec::from_iter((0..500).map(|n| vec![n; 1 + n % 7]));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.onnx");
    model.save(&path).unwrap();
    let load = || Ort::load(&path).unwrap();
    let builder = Feeder::builder(load()).replica(load()).replica(load()).budget(32);
    let mut feeder = builder.tokens("input_ids", 0).within("input_ids", 0, 489).build().unwrap();

    let sums = feeder.map_each(&samples, |out| Ok(out.view::<f32>("sum")?[0]));
    assert_eq!((sums.len(), feeder.progress().samples), (500, 500));
    for (n, sum) in sums.into_iter().enumerate() {
        let expected = if n < 490 { Ok((n * (1 + n % 7)) as f32) } else { Err(n) };
        assert_eq!(sum.map_err(|error| error.sample), expected);
    }
    assert!(feeder.map(&samples, |_| Ok(())).unwrap_err().sample >= 490);

    let other = Feeder::builder(unmasked("batch seq").load(EngineKind::Ort).unwrap());
    assert!(other.replica(load()).build().unwrap_err().to_string().contains("a replica must"));
}

#[test]
fn progress_is_reported_after_each_batch() {
    let (sender, seen) = mpsc::channel();
    for mut feeder in feeders(&masked("batch seq"), |it| {
        let sender = sender.clone();
        it.tokens("input_ids", 0)
            .max_rows(2)
            .on_progress(move |it| sender.send(it.samples).unwrap())
    }) {
        read(&mut feeder, &ragged(), "sum").unwrap();
        assert_eq!(Vec::from_iter(seen.try_iter()), [2, 4]);
    }
}
