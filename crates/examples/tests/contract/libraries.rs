//! Files and libraries that are missing or wrong.

use std::path::Path;
use std::{env, thread};

use tensorfeed::dispatch::{Request, inputs};
use tensorfeed::openvino::OpenVino;
use tensorfeed::ort::Ort;
use tensorfeed::rten::Rten;
use tensorfeed::tensor::DType::F32;
use tensorfeed_examples::engines::EngineKind;

use crate::models::*;

fn library(variable: &str) -> String {
    env::var(variable).expect("`cargo xtask with-engines COMMAND` sets up every engine's library")
}

#[test]
fn a_missing_or_wrong_library_is_an_error_that_says_how_to_get_one() {
    in_a_fresh_process(|| {
        let (ort, openvino) = (library("ORT_DYLIB_PATH"), library("OPENVINO_LIBRARY"));
        let no_library = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
        for path in ["no/such/library", no_library, "a\0b", &openvino] {
            assert_contains(&message(Ort::load_library(path)), "pip install");
        }
        for path in ["no/such/library", no_library, "a\0b", &ort] {
            assert_contains(&message(OpenVino::load_library(path)), "pip install");
        }
        for kind in EngineKind::ALL {
            let negated = first(&mut request(&unary("Neg", F32, "n"), kind), &inputs![&[1]]);
            assert_eq!(negated, floats(&[1], &[-1.0]));
        }
    });
}

#[test]
fn an_environment_of_the_users_own_is_named_as_the_cause() {
    in_a_fresh_process(|| {
        let builder = tensorfeed::ort::ort::init_from(library("ORT_DYLIB_PATH")).unwrap();
        let _own = builder.with_telemetry(false).build().unwrap();
        assert_contains(&message(Ort::load("model.onnx")), "call `Ort::new`");
    });
}

#[test]
fn a_request_can_move_to_another_thread() {
    fn is_send<T: Send>() {}
    is_send::<(Request<Rten>, Request<Ort>)>();
    let bytes = unary("Neg", F32, "n").to_bytes().unwrap();
    let mut request = Request::new(with_file("a.onnx", &bytes, |it| OpenVino::load(it).unwrap()));
    let negated = thread::spawn(move || first(&mut request, &inputs![&[1]])).join().unwrap();
    assert_eq!(negated, floats(&[1], &[-1.0]));
}

fn a_bad_file_is_an_error_that_names_it(kind: EngineKind) {
    let assert_refused = |path: &Path| {
        let error = message(kind.load(path).map(drop));
        assert!(error.starts_with(&format!("cannot load {}: ", path.display())), "{error}");
        assert_eq!(error.lines().count(), 1, "{error}");
    };
    for path in ["no/such/model.onnx", "a\0b.onnx", "", env!("CARGO_MANIFEST_DIR")] {
        assert_refused(path.as_ref());
    }
    let whole = arithmetic().to_bytes().unwrap();
    let unknown = unary("NoSuchOperator", F32, "n").to_bytes().unwrap();
    for bytes in [&b""[..], b"<html>Not found</html>", &whole[..whole.len() / 2], &unknown] {
        with_file("model.onnx", bytes, assert_refused);
    }
}

on_every_engine!(a_bad_file_is_an_error_that_names_it,);
