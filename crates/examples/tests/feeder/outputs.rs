//! Padding never reaches a result unnoticed.

use tensorfeed::tensor::DType::F32;

use crate::models::{giving, halving, masked, taking, unmasked};
use crate::{Builder, SUMS, as_floats, feeders, ragged, read, refusal};

fn tokens(builder: Builder) -> Builder {
    builder.tokens("input_ids", 99)
}

fn halves() -> [Vec<f32>; 4] {
    [vec![1.0], vec![3.0, 5.0], vec![7.0], vec![8.0]]
}

#[test]
fn a_shortened_axis_is_an_error_until_its_lengths_are_given() {
    for axis in ["half", "_"] {
        let model = halving("batch seq", &format!("batch {axis}"));
        for mut feeder in feeders(&model, tokens) {
            let message = refusal(&mut feeder, &ragged(), "halved");
            assert!(
                message.contains("axis 1 of output `halved`") && message.contains("lengths_by")
            );
            assert_eq!(read(&mut feeder, &ragged(), "sum").unwrap(), SUMS);
        }
        let by_input = |it| tokens(it).lengths_by("halved", 1, "input_ids", |n| n.div_ceil(2));
        let by_output =
            |it| tokens(it).outputs(["halved"]).lengths_from("halved", -1, "halved_lengths");
        for mut feeder in feeders(&model, by_input).chain(feeders(&model, by_output)) {
            assert_eq!(read(&mut feeder, &ragged(), "halved").unwrap(), halves());
            assert_eq!(feeder.progress().batches, 1);
        }
    }
}

#[test]
fn a_shortened_axis_under_the_inputs_name_is_not_believed() {
    for mut feeder in feeders(&halving("batch seq", "batch seq"), tokens) {
        assert!(refusal(&mut feeder, &ragged(), "halved").contains("may hold padding"));
    }
}

#[test]
fn a_length_beyond_the_axis_is_an_error() {
    let model = halving("batch seq", "batch half");
    for mut feeder in feeders(&model, |it| tokens(it).lengths_by("halved", 1, "input_ids", |n| n)) {
        assert_eq!(
            refusal(&mut feeder, &ragged(), "halved"),
            "sample 1: expected a length of at most 2 for axis 1 of output `halved`, found 4"
        );
    }
}

#[test]
fn an_unnamed_time_axis_is_an_error_until_it_is_named() {
    let model = masked("_ _");
    for mut feeder in feeders(&model, tokens) {
        assert!(refusal(&mut feeder, &ragged()[..3], "each").contains("may hold padding"));
        assert_eq!(read(&mut feeder, &ragged()[..3], "sum").unwrap(), SUMS[..3]);
        // Either axis of a square batch could be the batch axis, so its samples run alone.
        assert_eq!(read(&mut feeder, &ragged(), "each").unwrap(), as_floats(&ragged()));
    }
    let named = |it| tokens(it).shape("input_ids", "rows time").shape("each", "rows time");
    for mut feeder in feeders(&model, named) {
        assert_eq!(read(&mut feeder, &ragged(), "each").unwrap(), as_floats(&ragged()));
    }
}

#[test]
fn a_width_that_the_model_fixes_makes_fixed_output_axes_suspect() {
    let model = halving("batch 6", "batch 3");
    for mut feeder in feeders(&model, tokens) {
        for output in ["each", "halved"] {
            assert!(refusal(&mut feeder, &ragged(), output).contains("may hold padding"));
        }
    }
    let stated = |it| {
        tokens(it)
            .shape("input_ids", "batch seq")
            .shape("each", "batch seq")
            .shape("sum", "batch 1")
    };
    for mut feeder in feeders(&model, stated) {
        assert_eq!(read(&mut feeder, &ragged(), "each").unwrap(), as_floats(&ragged()));
        assert_eq!(read(&mut feeder, &ragged(), "sum").unwrap(), SUMS);
    }
}

#[test]
fn an_output_over_the_whole_batch_is_read_only_one_sample_at_a_time() {
    let model = unmasked("batch seq")
        .node("ReduceSum", ["input_ids.f"], ["total"])
        .attribute("keepdims", 0)
        .output("total", F32, "");
    for mut feeder in feeders(&model, |it| it) {
        assert!(refusal(&mut feeder, &ragged(), "total").contains("max_rows(1)"));
    }
    for mut feeder in feeders(&model, |it| it.max_rows(1)) {
        assert_eq!(read(&mut feeder, &ragged(), "total").unwrap(), SUMS);
    }
}

#[test]
fn a_batch_axis_elsewhere_is_found_by_name_and_never_guessed() {
    let transposed = |input: &str, output: &str| {
        giving(taking(&["input_ids"], input), "input_ids.f", input, "_ 1")
            .node("Transpose", ["input_ids.f"], ["transposed"])
            .output("transposed", F32, output)
    };
    let square = [vec![1, 2], vec![3, 4]];
    for mut feeder in feeders(&transposed("batch seq", "seq batch"), |it| it) {
        assert_eq!(read(&mut feeder, &square, "transposed").unwrap(), as_floats(&square));
    }
    for mut feeder in feeders(&transposed("_ _", "_ _"), |it| it) {
        assert!(refusal(&mut feeder, &square, "transposed").contains("no axis that is known"));
        assert_eq!(read(&mut feeder, &square, "each").unwrap(), as_floats(&square));
    }
}

#[test]
fn run_keeps_every_output_of_every_sample() {
    for mut feeder in feeders(&masked("batch seq"), tokens) {
        let outputs = feeder.run(&ragged()).unwrap();
        assert_eq!(outputs[2].get("each").unwrap().as_slice::<f32>().unwrap(), [7.0]);
        assert_eq!(outputs[1].get("sum").unwrap().as_slice::<f32>().unwrap(), [18.0]);
    }
}
