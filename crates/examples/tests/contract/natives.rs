//! An engine's own tensors.

use std::sync::Mutex;

use tensorfeed::dispatch::{Binding, Mode, inputs};
use tensorfeed::openvino::OpenVino;
use tensorfeed::openvino::openvino::{self, ElementType, Shape};
use tensorfeed::ort::{Ort, ort};
use tensorfeed::rten::rten;
use tensorfeed::tensor::DType::{F32, I32};
use tensorfeed::tensor::Opaque;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

use crate::models::*;

/// One row, as the engine's own tensor.
fn native(kind: EngineKind, values: &[f32]) -> Opaque {
    let (shape, values) = ([1, values.len()], values.to_vec());
    match kind {
        EngineKind::Rten => Opaque::new(rten::Value::from_shape(shape, values).unwrap()),
        EngineKind::Ort => {
            Ort::environment().unwrap();
            Opaque::new(ort::value::Tensor::from_array((shape, values)).unwrap().into_dyn())
        }
        EngineKind::Openvino => {
            OpenVino::core().unwrap();
            let shape = Shape::new(&shape.map(|size| size as i64)).unwrap();
            let mut tensor = openvino::Tensor::new(ElementType::F32, &shape).unwrap();
            tensor.get_data_mut().unwrap().copy_from_slice(&values);
            Opaque::new(Mutex::new(tensor))
        }
    }
}

fn an_engines_own_tensor_passes_through_in_every_mode(kind: EngineKind) {
    let (mut request, own) = (request(&arithmetic(), kind), native(kind, &[1.0, 2.0]));
    for mode in [Mode::Share, Mode::Copy, Mode::NeverCopy] {
        request.set_mode(mode);
        let plain = inputs![floats(&[1, 2], &[7.0; 2]), floats(&[1, 2], &[1.0; 2])];
        assert_eq!(first(&mut request, &plain), floats(&[1, 2], &[8.0, 8.0]));
        assert_eq!(first(&mut request, &inputs![&own, &own]), floats(&[1, 2], &[2.0, 4.0]));
        assert_eq!(request.report().get("a"), Some(Binding::Native));
    }
}

fn an_engines_own_tensor_is_checked(kind: EngineKind) {
    let own = native(kind, &[1.0, 2.0]);
    let error = message(request(&arithmetic(), kind).run(&inputs![&own, &[[1]]]));
    assert_eq!(error, "input `b`: axis 1 has size 1, but `width` is already 2");
    let error = message(request(&unary("Neg", I32, "_ _"), kind).run(&inputs![&own]));
    assert_eq!(error, "input `x`: expected i32, found f32");
    let mut finite = request(&unary("Neg", F32, "_ _"), kind).finite("x").unwrap();
    assert_contains(&message(finite.run(&inputs![&own])), "cannot read an engine's own tensor");
}

fn another_engines_tensor_is_refused(kind: EngineKind) {
    let mut request = request(&unary("Neg", F32, "_ _"), kind);
    for other in EngineKind::ALL.into_iter().filter(|&other| other != kind) {
        let foreign = native(other, &[1.0]);
        assert_contains(&message(request.run(&inputs![&foreign])), foreign.type_name());
    }
}

fn an_output_outlives_the_engines_own_tensor_that_it_is(kind: EngineKind) {
    let mut request = request(&Model::new().input("x", F32, "1 n").output("x", F32, "1 n"), kind);
    let outputs = request.run(&inputs![native(kind, &[1.0; 50])]).unwrap();
    let output = outputs.get("x").unwrap();
    assert!(!output.is_borrowed());
    assert_eq!(output, &floats(&[1, 50], &[1.0; 50]));
}

on_every_engine!(
    an_engines_own_tensor_passes_through_in_every_mode,
    an_engines_own_tensor_is_checked,
    another_engines_tensor_is_refused,
    an_output_outlives_the_engines_own_tensor_that_it_is,
);
