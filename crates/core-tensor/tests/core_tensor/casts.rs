//! No value changes silently.

use tensorfeed_core_tensor::DType::*;
use tensorfeed_core_tensor::{
    CastMode, DType, Frame, Scalar, Tensor, TensorError, with_dtype, with_number,
};

use crate::frames::assert_outcome;
use crate::generate::{MODES, cases, edges, numbers};
use crate::reference::{Plain, Rule, convert};

fn list(dtype: DType, values: Vec<Scalar>) -> Plain {
    Plain { dtype, shape: vec![values.len()], values }
}

#[test]
fn every_pair_converts_every_edge_value() {
    for from in numbers() {
        let edges = list(from, edges(from));
        for to in numbers() {
            let converted = edges.values.iter().map(|value| convert(value, to).0).collect();
            list(to, converted).assert_is(&edges.tensor().cast_lossy(to).unwrap(), &(from, to));
            for value in &edges.values {
                let (converted, survives) = convert(value, to);
                assert_eq!(value.cast(to).ok(), survives.then_some(converted), "{value} to {to}");
            }
        }
    }
}

/// A kernel may judge many values at once, so each one is tried among harmless others.
#[test]
fn a_lone_edge_value_is_judged_anywhere_in_a_run() {
    const LEN: usize = 37;
    let mut out = Tensor::default();
    for from in numbers() {
        let zeros = list(from, vec![convert(&0.into(), from).0; LEN]);
        for (number, value) in edges(from).into_iter().enumerate() {
            let (mut input, at) = (zeros.clone(), number % LEN);
            input.values[at] = value.clone();
            let input = input.tensor();
            for (dtype, mode) in numbers().flat_map(|to| MODES.map(|mode| (to, mode))) {
                let expected = match convert(&value, dtype) {
                    (_, false) if mode == CastMode::Checked => {
                        Err(TensorError::Inexact { value: value.clone(), index: vec![at], dtype })
                    }
                    (converted, _) => Ok(Some(converted)),
                };
                let found = input.cast_into(dtype, mode, &mut out).map(|()| out.get(&[at]));
                assert_eq!(found, expected, "{value} from {from} to {dtype}, {mode:?}");
            }
        }
    }
}

#[test]
fn an_infinity_does_not_hide_an_overflow_beside_it() {
    for (infinite, large) in (0..16).flat_map(|a| (0..16).map(move |b| (a, b))) {
        let mut values = [0.0; 16];
        (values[large], values[infinite]) = (1e300, f64::NEG_INFINITY);
        assert_eq!(Tensor::from(&values).cast(F32).is_ok(), infinite == large);
    }
}

#[test]
fn every_pair_converts_runs_of_every_length() {
    for (from, to) in numbers().flat_map(|from| numbers().map(move |to| (from, to))) {
        let mut survivors = edges(from);
        survivors.retain(|value| convert(value, to).1);
        let input = list(from, survivors.into_iter().cycle().take(2100).collect());
        let expected = Rule::cast(to, &input.shape, CastMode::Checked).place(&input).unwrap();
        let (input, expected) = (input.tensor(), expected.tensor());
        for len in (0..=66).chain([127, 128, 129, 255, 256, 257, 1023, 1024, 1025, 2049]) {
            let range = len % 7..len % 7 + len;
            let found = input.borrowed().narrow(0, range.clone()).unwrap().cast(to).unwrap();
            assert_eq!(found, expected.borrowed().narrow(0, range).unwrap(), "{from} to {to}");
        }
    }
}

#[test]
fn layout_never_matters() {
    let mut out = Tensor::default();
    cases(2000, |draw| {
        let (from, shape) = (draw.pick(&DType::ALL), draw.shape(2000));
        let (to, mode) = (draw.target(from), draw.pick(&MODES));
        let input = draw.input(from, to, &shape);
        let expected = Rule::cast(to, &shape, mode).place(&input.plain);
        let result = input.tensor().cast_into(to, mode, &mut out);
        assert_outcome(result, &out, expected, &(&input, to, mode));
    });
}

#[test]
fn cast_to_slice_gives_what_cast_gives() {
    cases(500, |draw| {
        let (from, shape) = (draw.pick(&DType::ALL), draw.shape(500));
        let to = draw.target(from);
        let input = draw.input(from, to, &shape);
        let expected = Rule::cast(to, &shape, CastMode::Checked).place(&input.plain);
        with_number!(to, T => {
            let mut values = vec![T::default(); input.plain.values.len()];
            let result = input.tensor().cast_to_slice(&mut values);
            assert_eq!(result.map(|()| Tensor::new(&shape, values).unwrap()), expected.map(|plain| plain.tensor()));
        }, str => ());
    });
    let error = Tensor::from(&[1, 2, 3]).cast_to_slice(&mut [0i64; 2]).unwrap_err();
    assert_eq!(error.to_string(), "shape [3] holds 3 values, found 2");
}

#[test]
fn the_rule_holds_at_its_edges() {
    let (int, float) = (Scalar::Int, Scalar::Float);
    let survivors = [
        (F64, float(0.1), F32, float(0.1f32.into())),
        (F64, float(1e-300), F32, float(0.0)),
        (F64, float(f64::NAN), F16, float(f64::NAN)),
        (F64, float(f64::NEG_INFINITY), Bf16, float(f64::NEG_INFINITY)),
        (F32, float(65519.0), F16, float(65504.0)),
        (F32, float(2049.0), F16, float(2048.0)),
        (F32, float(2051.0), F16, float(2052.0)),
        (F64, float(2049f64.next_up()), F16, float(2050.0)),
        (F32, float(-0.0), U8, int(0)),
        (F64, float(-(2f64.powi(63))), I64, int(i64::MIN.into())),
        (I64, int(1 << 24), F32, float(16777216.0)),
        (I64, int(1 << 62), Bf16, float(2f64.powi(62))),
        (F32, float(1.0), Bool, true.into()),
    ];
    let casualties = [
        (F64, float(1e300), F32, float(f64::INFINITY)),
        (F32, float(65520.0), F16, float(f64::INFINITY)),
        (F32, float(f32::MAX.into()), Bf16, float(f64::INFINITY)),
        (F32, float(1.5), I64, int(1)),
        (F32, float(-1.5), U8, int(0)),
        (F32, float(f64::NAN), I32, int(0)),
        (F32, float(f64::INFINITY), I8, int(127)),
        (F32, float(2f64.powi(31)), I32, int(i32::MAX.into())),
        (F64, float(2f64.powi(64)), U64, int(u64::MAX.into())),
        (I64, int((1 << 24) + 1), F32, float(16777216.0)),
        (I64, int(i64::MAX.into()), F64, float(2f64.powi(63))),
        (I32, int(300), U8, int(44)),
        (I8, int(-1), U64, int(u64::MAX.into())),
        (U8, int(2), Bool, true.into()),
        (F32, float(f64::NAN), Bool, true.into()),
    ];
    let all = survivors.map(|case| (case, true)).into_iter().chain(casualties.map(|c| (c, false)));
    for ((from, value, to, converted), survives) in all {
        let (input, expected) = (list(from, vec![value.clone()]), list(to, vec![converted]));
        expected.assert_is(&input.tensor().cast_lossy(to).unwrap(), &input);
        assert_eq!(input.tensor().cast(to).ok(), survives.then(|| expected.tensor()), "{input:?}");
        let lossy_and_empty = Frame::new(to, &[0]).cast_mode(CastMode::Lossy);
        assert_eq!(lossy_and_empty.pad_value(&value).is_ok(), survives, "{value} pads {to}");
    }
}

#[test]
fn text_and_numbers_never_convert() {
    for (from, to) in numbers().flat_map(|dtype| [(dtype, Str), (Str, dtype)]) {
        for len in [0, 1] {
            let input = with_dtype!(from, T => Tensor::from(vec![T::default(); len]));
            assert_eq!(input.cast_lossy(to), Err(TensorError::TextAndNumbers { from, to }));
        }
        let value = if from == Str { "1".into() } else { Scalar::Int(1) };
        assert_eq!(value.cast(to), Err(TensorError::Inexact { value, index: vec![], dtype: to }));
    }
}
