//! The caller's memory is only read, and only during the call. A memory checker sees the most here.

use tensorfeed::dispatch::{Mode, inputs};
use tensorfeed::ndarray::arr0;
use tensorfeed::tensor::DType::{F32, U8};
use tensorfeed::tensor::Tensor;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

use crate::models::*;

type Effect = fn(f32) -> f32;

/// Models of `x` whose output an engine may compute in place, or not compute at all, each with
/// what it does to a value.
fn tempting(shape: &str) -> [(Model, Effect); 5] {
    let x = || Model::new().input("x", F32, shape);
    let unsqueezed = x().constant("axes", &[0i64]).node("Unsqueeze", ["x", "axes"], ["row"]);
    let negated = unsqueezed.clone().node("Neg", ["row"], ["y"]);
    [
        (x().output("x", F32, shape), |x| x),
        (unary("Identity", F32, shape), |x| x),
        (unary("Neg", F32, shape), |x| -x),
        (unsqueezed.output("row", F32, "1 _"), |x| x),
        (negated.output("y", F32, "1 _"), |x| -x),
    ]
}

fn a_copied_call_after_a_shared_one_leaves_the_shared_array_alone(kind: EngineKind) {
    for (model, apply) in ["3", "n"].into_iter().flat_map(tempting) {
        let mut request = request(&model, kind);
        let arrays = [[1f32, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0], [0.5; 3]];
        let given = Vec::from(arrays);
        for (array, mode) in given.iter().zip(MODES.into_iter().cycle()) {
            request.set_mode(mode);
            let output = first(&mut request, &inputs![array]);
            assert_eq!(output.to_vec::<f32>().unwrap(), array.map(apply));
            assert_eq!(given, arrays);
        }
    }
}

fn outputs_and_later_calls_outlive_the_inputs(kind: EngineKind) {
    for (model, apply) in tempting("n") {
        let mut request = request(&model, kind);
        for (len, mode) in
            [(64, Mode::Share), (8, Mode::Copy), (100, Mode::Share), (9, Mode::Share)]
        {
            request.set_mode(mode);
            let mut given = vec![len as f32; len];
            let outputs = request.run(&inputs![&given]).unwrap();
            given.fill(0.0);
            drop(given);
            let output = outputs.tensors().next().unwrap();
            assert_eq!(output.as_slice::<f32>().unwrap(), vec![apply(len as f32); len]);
        }
    }
}

fn a_scatter_does_not_write_to_its_input(kind: EngineKind) {
    let model = Model::new()
        .input("x", F32, "n")
        .constant("places", &[[1i64]])
        .constant("updates", &[9f32])
        .node("ScatterND", ["x", "places", "updates"], ["y"])
        .output("y", F32, "n");
    let (mut request, given) = (request(&model, kind), vec![1f32, 2.0, 3.0]);
    for _ in 0..2 {
        assert_eq!(first(&mut request, &inputs![&given]), floats(&[3], &[1.0, 9.0, 3.0]));
        assert_eq!(given, [1.0, 2.0, 3.0]);
    }
}

fn a_shared_input_needs_only_its_own_alignment(kind: EngineKind) {
    let widen = Model::new().input("x", U8, "n").node("Cast", ["x"], ["y"]).attribute("to", F32);
    let mut widen = request(&widen.output("y", F32, "n"), kind).mode(Mode::NeverCopy);
    let mut negate = request(&unary("Neg", F32, "n"), kind).mode(Mode::NeverCopy);
    let bytes = Vec::from_iter(0..70u8);
    let numbers = Vec::from_iter(bytes.iter().map(|&byte| f32::from(byte)));
    for start in 0..17 {
        let tail = &numbers[start..];
        assert_eq!(first(&mut widen, &inputs![&bytes[start..]]), Tensor::from(tail));
        let negated = Vec::from_iter(tail.iter().map(|number| -number));
        assert_eq!(first(&mut negate, &inputs![tail]), Tensor::from(negated));
    }
}

fn an_output_is_moved_or_borrowed(kind: EngineKind) {
    let mut request = request(&unary("Neg", F32, "n"), kind);
    let outputs = request.run(&inputs![&[1f32, 2.0]]).unwrap();
    // rten's outputs are a `Vec` each, which the tensor takes over.
    assert_eq!(outputs.get("y").unwrap().is_borrowed(), kind != EngineKind::Rten);
}

fn an_input_too_large_to_copy_is_an_error(kind: EngineKind) {
    // Under valgrind a failed `new` aborts, but valgrind does not follow a child process.
    in_a_fresh_process(|| {
        let (one, mut request) = (arr0(1u8), request(&unary("Neg", F32, "n"), kind));
        for mode in MODES {
            request.set_mode(mode);
            for len in [1 << 58, 1 << 62] {
                assert!(request.run(&inputs![one.broadcast(len).unwrap()]).is_err());
                assert_eq!(first(&mut request, &inputs![&[1, 2]]), floats(&[2], &[-1.0, -2.0]));
            }
        }
    });
}

on_every_engine!(
    a_copied_call_after_a_shared_one_leaves_the_shared_array_alone,
    outputs_and_later_calls_outlive_the_inputs,
    a_scatter_does_not_write_to_its_input,
    a_shared_input_needs_only_its_own_alignment,
    an_output_is_moved_or_borrowed,
    an_input_too_large_to_copy_is_an_error,
);
