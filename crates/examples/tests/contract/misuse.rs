//! `Engine` is a safe trait, so its methods may be called in any order with anything.

use tensorfeed::dispatch::{
    Binder, Bound, Engine, EngineError, Mode, Request, Signature, Tensor, inputs,
};
use tensorfeed::tensor::DType::{F32, U8};
use tensorfeed_examples::engines::EngineKind;

use crate::models::*;

/// Says that it has filled its engine's buffers, and does so only while `honest` lasts.
struct Careless {
    engine: Box<dyn Engine>,
    honest: usize,
}

impl Engine for Careless {
    fn inputs(&self) -> &Signature {
        self.engine.inputs()
    }

    fn outputs(&self) -> &Signature {
        self.engine.outputs()
    }

    fn run(&mut self, inputs: &Bound, outputs: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        self.engine.run(inputs, outputs)
    }

    fn copy_in(&mut self, input: usize, tensor: &Tensor<'_>) -> Result<bool, EngineError> {
        let Some(left) = self.honest.checked_sub(1) else { return Ok(true) };
        self.honest = left;
        self.engine.copy_in(input, tensor)
    }
}

fn inputs_bound_to_another_signature_are_refused(kind: EngineKind) {
    let mut engine = load(&arithmetic(), kind);
    let (one, two) = (floats(&[1, 1], &[1.0]), floats(&[2, 1], &[1.0, 2.0]));
    let any = |name| (name, F32, "...");
    let cases = [
        (vec![any("a")], inputs![&one], "b"),
        (vec![any("a"), any("b"), any("c")], inputs![&one, &one, &one], "c"),
        (vec![any("b"), any("a")], inputs![&one, &one], "b"),
        (vec![any("a"), ("b", U8, "...")], inputs![&one, &one], "b"),
        (vec![any("a"), any("b")], inputs![&one, &two], "b"),
        (vec![any("a"), any("b")], inputs![1.0, &one], "a"),
    ];
    for (ports, inputs, name) in cases {
        let mut binder = Binder::new(Signature::parse(ports).unwrap());
        let error = message(engine.run(&binder.bind(&inputs).unwrap(), &[0]));
        assert_eq!(error, format!("input `{name}` was not bound for this engine"));
    }

    let optional = engine.inputs().ports().iter().map(|port| port.clone().optional());
    let mut binder = Binder::new(Signature::new(optional).unwrap());
    let (both, only_a) = (inputs![&one, &one], inputs![&one]);
    assert_eq!(engine.run(&binder.bind(&both).unwrap(), &[0]).unwrap(), [floats(&[1, 1], &[2.0])]);
    let error = message(engine.run(&binder.bind(&only_a).unwrap(), &[0]));
    assert_eq!(error, "input `b` was not bound for this engine");
}

fn outputs_that_do_not_exist_or_repeat_are_refused(kind: EngineKind) {
    let (mut engine, inputs) = (load(&arithmetic(), kind), inputs![&[[1]], &[[1]]]);
    let mut binder = Binder::new(engine.inputs().clone());
    for outputs in [&[2][..], &[0, usize::MAX], &[1, 1]] {
        let error = message(engine.run(&binder.bind(&inputs).unwrap(), outputs));
        assert_eq!(error, format!("expected distinct outputs below 2, found {outputs:?}"));
    }
}

fn an_input_in_place_must_have_been_copied_in_for_this_call(kind: EngineKind) {
    for honest in [0, 1] {
        let engine = Careless { engine: load(&unary("Neg", F32, "2"), kind), honest };
        let (mut request, inputs) = (Request::new(engine).mode(Mode::Copy), inputs![&[1, 2]]);
        for _ in 0..honest {
            assert_eq!(first(&mut request, &inputs), floats(&[2], &[-1.0, -2.0]));
        }
        let error = message(request.run(&inputs));
        assert_eq!(error, "the engine failed: input `x` was not bound for this engine");
    }
}

fn only_openvino_has_buffers_and_they_take_any_shape_safely(kind: EngineKind) {
    let mut engine = load(&unary("Neg", F32, "2"), kind);
    for shape in [&[2][..], &[], &[0], &[30, 30]] {
        let tensor = floats(shape, &vec![1.0; shape.iter().product()]);
        assert_eq!(engine.copy_in(0, &tensor).unwrap(), kind == EngineKind::Openvino);
        assert!(!engine.copy_in(1, &tensor).unwrap());
    }
    for mode in MODES {
        let negated = first(&mut Request::new(&mut engine).mode(mode), &inputs![&[1, 2]]);
        assert_eq!(negated, floats(&[2], &[-1.0, -2.0]));
    }
}

on_every_engine!(
    inputs_bound_to_another_signature_are_refused,
    outputs_that_do_not_exist_or_repeat_are_refused,
    an_input_in_place_must_have_been_copied_in_for_this_call,
    only_openvino_has_buffers_and_they_take_any_shape_safely,
);
