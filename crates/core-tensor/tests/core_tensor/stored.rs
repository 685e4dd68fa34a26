//! Tensors and scalars as JSON.

use serde_json::{Value, from_str, to_string};
use tensorfeed_core_tensor::{DType, Scalar, Tensor, TensorError, f16};

use crate::generate::{cases, edges, numbers};
use crate::reference::Plain;

fn round_trip(tensor: &Tensor<'_>) -> Tensor<'static> {
    from_str(&to_string(tensor).unwrap()).unwrap()
}

#[test]
fn every_layout_survives() {
    cases(300, |draw| {
        let (dtype, shape) = (draw.pick(&DType::ALL), draw.shape(100));
        let input = draw.input(dtype, dtype, &shape);
        input.plain.assert_is(&round_trip(&input.tensor()), &input);
    });
}

#[test]
fn every_edge_value_survives() {
    for (dtype, values) in numbers().map(|dtype| (dtype, edges(dtype))) {
        let plain = Plain { dtype, shape: vec![values.len()], values };
        plain.assert_is(&round_trip(&plain.tensor()), &dtype);
    }
}

#[test]
fn the_stored_form_stays_readable() {
    let json = include_str!("fixtures/tensors.json");
    let tensors = [
        Tensor::new(&[2, 2], vec![f16::from_f32(0.5), f16::NAN, f16::INFINITY, f16::NEG_INFINITY]),
        Tensor::new(&[2], vec![0, u64::MAX]),
        Tensor::new(&[], vec![true]),
        Tensor::new(&[1], vec!["nan".to_owned()]),
    ]
    .map(Result::unwrap);
    assert_eq!(from_str::<Vec<Tensor<'_>>>(json).unwrap(), tensors);
    assert_eq!(serde_json::to_value(tensors).unwrap(), from_str::<Value>(json).unwrap());
}

#[test]
fn a_loaded_tensor_is_checked() {
    for (json, message) in [
        (r#"{"dtype":"u8","shape":[2],"data":[1,300]}"#, "300 at index [1] does not fit u8"),
        (r#"{"dtype":"u8","shape":[2],"data":[1,2,300]}"#, "shape [2] holds 2 values, found 3"),
        (r#"{"dtype":"f32","shape":[],"data":["nan"]}"#, r#""nan" does not fit f32"#),
        (r#"{"dtype":"u8","shape":[9999999999,9999999999],"data":[]}"#, "overflows"),
        (r#"{"dtype":"u8","shape":[1],"data":[[1]]}"#, "expected a number, a bool, text or"),
        (r#"{"dtype":"u8","shape":[0],"data":[],"strides":[]}"#, "unknown field `strides`"),
        (r#"{"dtype":"float","shape":[0],"data":[]}"#, "unknown variant `float`"),
    ] {
        let error = from_str::<Tensor<'_>>(json).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_scalar_holds_only_what_some_dtype_does() {
    for value in [i128::MIN, i128::from(i64::MIN) - 1, 1 << 64] {
        assert!(to_string(&Scalar::Int(value)).is_err());
        assert!(DType::ALL.into_iter().all(|dtype| Scalar::Int(value).cast(dtype).is_err()));
    }
    assert_eq!(Scalar::try_from("é".as_bytes()), Ok("é".into()));
    assert_eq!(Scalar::try_from(&b"a\xff"[..]), Err(TensorError::NotUtf8 { offset: 1 }));
}
