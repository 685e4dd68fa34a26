//! Every `f16` and `bf16`, and every tie between two of them.

use tensorfeed_core_tensor::{DType, Scalar, Tensor, bf16, f16};

use crate::generate::numbers;
use crate::reference::{Plain, convert};

/// Compares the lossy cast of all values, and the checked one of those that survive.
fn assert_converts(from: DType, values: &[Scalar], to: DType) {
    let list = |dtype, values: Vec<Scalar>| Plain { dtype, shape: vec![values.len()], values };
    let (converted, survives): (Vec<_>, Vec<_>) =
        values.iter().map(|value| convert(value, to)).unzip();
    let survivors = |values: &[Scalar]| {
        values.iter().zip(&survives).filter(|pair| *pair.1).map(|pair| pair.0.clone()).collect()
    };
    let checked = list(from, survivors(values)).tensor().cast(to).unwrap();
    list(to, survivors(&converted)).assert_is(&checked, &(from, to));
    let lossy = list(from, values.to_vec()).tensor().cast_lossy(to).unwrap();
    list(to, converted).assert_is(&lossy, &(from, to));
}

fn value(dtype: DType, bits: u16) -> f64 {
    match dtype {
        DType::F16 => f16::from_bits(bits).to_f64(),
        _ => bf16::from_bits(bits).to_f64(),
    }
}

#[test]
fn every_half_converts_to_every_number() {
    for from in [DType::F16, DType::Bf16] {
        let values: Vec<_> = (0..=u16::MAX).map(|bits| Scalar::Float(value(from, bits))).collect();
        numbers().for_each(|to| assert_converts(from, &values, to));
    }
}

#[test]
fn numbers_round_once_around_every_tie() {
    for to in [DType::F16, DType::Bf16] {
        let finite = (0..).take_while(|&bits| value(to, bits).is_finite());
        let tie_above = |bits| match (value(to, bits), value(to, bits + 1)) {
            (last, f64::INFINITY) => last + (last - value(to, bits - 1)) / 2.0,
            (low, high) => (low + high) / 2.0,
        };
        let ties: Vec<f64> = finite.map(tie_above).flat_map(|tie| [tie, -tie]).collect();

        let doubles = ties.iter().flat_map(|tie| [tie.next_down(), *tie, tie.next_up()]);
        assert_converts(DType::F64, &Vec::from_iter(doubles.map(Scalar::from)), to);
        let singles = ties.iter().map(|&tie| tie as f32);
        let singles = singles.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]);
        assert_converts(DType::F32, &Vec::from_iter(singles.map(Scalar::from)), to);

        let whole = ties.iter().filter(|tie| (1.0..2e19).contains(&tie.abs()));
        let whole = whole.flat_map(|&tie| [-1, 0, 1].map(|step| Scalar::Int(tie as i128 + step)));
        let mut whole: Vec<_> = whole.collect();
        whole.dedup();
        for from in numbers().filter(|dtype| dtype.is_integer()) {
            let held: Vec<_> = whole.iter().filter(|n| convert(n, from).1).cloned().collect();
            assert_converts(from, &held, to);
        }
    }
}

#[test]
fn no_nan_becomes_a_number() {
    let payloads = (0..23).flat_map(|bit| [1 << bit, (2 << bit) - 1]);
    let nans = payloads.flat_map(|payload| [0x7f80_0000 | payload, 0xff80_0000 | payload]);
    let nans = Tensor::from(Vec::from_iter(nans.map(f32::from_bits)));
    let (halves, brains) = (nans.cast(DType::F16).unwrap(), nans.cast(DType::Bf16).unwrap());
    assert!(halves.as_slice::<f16>().unwrap().iter().all(|value| value.is_nan()));
    assert!(brains.as_slice::<bf16>().unwrap().iter().all(|value| value.is_nan()));
}
