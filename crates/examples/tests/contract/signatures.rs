//! What an adapter reads from a model.

use tensorfeed::dispatch::{Binding, Engine, Request, inputs};
use tensorfeed::openvino::OpenVino;
use tensorfeed::openvino::openvino::DeviceType;
use tensorfeed::ort::Ort;
use tensorfeed::ort::ort::session::Session;
use tensorfeed::rten::{Rten, rten};
use tensorfeed::tensor::DType::{Bool, F32, I32, I64};
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

use crate::models::*;

fn signature(engine: &dyn Engine) -> String {
    format!("{}-> {}", engine.inputs(), engine.outputs()).trim_end().replace('\n', " ")
}

/// Wraps a model that was made with the engine's own calls.
fn wrapped(model: &Model, kind: EngineKind) -> Box<dyn Engine> {
    let bytes = model.to_bytes().unwrap();
    match kind {
        EngineKind::Rten => Box::new(Rten::new(rten::Model::load(bytes).unwrap()).unwrap()),
        EngineKind::Ort => {
            let mut builder = Session::builder(&Ort::environment().unwrap()).unwrap();
            Box::new(Ort::new(builder.commit_from_memory(&bytes).unwrap()).unwrap())
        }
        EngineKind::Openvino => {
            let mut core = OpenVino::core().unwrap();
            let model = core.read_model_from_buffer(&bytes, None).unwrap();
            Box::new(OpenVino::new(core.compile_model(&model, DeviceType::CPU).unwrap()).unwrap())
        }
    }
}

fn axes_are_fixed_named_or_free(kind: EngineKind) {
    let engine = load(&unary("Neg", F32, "batch _ 'past + 1' 4"), kind);
    let expected = "x: f32 [batch _ 'past + 1' 4] -> y: f32 [batch _ 'past + 1' 4]";
    assert_eq!(signature(&*engine), expected);
}

fn an_axis_that_only_an_output_has_keeps_the_files_name(kind: EngineKind) {
    for shape in ["frames", "_"] {
        let model = Model::new()
            .input("x", F32, "time")
            .node("Concat", ["x", "x"], ["y"])
            .attribute("axis", 0)
            .output("y", F32, shape);
        assert_eq!(signature(&*load(&model, kind)), format!("x: f32 [time] -> y: f32 [{shape}]"));
    }
}

fn a_placeholder_ties_no_axes_together(kind: EngineKind) {
    let mut request = request(&unary("Neg", F32, "'?' '?' None None"), kind);
    assert_eq!(request.inputs().to_string(), "x: f32 [_ _ _ _]\n");
    let output = first(&mut request, &inputs![&[[[[1]], [[2]]]]]);
    assert_eq!(output, floats(&[1, 2, 1, 1], &[-1.0, -2.0]));
}

fn a_scalar_is_not_an_unknown_rank(kind: EngineKind) {
    assert_eq!(signature(&*load(&unary("Neg", F32, ""), kind)), "x: f32 [] -> y: f32 []");
    let any = unary("Neg", F32, "...");
    if kind == EngineKind::Openvino {
        return assert_contains(&refusal(&any, kind), "dynamic rank");
    }
    let mut request = request(&any, kind);
    assert_eq!(signature(request.engine()), "x: f32 [...] -> y: f32 [...]");
    assert_eq!(first(&mut request, &inputs![&[[1]]]), floats(&[1, 1], &[-1.0]));
}

fn an_output_with_no_declared_dtype_gets_the_inferred_one(kind: EngineKind) {
    let model = Model::new().input("x", F32, "2").node("Neg", ["x"], ["y"]).untyped_output("y");
    assert_eq!(signature(&*load(&model, kind)), "x: f32 [2] -> y: f32 [2]");
}

fn ports_keep_their_names_when_the_engine_removes_nodes(kind: EngineKind) {
    // OpenVINO would call `z` and `w` by an inner name, and rten would call `size` by none.
    let model = Model::new()
        .input("z", F32, "2")
        .input("bias", F32, "1")
        .input("m", F32, "2")
        .constant("bias", &[0.5f32])
        .node("Identity", ["z"], ["a"])
        .node("Sub", ["a", "m"], ["b"])
        .node("Add", ["b", "bias"], ["c"])
        .node("Cast", ["c"], ["w"])
        .attribute("to", F32)
        .node("Shape", ["m"], ["size"])
        .output("w", F32, "2")
        .output("size", I64, "1");
    let mut request = request(&model, kind);
    for mode in MODES {
        request.set_mode(mode);
        let outputs = request.run(&inputs! { "m" => &[1, 2], "z" => &[5, 5] }).unwrap();
        assert_eq!(outputs.get("w").unwrap(), &floats(&[2], &[4.5, 3.5]));
        assert_eq!(outputs.get("size").unwrap().cast(I32).unwrap(), (&[2]).into());
    }
}

fn an_input_with_a_default_is_optional_on_ort_and_constant_elsewhere(kind: EngineKind) {
    let model = Model::new()
        .input("x", F32, "n")
        .input("bias", F32, "")
        .constant("bias", &1f32)
        .node("Add", ["x", "bias"], ["y"])
        .output("y", F32, "n");
    let (mut request, both) = (request(&model, kind), inputs! { "x" => &[1], "bias" => 5 });
    if kind == EngineKind::Ort {
        assert_eq!(request.inputs().to_string(), "x: f32 [n]\nbias: f32 [], optional\n");
        assert_eq!(first(&mut request, &both), floats(&[1], &[6.0]));
    } else {
        assert_contains(&message(request.run(&both)), "input `bias`");
    }
    assert_eq!(first(&mut request, &inputs![&[1]]), floats(&[1], &[2.0]));
}

fn only_ort_has_inputs_of_an_optional_type(kind: EngineKind) {
    let model = Model::new()
        .optional_input("x", F32, "n")
        .node("OptionalHasElement", ["x"], ["y"])
        .output("y", Bool, "");
    if kind != EngineKind::Ort {
        return assert_contains(&refusal(&model, kind), "cannot load");
    }
    let mut request = request(&model, kind);
    assert_eq!(first(&mut request, &inputs![&[1]]).get(&[]), Some(true.into()));
    assert_eq!(first(&mut request, &inputs![]).get(&[]), Some(false.into()));
    assert_eq!(request.report().get("x"), Some(Binding::Absent));
}

fn a_sequence_as_output_is_refused(kind: EngineKind) {
    let model = Model::new().input("x", F32, "n").node("SequenceConstruct", ["x", "x"], ["y"]);
    let expected = if kind == EngineKind::Openvino { "cannot load" } else { "`y` is" };
    assert_contains(&refusal(&model.untyped_output("y"), kind), expected);
}

fn a_model_of_the_users_making_is_wrapped(kind: EngineKind) {
    let mut request = Request::new(wrapped(&arithmetic(), kind));
    if kind == EngineKind::Openvino {
        assert_eq!(request.inputs().to_string(), "a: f32 [_ _]\nb: f32 [_ _]\n");
        for name in ["a", "b"] {
            request = request.shape(name, "batch width").unwrap();
        }
    }
    assert_eq!(request.inputs(), load(&arithmetic(), kind).inputs());
    assert_eq!(first(&mut request, &inputs![&[[1]], &[[2]]]), floats(&[1, 1], &[3.0]));
}

on_every_engine!(
    axes_are_fixed_named_or_free,
    an_axis_that_only_an_output_has_keeps_the_files_name,
    a_placeholder_ties_no_axes_together,
    a_scalar_is_not_an_unknown_rank,
    an_output_with_no_declared_dtype_gets_the_inferred_one,
    ports_keep_their_names_when_the_engine_removes_nodes,
    an_input_with_a_default_is_optional_on_ort_and_constant_elsewhere,
    only_ort_has_inputs_of_an_optional_type,
    a_sequence_as_output_is_refused,
    a_model_of_the_users_making_is_wrapped,
);
