use std::ops::Bound::{Excluded, Included, Unbounded};

use proptest::prelude::*;
use proptest::sample::select;
use tensorfeed_core_tensor::{DType, Number, Scalar, Tensor, bf16, f16, unravel, with_number};
use tensorfeed_shape::broadcast_to;
use tensorfeed_validate::{Interval, Ordered, Pattern, TensorSpec, ValidationError};

use crate::generate::{BOUNDARIES, THREAD_BYTES, any_input, config, edges, lossy, order, small};

fn any_shape(dtype: DType) -> TensorSpec {
    TensorSpec::new(dtype, Pattern::any())
}

fn assert_intervals_are_exact<T: Ordered>(ends: &[Scalar], values: &[T]) {
    for end in ends {
        let intervals = [
            (Included(end), Unbounded),
            (Excluded(end), Unbounded),
            (Unbounded, Included(end)),
            (Unbounded, Excluded(end)),
        ]
        .map(Interval::<T>::new);
        for &value in values {
            let side = order(&value.into(), end);
            let expected =
                side.map(|side| [side.is_ge(), side.is_gt(), side.is_le(), side.is_lt()]);
            let found = intervals.map(|interval| interval.contains(value));
            assert_eq!(found, expected.unwrap_or_default(), "{} {value:?} against {end}", T::DTYPE);
        }
    }
}

#[test]
fn an_interval_is_exact_at_the_edges_of_every_dtype() {
    let beyond =
        [true.into(), false.into(), Scalar::Int(i128::MAX >> 30), Scalar::Int(i128::MIN >> 30)];
    let ends = [edges(), beyond.into()].concat();
    for dtype in DType::ALL {
        with_number!(dtype, T => {
            assert_intervals_are_exact(&ends, &Vec::from_iter(edges().iter().map(lossy::<T>)));
        }, str => {});
    }
}

#[test]
fn an_interval_is_exact_for_every_half_float() {
    let ends = [0.into(), (-0.1).into(), 2049.into(), 1e39.into()];
    assert_intervals_are_exact(&ends, &Vec::from_iter((0..=u16::MAX).map(f16::from_bits)));
    assert_intervals_are_exact(&ends, &Vec::from_iter((0..=u16::MAX).map(bf16::from_bits)));
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_first_value_that_is_not_admitted_is_reported(
        input in prop_oneof![any_input(edges), any_input(small)],
        finite: bool,
        ends in proptest::option::of([select(edges()), select(edges())]),
    ) {
        let at_most = |a: &Scalar, b: &Scalar| order(a, b).is_some_and(|order| order.is_le());
        let range = ends.and_then(|[a, b]| [[a.clone(), b.clone()], [b, a]].into_iter().find(|[a, b]| at_most(a, b)));
        let mut spec = any_shape(DType::F32);
        if finite {
            spec = spec.finite().unwrap();
        }
        if let Some([min, max]) = range.clone() {
            spec = spec.within(min, max).unwrap();
        }
        let failure = |(position, value): (usize, Scalar)| {
            let index = unravel(position, input.shape());
            if finite && matches!(value, Scalar::Float(value) if !value.is_finite()) {
                return Some(ValidationError::NotFinite { value, index });
            }
            let range = range.clone().filter(|[min, max]| !(at_most(min, &value) && at_most(&value, max)));
            Some(ValidationError::OutOfRange { range: range?.into(), value, index })
        };
        let expected = match input.dtype() {
            DType::Str => spec.checks_values().then_some(ValidationError::Text),
            _ => input.scalars().into_iter().enumerate().find_map(failure),
        };
        prop_assert_eq!(input.with(|tensor| spec.check_values(tensor)).err(), expected);
    }
}

fn assert_finds_each<T: Number>(len: usize, positions: impl IntoIterator<Item = usize>) {
    let spec = any_shape(T::DTYPE).within(0, 0.5).unwrap();
    let mut values = vec![T::default(); len];
    spec.check(&values).unwrap();
    for position in positions {
        values[position] = 1.cast_lossy();
        let error = spec.check(&values).unwrap_err();
        assert!(matches!(error, ValidationError::OutOfRange { index, .. } if index == [position]));
        values[position] = T::default();
    }
}

#[test]
fn one_bad_value_is_found_at_any_position() {
    for dtype in DType::ALL {
        for len in BOUNDARIES {
            let positions =
                (0..len).filter(|position| len < 70 || position % 97 == 0 || position + 3 > len);
            with_number!(dtype, T => assert_finds_each::<T>(len, positions), str => {});
        }
    }
}

#[test]
fn one_bad_value_is_found_in_any_threads_part() {
    let len = THREAD_BYTES / size_of::<f64>();
    assert_finds_each::<f64>(len - 1, [len - 2]);
    assert_finds_each::<f64>(len + 3, (0..len).step_by(len / 9 - 7).chain([len + 2]));
}

#[test]
fn the_repeats_of_a_broadcast_view_are_not_visited() {
    let values = Tensor::from(&[0.5, f64::NAN]);
    let wide = broadcast_to(&values, &[1 << 30, 2]).unwrap().permute(&[1, 0]).unwrap();
    let error = any_shape(DType::F64).finite().unwrap().check(&wide).unwrap_err();
    assert_eq!(error.to_string(), "expected finite values, found NaN at index [1, 0]");
}

#[test]
fn ranges_narrow_and_are_never_empty() {
    let spec = any_shape(DType::I64).within(0, 10).unwrap().within(-5, 7.5).unwrap();
    assert_eq!(spec.range(), Some(&[0.into(), 7.5.into()]));
    for (min, max) in [(8.into(), 9.into()), (f64::NAN.into(), 1.into()), (0.into(), "a".into())] {
        let error = spec.clone().within(Scalar::clone(&min), Scalar::clone(&max)).unwrap_err();
        assert!(matches!(error, ValidationError::EmptyRange { .. }), "{min} {max}");
    }
    assert_eq!(any_shape(DType::Str).finite(), Err(ValidationError::Text));
}
