//! The models and shorthands that the tests share.

use std::fmt::{Debug, Display};
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use tensorfeed::dispatch::{Engine, Inputs, Mode, Request};
use tensorfeed::tensor::DType::{self, F32};
use tensorfeed::tensor::Tensor;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

pub(crate) type AnyRequest = Request<Box<dyn Engine>>;

/// The modes in which any input is accepted.
pub(crate) const MODES: [Mode; 2] = [Mode::Share, Mode::Copy];

/// `y = operator(x)`.
pub(crate) fn unary(operator: &str, dtype: DType, shape: &str) -> Model {
    Model::new().input("x", dtype, shape).node(operator, ["x"], ["y"]).output("y", dtype, shape)
}

/// `sum = a + b` and `difference = a - b`. Each engine would broadcast a batch of one.
pub(crate) fn arithmetic() -> Model {
    Model::new()
        .input("a", F32, "batch width")
        .input("b", F32, "batch width")
        .node("Add", ["a", "b"], ["sum"])
        .node("Sub", ["a", "b"], ["difference"])
        .output("sum", F32, "batch width")
        .output("difference", F32, "batch width")
}

/// Looks `ids` up in the table `[10, 20, 30]`.
pub(crate) fn lookup() -> Model {
    Model::new()
        .input("ids", DType::I64, "seq")
        .constant("table", &[10f32, 20.0, 30.0])
        .node("Gather", ["table", "ids"], ["y"])
        .output("y", F32, "seq")
}

/// A missing library fails here, with the remedy.
#[track_caller]
pub(crate) fn load(model: &Model, kind: EngineKind) -> Box<dyn Engine> {
    model.load(kind).unwrap_or_else(|error| {
        panic!("{error}\n`cargo xtask with-engines COMMAND` sets up every engine's library")
    })
}

#[track_caller]
pub(crate) fn request(model: &Model, kind: EngineKind) -> AnyRequest {
    Request::new(load(model, kind))
}

/// A copy of the first output.
#[track_caller]
pub(crate) fn first(request: &mut Request<impl Engine>, inputs: &Inputs) -> Tensor<'static> {
    let outputs = request.run(inputs).unwrap();
    outputs.tensors().next().unwrap().clone().into_owned().unwrap()
}

pub(crate) fn floats(shape: &[usize], values: &[f32]) -> Tensor<'static> {
    Tensor::new(shape, values.to_vec()).unwrap()
}

#[track_caller]
pub(crate) fn message<T: Debug>(result: Result<T, impl Display>) -> String {
    result.map_err(|error| error.to_string()).unwrap_err()
}

#[track_caller]
pub(crate) fn refusal(model: &Model, kind: EngineKind) -> String {
    message(model.load(kind).map(drop))
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}

pub(crate) fn with_file<T>(name: &str, bytes: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    read(&path)
}

/// Runs the calling test again, alone in a process of its own, which has opened no library yet.
pub(crate) fn in_a_fresh_process(test: impl FnOnce()) {
    const MARK: &str = "TENSORFEED_FRESH_PROCESS";
    if env::var_os(MARK).is_some() {
        return test();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(MARK, "1");
    let child = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[child.stdout, child.stderr].concat()).into_owned();
    assert!(printed.contains("1 passed") && !printed.contains("panicked"), "{printed}");
    assert!(child.status.success(), "{printed}");
}
