//! Text, on the two engines that have it.

use tensorfeed::dispatch::{Request, inputs};
use tensorfeed::openvino::OpenVino;
use tensorfeed::tensor::DType::{I64, Str};
use tensorfeed::tensor::{AsTensor, Tensor};
use tensorfeed_examples::engines::EngineKind::{self, Openvino, Ort};
use tensorfeed_examples::onnx::Model;

use crate::models::*;

const ENGINES: [EngineKind; 2] = [Ort, Openvino];
const LONG: &str = "longer than any string's own buffer";

/// No ONNX operator that OpenVINO has reads or makes text, so those models are in its own format.
fn from_xml(model: &[u8]) -> Request<OpenVino> {
    Request::new(with_file("model.xml", model, |path| OpenVino::load(path).unwrap()))
}

#[test]
fn text_outputs_follow_each_call() {
    let model = Model::new()
        .input("x", Str, "n")
        .input("at", I64, "")
        .node("Concat", ["x", "x"], ["twice"])
        .attribute("axis", 0)
        .node("Gather", ["x", "at"], ["one"])
        .output("twice", Str, "_")
        .output("one", Str, "")
        .output("x", Str, "n");
    for kind in ENGINES {
        let mut request = request(&model, kind);
        for mode in MODES {
            request.set_mode(mode);
            for texts in [&["a", "naïve 東京", LONG][..], &[LONG], &["", ""], &[LONG; 100]] {
                let last = texts.len() - 1;
                let outputs = request.run(&inputs! { "x" => texts, "at" => last }).unwrap();
                assert_eq!(*outputs.get("twice").unwrap(), texts.repeat(2).as_tensor().unwrap());
                assert_eq!(*outputs.get("one").unwrap(), Tensor::scalar(texts[last].to_owned()));
                assert_eq!(*outputs.get("x").unwrap(), texts.as_tensor().unwrap());
            }
        }
    }
}

#[test]
fn text_with_a_nul_is_refused() {
    for kind in ENGINES {
        let mut request = request(&unary("Transpose", Str, "n"), kind);
        assert_contains(&message(request.run(&inputs![&["a\0b"]])), "input `x`");
    }
}

#[test]
fn openvino_refuses_a_step_that_would_free_text_twice() {
    let text = || Model::new().input("x", Str, "n");
    let sliced = || {
        let bounds = text().constant("start", &[1i64]).constant("end", &[3i64]);
        bounds.node("Slice", ["x", "start", "end"], ["y"])
    };
    let models = [
        ("Identity", unary("Identity", Str, "n")),
        ("Slice", sliced().output("y", Str, "_")),
        // The text need not come out.
        ("Slice", sliced().node("Shape", ["y"], ["size"]).output("size", I64, "1")),
    ];
    for (operator, model) in models {
        let refusal = refusal(&model, Openvino);
        assert_contains(&refusal, "OpenVINO cannot safely pass text through `");
        assert_contains(&refusal, &format!("whose operator is {operator}"));
    }
}

#[test]
fn openvino_refuses_text_that_it_cannot_follow() {
    let models = [
        (&include_bytes!("text_branch.xml")[..], "`branch`, whose operator is If"),
        (include_bytes!("joined_text_bytes.xml"), "whose operator is StringTensorUnpack"),
    ];
    for (model, step) in models {
        assert_contains(&with_file("model.xml", model, |path| message(OpenVino::load(path))), step);
    }
}

#[test]
fn openvino_takes_text_apart() {
    let mut request = from_xml(include_bytes!("text_bytes.xml"));
    // Its output has no name, and its input has bounds.
    assert_eq!(request.inputs().to_string(), "texts: str [..=8]\n");
    assert_eq!(request.outputs().to_string(), "0: u8 [_]\n");
    for mode in MODES {
        request.set_mode(mode);
        for texts in [&["naïve 東京", "", LONG][..], &["a"], &["", ""]] {
            let bytes = first(&mut request, &inputs![texts]);
            assert_eq!(bytes, texts.concat().into_bytes().into());
        }
        // OpenVINO would give the last call's bytes.
        let none: &[&str] = &[];
        assert_contains(&message(request.run(&inputs![none])), "input `texts`: it holds no text");
    }
}

#[test]
fn openvino_gives_any_text_that_is_utf_8() {
    let mut request = from_xml(include_bytes!("bytes_text.xml"));
    let given = |bytes: &'static [u8]| inputs![&[0, 1], &[1, 4], bytes];
    assert_eq!(first(&mut request, &given(b"ab\0c")), ["a", "b\0c"].as_tensor().unwrap());
    let error = message(request.run(&given(b"ab\xffc")));
    assert_contains(&error, "cannot read output `texts`: text 1: invalid utf-8");
    assert_eq!(first(&mut request, &given(b"abcd")), ["a", "bcd"].as_tensor().unwrap());
    let none: &[i32] = &[];
    assert_eq!(first(&mut request, &inputs![none, none, b"ab"]).shape(), [0]);
    let blank = first(&mut request, &inputs![&[0, 0], &[0, 0], b""]);
    assert_eq!(blank, ["", ""].as_tensor().unwrap());
}
