//! Tiny models whose results change if padding reaches them.

use tensorfeed::tensor::DType::{F32, I64};
use tensorfeed_examples::onnx::Model;

/// Takes `inputs` as integers of `shape`, and has each as floats under its name with `.f`.
pub(crate) fn taking(inputs: &[&str], shape: &str) -> Model {
    inputs.iter().fold(Model::new().constant("time", &[1i64]), |model, &name| {
        let floats = format!("{name}.f");
        model.input(name, I64, shape).node("Cast", [name], [&floats[..]]).attribute("to", 1)
    })
}

/// Gives `values` as `each`, and their sum over time as `sum`.
pub(crate) fn giving(model: Model, values: &str, each: &str, sum: &str) -> Model {
    model
        .node("Relu", [values], ["each"])
        .node("ReduceSum", [values, "time"], ["sum"])
        .output("each", F32, each)
        .output("sum", F32, sum)
}

fn with_sums(model: Model, values: &str, shape: &str) -> Model {
    let batch = shape.split(' ').next().unwrap();
    giving(model, values, shape, &format!("{batch} 1"))
}

/// Sums the ids, padding and all.
pub(crate) fn unmasked(shape: &str) -> Model {
    with_sums(taking(&["input_ids"], shape), "input_ids.f", shape)
}

/// Sums the ids under the mask.
pub(crate) fn masked(shape: &str) -> Model {
    let model = taking(&["input_ids", "attention_mask"], shape);
    with_sums(model.node("Mul", ["input_ids.f", "attention_mask.f"], ["real"]), "real", shape)
}

/// Sums the ids and another input under the mask.
pub(crate) fn masked_plus(input: &str) -> Model {
    let model = taking(&["input_ids", "attention_mask", input], "batch seq")
        .node("Add", ["input_ids.f", &format!("{input}.f")], ["both"])
        .node("Mul", ["both", "attention_mask.f"], ["real"]);
    with_sums(model, "real", "batch seq")
}

/// Also gives every other id as `halved`, and how many those are as `halved_lengths`.
pub(crate) fn halving(shape: &str, halved: &str) -> Model {
    masked(shape)
        .constant("start", &[0i64])
        .constant("end", &[i64::from(i32::MAX)])
        .constant("step", &[2i64])
        .node("Slice", ["real", "start", "end", "time", "step"], ["halved"])
        .node("Slice", ["attention_mask", "start", "end", "time", "step"], ["halved_mask"])
        .node("ReduceSum", ["halved_mask", "time"], ["halved_lengths"])
        .attribute("keepdims", 0)
        .output("halved", F32, halved)
        .output("halved_lengths", I64, "batch")
}
