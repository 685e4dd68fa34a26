//! An error names the caller's sample, and costs no other.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tensorfeed::feed::{Derived, FeedCause, Feeder, Output, ReadError, Rule, Sample};
use tensorfeed::tensor::DType::{F32, I64};
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

use crate::models::masked;
use crate::{Builder, SUMS, feeders, ragged, read, refusal};

fn sum(output: &Output<'_>) -> Result<f32, ReadError> {
    Ok(output.view::<f32>("sum")?[0])
}

fn tightened(builder: Builder) -> Builder {
    builder.tokens("input_ids", 0).within("input_ids", 0, 9).shape("input_ids", "rows time:..=3")
}

#[test]
fn the_caller_stops_or_goes_on() {
    let samples = [vec![1.0], vec![2.0, 40.0], vec![3.0, 4.0], vec![1.0; 4], vec![0.5]];
    let expected = [
        Ok(1.0),
        Err("sample 1: input `input_ids`: expected values from 0 to 9, found 40 at index [0, 1]"),
        Ok(7.0),
        Err("sample 3: "),
        Err("sample 4: field `input_ids`: 0.5 at index [0] does not fit i"),
    ];
    for mut feeder in feeders(&masked("batch seq"), |it| tightened(it).window(2)) {
        let streamed = Vec::from_iter(feeder.stream(&samples, sum));
        for outcomes in [streamed, feeder.map_each(&samples, sum)] {
            assert_eq!(outcomes.len(), expected.len());
            for (outcome, expected) in outcomes.into_iter().zip(expected) {
                match (outcome, expected) {
                    (Err(error), Err(start)) => {
                        assert!(error.to_string().starts_with(start), "{error}")
                    }
                    (outcome, expected) => assert_eq!(outcome.ok(), expected.ok()),
                }
            }
        }
        assert_eq!(feeder.progress().samples, 5);
        assert_eq!(feeder.map(&samples[..3], sum).unwrap_err().sample, 1);
    }
}

#[test]
fn a_failure_inside_the_engine_is_traced_to_its_sample() {
    let model = Model::new()
        .input("ids", I64, "batch seq")
        .constant("shape", &[0i64, 2])
        .node("Reshape", ["ids", "shape"], ["pairs"])
        .node("Cast", ["pairs"], ["out"])
        .attribute("to", 1)
        .output("out", F32, "batch 2");
    for mut feeder in feeders(&model, |it| it.rule("ids", Rule::pad())) {
        let outcomes =
            feeder.map_each(&[vec![1, 2], vec![1, 2, 3]], |out| Ok(out.get("out")?.len()));
        assert_eq!(outcomes[0].as_ref().unwrap(), &2);
        let message = outcomes[1].as_ref().unwrap_err().to_string();
        assert!(message.starts_with("sample 1: the engine failed"), "{message}");
    }
}

#[test]
fn no_field_is_dropped_silently() {
    let ids = || Sample::new().with("input_ids", &[1]);
    let lists = vec![vec![1], vec![]];
    for mut feeder in feeders(&masked("batch seq"), tightened) {
        for (sample, cause) in [
            (ids().with("label", 1), "field `label` is none of the inputs"),
            (ids().with("input_ids", &[2]), "field `input_ids` is given twice"),
            (ids().with("attention_mask", &lists), "field `attention_mask`: the items are ragged"),
            (ids().with("attention_mask", &[1, 1]), "expected length 1, as `input_ids` has"),
        ] {
            let message = refusal(&mut feeder, &[ids(), sample], "sum");
            assert!(message.starts_with("sample 1: ") && message.contains(cause), "{message}");
        }
    }
}

#[test]
fn a_function_that_fails_or_panics_leaves_the_feeder_usable() {
    for mut feeder in feeders(&masked("batch seq"), |it| it.tokens("input_ids", 99)) {
        let picky = |out: &Output| if out.sample() == 2 { Err("no".into()) } else { Ok(()) };
        let error = feeder.map(&ragged(), picky).unwrap_err();
        assert!(matches!(error.cause, FeedCause::Read(_)) && error.to_string() == "sample 2: no");
        let panicked = catch_unwind(AssertUnwindSafe(|| feeder.map::<()>(&ragged(), |_| panic!())));
        assert!(panicked.is_err());
        assert_eq!(read(&mut feeder, &ragged(), "sum").unwrap(), SUMS);
    }
}

#[test]
fn settings_that_do_not_fit_the_model_are_refused_when_it_is_built() {
    type Setting = fn(Builder) -> Builder;
    let cases: [(Setting, &str); 9] = [
        (|it| it.tokens("ids", 0), "input `ids`: there is no such name"),
        (|it| it.tokens("input_ids", 0.5), "0.5 does not fit"),
        (|it| it.tokens("input_ids", -1).within("input_ids", 0, 9), "found -1"),
        (|it| it.outputs(["logits"]), "output `logits`: there is no such name"),
        (|it| it.lengths_from("each", 1, "n"), "output `n`: there is no such name"),
        (|it| it.shape("input_ids", "a b c"), "cannot be narrowed"),
        (|it| it.budget(0), "`budget` must be at least 1"),
        (|it| it.shape("input_ids", "2 _").shape("attention_mask", "3 _"), "at least 3 rows"),
        (
            |it| {
                it.constant("attention_mask", 1)
                    .derive("attention_mask", Derived::mask("input_ids"))
            },
            "`attention_mask` is set up twice",
        ),
    ];
    for (setting, cause) in cases {
        let engine = masked("batch seq").load(EngineKind::Rten).unwrap();
        let message = setting(Feeder::builder(engine)).build().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
