//! Every dtype, and what an engine that lacks one does instead.

use tensorfeed::dispatch::{Request, inputs};
use tensorfeed::tensor::DType::{self, *};
use tensorfeed::tensor::{Scalar, Tensor};
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

use crate::models::*;

/// The dtype in which an engine takes and gives a model's, if it does.
fn seen_as(dtype: DType, kind: EngineKind) -> Option<DType> {
    match (kind, dtype) {
        (EngineKind::Rten, Bool | I64) => Some(I32),
        (EngineKind::Rten, F16 | F64) => Some(F32),
        (EngineKind::Rten, I16 | U16 | U32 | U64 | Bf16 | Str) => None,
        _ => Some(dtype),
    }
}

/// Four values that no other dtype's bytes would give.
fn values(dtype: DType) -> [Scalar; 4] {
    match dtype {
        Bool => [true, false, true, true].map(Into::into),
        Str => ["", "a", "naïve 東京", "longer than any string's own buffer"]
            .map(|it| it.to_owned().into()),
        _ if dtype.is_float() => [-1.5, 0.0, 0.25, 96.0].map(Into::into),
        _ if dtype.is_signed() => [-128, 0, 1, 127].map(Into::into),
        _ => [0, 1, 128, 255].map(Into::into),
    }
}

fn every_dtype_goes_in_and_comes_out_or_is_refused_on_loading(kind: EngineKind) {
    for declared in DType::ALL {
        let model = Model::new()
            .input("x", declared, "rows columns")
            .node("Transpose", ["x"], ["y"])
            .output("y", declared, "columns rows");
        let Some(dtype) = seen_as(declared, kind) else {
            assert_eq!(refusal(&model, kind), "`x` is not a tensor of a dtype that rten has");
            continue;
        };
        let mut request = request(&model, kind);
        for (mode, shape) in MODES.into_iter().flat_map(|mode| [(mode, [2, 2]), (mode, [0, 2])]) {
            let given = &values(declared)[..shape[0] * shape[1]];
            let given = Tensor::from_scalars(declared, &shape, given).unwrap();
            let expected = given.cast(dtype).unwrap().permute(&[1, 0]).unwrap();
            request.set_mode(mode);
            assert_eq!(first(&mut request, &inputs![&given]), expected, "{declared}, {mode:?}");
        }
    }
}

fn a_wide_number_is_kept_or_refused_but_never_changed(kind: EngineKind) {
    let wide = [
        (Tensor::from(vec![1, 1i64 << 40]), "1099511627776 at index [1] does not fit i32"),
        (Tensor::from(vec![1.0, 1e300]), "1e300 at index [1] does not fit f32"),
        (Tensor::from(vec![u32::MAX]), "4294967295 at index [0] does not fit i32"),
        (Tensor::from(vec![u64::MAX]), "18446744073709551615 at index [0] does not fit i32"),
    ];
    // The test above shows that rten refuses to load the unsigned ones.
    for (given, complaint) in wide.iter().filter(|(it, _)| seen_as(it.dtype(), kind).is_some()) {
        let mut request = request(&unary("Identity", given.dtype(), "n"), kind);
        for mode in MODES {
            request.set_mode(mode);
            if kind == EngineKind::Ort {
                assert_eq!(&first(&mut request, &inputs![given]), given);
            } else {
                let error = message(request.run(&inputs![given]));
                assert_contains(&error, &format!("input `x`: {complaint}"));
            }
        }
    }
}

fn a_bool_input_is_zero_or_one(kind: EngineKind) {
    let mut request = request(&unary("Not", Bool, "n"), kind);
    assert_eq!(first(&mut request, &inputs![&[0, 1]]).cast(Bool).unwrap(), (&[true, false]).into());
    assert_contains(&message(request.run(&inputs![&[0, 2]])), "input `x`: ");
}

fn a_bool_output_holds_no_byte_but_zero_and_one(kind: EngineKind) {
    let model = Model::new()
        .input("x", Bool, "1")
        .constant("stored", &[true; 5])
        .node("Concat", ["x", "stored"], ["y"])
        .attribute("axis", 0)
        .output("y", Bool, "6");
    let mut bytes = model.to_bytes().unwrap();
    let stored = bytes.windows(5).position(|window| window == [1; 5]).unwrap();
    bytes[stored..][..5].copy_from_slice(&[0, 1, 2, 64, 127]);
    let mut request =
        with_file("model.onnx", &bytes, |path| Request::new(kind.load(path).unwrap()));

    let output = first(&mut request, &inputs![&[false]]);
    assert_eq!(output.cast(U8).unwrap(), (&[0u8, 0, 1, 1, 1, 1]).into());
}

on_every_engine!(
    every_dtype_goes_in_and_comes_out_or_is_refused_on_loading,
    a_wide_number_is_kept_or_refused_but_never_changed,
    a_bool_input_is_zero_or_one,
    a_bool_output_holds_no_byte_but_zero_and_one,
);
