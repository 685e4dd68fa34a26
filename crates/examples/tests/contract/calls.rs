//! A request on a real engine, and the faults that the engines alone let through.

use tensorfeed::dispatch::{Binding, Engine, Inputs, Mode, Reason, Request, inputs};
use tensorfeed::ndarray::{Array2, array, s};
use tensorfeed::tensor::DType::{F32, I64, U8};
use tensorfeed::tensor::Tensor;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

use crate::models::*;

fn an_input_left_out_of_a_second_call_is_an_error(kind: EngineKind) {
    for mode in MODES {
        let mut request = request(&arithmetic(), kind).mode(mode);
        assert_eq!(first(&mut request, &inputs![&[[1f32]], &[[2f32]]]), floats(&[1, 1], &[3.0]));
        let error = message(request.run(&inputs! { "a" => &[[1f32]] }));
        assert_eq!(error, "input `b`: it is missing");
        assert_eq!(first(&mut request, &inputs![&[[4f32]], &[[5f32]]]), floats(&[1, 1], &[9.0]));
    }
}

fn inputs_must_agree_on_an_axis_that_they_share(kind: EngineKind) {
    let error = message(request(&arithmetic(), kind).run(&inputs![&[[1]], &[[1], [2]]]));
    assert_eq!(error, "input `b`: axis 0 has size 2, but `batch` is already 1");
}

fn an_id_out_of_a_stated_range_is_an_error(kind: EngineKind) {
    let mut request = request(&lookup(), kind).within("ids", 0, 2).unwrap();
    assert_eq!(first(&mut request, &inputs![&[2i64, 0]]), floats(&[2], &[30.0, 10.0]));
    // ONNX counts -1 from the end, and OpenVINO gives zeros for 40000.
    for id in [-1i64, 3, 40_000] {
        assert_eq!(
            message(request.run(&inputs![&[1, id]])),
            format!("input `ids`: expected values from 0 to 2, found {id} at index [1]")
        );
    }
}

fn shapes_change_between_calls_and_may_be_empty(kind: EngineKind) {
    let shapes = [(0, 3), (2, 3), (3, 2), (40, 70), (1, 1), (2, 0), (5, 70), (0, 0), (64, 64)];
    for mode in MODES {
        let mut request = request(&arithmetic(), kind).mode(mode);
        for shape in shapes {
            let a = Array2::from_shape_fn(shape, |(row, column)| (100 * row + column) as f32);
            let b = &a * 0.5;
            assert_eq!(first(&mut request, &inputs![&a, &b]), Tensor::from(&a + &b), "{shape:?}");
        }
    }
}

fn an_empty_input_does_not_give_the_last_calls_output(kind: EngineKind) {
    let x = || Model::new().input("x", F32, "_ _");
    let cases = [
        (x().node("ReduceSum", ["x"], ["y"]).output("y", F32, "1 1"), floats(&[1, 1], &[0.0])),
        (x().node("ReduceProd", ["x"], ["y"]).output("y", F32, "1 1"), floats(&[1, 1], &[1.0])),
        (x().node("NonZero", ["x"], ["y"]).output("y", I64, "2 _"), floats(&[2, 0], &[])),
        (
            x().node("Transpose", ["x"], ["t"])
                .node("MatMul", ["x", "t"], ["y"])
                .output("y", F32, "_ _"),
            floats(&[2, 2], &[0.0; 4]),
        ),
        (
            x().constant("pads", &[0i64, 0, 0, 1])
                .node("Pad", ["x", "pads"], ["y"])
                .output("y", F32, "_ _"),
            floats(&[2, 1], &[0.0; 2]),
        ),
    ];
    for (model, expected) in cases {
        let mut request = request(&model, kind);
        for mode in MODES {
            request.set_mode(mode);
            first(&mut request, &inputs![&[[3, 4], [5, 6]]]);
            let output = first(&mut request, &inputs![floats(&[2, 0], &[])]);
            assert_eq!(output.cast(F32).unwrap(), expected);
        }
    }
}

fn layout_does_not_matter(kind: EngineKind) {
    let a = Array2::from_shape_fn((4, 4), |(row, column)| (10 * row + column) as f32);
    let row = array![1f32, 2.0, 3.0, 4.0];
    let views =
        [a.t(), a.slice(s![..;-1, ..]), a.slice(s![.., ..;2]), row.broadcast((3, 4)).unwrap()];
    for mode in MODES {
        let mut request = request(&unary("Neg", F32, "_ _"), kind).mode(mode);
        for view in views {
            assert_eq!(first(&mut request, &Inputs::single(view)), Tensor::from(-&view));
        }
    }
}

fn each_mode_reports_what_it_did(kind: EngineKind) {
    let mut request = request(&arithmetic(), kind);
    let (fitting, bytes) = (array![[1f32, 2.0]], array![[3u8, 4]]);
    let converted = Binding::Copied(Reason::DType { from: U8, to: F32 });
    let expected = [(Mode::Share, Binding::Borrowed), (Mode::Copy, Binding::Copied(Reason::Mode))];
    for (mode, binding) in expected {
        request.set_mode(mode);
        assert_eq!(first(&mut request, &inputs![&fitting, &bytes]), floats(&[1, 2], &[4.0, 6.0]));
        assert_eq!(Vec::from_iter(request.report().iter()), [("a", binding), ("b", converted)]);
    }
    request.set_mode(Mode::NeverCopy);
    assert_eq!(first(&mut request, &inputs![&fitting, &fitting]), floats(&[1, 2], &[2.0, 4.0]));
    assert_eq!(
        message(request.run(&inputs![&fitting, &bytes])),
        "input `b` must not be copied, but it is u8 and the engine takes f32"
    );
    assert_eq!(request.report().iter().len(), 0);
}

fn a_value_that_does_not_survive_is_an_error_in_every_mode(kind: EngineKind) {
    for mode in MODES {
        let mut request = request(&arithmetic(), kind).mode(mode);
        assert_eq!(
            message(request.run(&inputs![&[[1, 2]], &[[0, (1 << 24) + 1]]])),
            "input `b`: 16777217 at index [0, 1] does not fit f32"
        );
        assert_eq!(first(&mut request, &inputs![&[[1]], &[[2]]]), floats(&[1, 1], &[3.0]));
    }
}

fn only_the_chosen_outputs_are_given(kind: EngineKind) {
    let (mut request, inputs) = (request(&arithmetic(), kind), inputs![&[[5]], &[[3]]]);
    let value = |name| floats(&[1, 1], &[if name == "sum" { 8.0 } else { 2.0 }]);
    for names in [&["difference"][..], &["difference", "sum"], &[], &["sum"]] {
        let expected = names.iter().map(|&name| (name, value(name))).collect();
        assert_eq!(request.run_for(&inputs, names).unwrap(), expected);
    }
    assert_contains(&message(request.run_for(&inputs, ["product"])), "output `product`");
    assert_contains(&message(request.run_for(&inputs, ["sum", "sum"])), "output `sum`");
}

fn only_rten_skips_the_nodes_of_an_output_that_is_not_chosen(kind: EngineKind) {
    let model = unary("Neg", F32, "n")
        .constant("three", &[3i64])
        .node("Reshape", ["x", "three"], ["triple"])
        .output("triple", F32, "3");
    let (mut request, pair) = (request(&model, kind), inputs![&[1, 2]]);
    assert_contains(&message(request.run(&pair)), "the engine failed");
    match request.run_for(&pair, ["y"]) {
        Ok(_) => assert_eq!(kind, EngineKind::Rten),
        Err(error) => assert!(kind != EngineKind::Rten && error.to_string().contains("Reshape")),
    }
}

fn tightening_adds_bounds_names_and_value_checks(kind: EngineKind) {
    let request = request(&arithmetic(), kind).shape("a", "rows:..=2 _").unwrap();
    let mut request = request.finite("b").unwrap();
    assert_eq!(request.outputs().ports()[0].to_string(), "sum: f32 [rows width]");
    assert_eq!(first(&mut request, &inputs![&[[1]], &[[1]]]), floats(&[1, 1], &[2.0]));
    assert_contains(
        &message(request.run(&inputs![&[[1]; 3], &[[1]; 3]])),
        "input `a`: expected axis 0",
    );
    assert_contains(&message(request.run(&inputs![&[[1]], &[[f32::NAN]]])), "input `b`");
}

fn outputs_are_inputs_on_every_engine(kind: EngineKind) {
    let mut source = request(&arithmetic(), kind);
    let outputs = source.run(&inputs![&[[5]], &[[3]]]).unwrap();
    let by_name = Model::new()
        .input("difference", F32, "_ _")
        .input("sum", F32, "_ _")
        .node("Div", ["sum", "difference"], ["ratio"])
        .output("ratio", F32, "_ _");
    for next in EngineKind::ALL {
        let mut next = request(&by_name, next).mode(Mode::NeverCopy);
        assert_eq!(first(&mut next, &Inputs::named(&outputs)), floats(&[1, 1], &[4.0]));
        let by_position = Inputs::positional(outputs.tensors());
        assert_eq!(first(&mut next, &by_position), floats(&[1, 1], &[0.25]));
    }
    let outputs = outputs.into_owned().unwrap();
    let again = first(&mut source, &Inputs::positional(outputs.tensors()));
    assert_eq!(again, floats(&[1, 1], &[10.0]));
}

fn a_request_can_borrow_its_engine(kind: EngineKind) {
    let mut engine = load(&unary("Neg", F32, "n"), kind);
    for mode in MODES {
        let borrowed: &mut dyn Engine = &mut *engine;
        let negated = first(&mut Request::new(borrowed).mode(mode), &inputs![&[2f32]]);
        assert_eq!(negated, floats(&[1], &[-2.0]));
    }
}

fn scalars_go_in_and_come_out(kind: EngineKind) {
    for (pattern, shape) in [("", &[][..]), ("1", &[1]), ("n 1", &[1, 1])] {
        let mut request = request(&unary("Neg", F32, pattern), kind);
        for mode in MODES {
            request.set_mode(mode);
            assert_eq!(first(&mut request, &inputs![1.5]), floats(shape, &[-1.5]));
            assert_eq!(
                first(&mut request, &inputs![floats(shape, &[2.0])]),
                floats(shape, &[-2.0])
            );
        }
    }
}

fn a_model_may_take_no_input(kind: EngineKind) {
    let model = Model::new().constant("c", &[1f32]).node("Neg", ["c"], ["y"]).output("y", F32, "1");
    let mut request = request(&model, kind);
    assert_eq!(request.run(&Inputs::none()).unwrap().get("y").unwrap(), &floats(&[1], &[-1.0]));
}

fn a_failure_or_a_panic_in_the_engine_is_an_error_that_it_outlives(kind: EngineKind) {
    let model = Model::new()
        .input("shape", I64, "3")
        .constant("one", &[1f32])
        .node("Expand", ["one", "shape"], ["y"])
        .output("y", F32, "_ _ _");
    let mut request = request(&model, kind);
    let error = message(request.run(&inputs![&[i32::MAX; 3]]));
    assert!(error.starts_with("the engine failed: "), "{error}");
    assert_eq!(error.contains("it panicked"), kind == EngineKind::Rten, "{error}");
    assert_eq!(first(&mut request, &inputs![&[1, 2, 1]]), floats(&[1, 2, 1], &[1.0; 2]));
}

on_every_engine!(
    an_input_left_out_of_a_second_call_is_an_error,
    inputs_must_agree_on_an_axis_that_they_share,
    an_id_out_of_a_stated_range_is_an_error,
    shapes_change_between_calls_and_may_be_empty,
    an_empty_input_does_not_give_the_last_calls_output,
    layout_does_not_matter,
    each_mode_reports_what_it_did,
    a_value_that_does_not_survive_is_an_error_in_every_mode,
    only_the_chosen_outputs_are_given,
    only_rten_skips_the_nodes_of_an_output_that_is_not_chosen,
    tightening_adds_bounds_names_and_value_checks,
    outputs_are_inputs_on_every_engine,
    a_request_can_borrow_its_engine,
    scalars_go_in_and_come_out,
    a_model_may_take_no_input,
    a_failure_or_a_panic_in_the_engine_is_an_error_that_it_outlives,
);
