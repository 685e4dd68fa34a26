//! `PadEnd`, and the two operations that are its limits: all padding, and none.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tensorfeed_core_tensor::ndarray::{Array2, s};
use tensorfeed_core_tensor::{DType, Scalar, Side, Tensor, TensorError};
use tensorfeed_transform::{Fill, PadEnd, TypeCast};

use crate::generate::{THREAD_BYTES, any_input, config, dtype, edges, position, small, texts};
use crate::{run, tabulate};

fn value() -> impl Strategy<Value = Scalar> {
    prop_oneof![3 => select(small()), 1 => select(edges()), 1 => select(texts())]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn padding_follows_the_end_of_each_axis(
        input in any_input(edges),
        changes in vec(proptest::option::of(-1..=2_isize), 6),
        value in proptest::option::of(value()),
        truncate: bool,
    ) {
        let (dtype, own, values) = (input.dtype(), input.shape(), input.scalars());
        let widths = own.iter().zip(changes).map(|(size, change)| Some(size.saturating_add_signed(change?)));
        let widths = Vec::from_iter(widths);
        let shape = Vec::from_iter(widths.iter().zip(own).map(|(width, &size)| width.unwrap_or(size)));
        let mut pad_end = PadEnd::new(widths).unwrap();
        if let Some(value) = value.clone() {
            pad_end = pad_end.value(value);
        }
        if truncate {
            pad_end = pad_end.cut(Side::Right);
        }
        let pad = value.unwrap_or_else(|| if dtype == DType::Str { "".into() } else { 0.into() });
        let expected = tabulate(dtype, &shape, |index| {
            let real = index.iter().zip(own).all(|(index, size)| index < size);
            if real { &values[position(index, own)] } else { &pad }.clone()
        });
        let cuts = own.iter().zip(&shape).any(|(size, width)| size > width);
        let expected = expected.filter(|_| pad.cast(dtype).is_ok() && (truncate || !cuts));
        prop_assert_eq!(run(pad_end, &input), expected);
    }

    #[test]
    fn a_fill_keeps_the_shape_and_the_dtype(input in any_input(small), value in value()) {
        let expected = tabulate(input.dtype(), input.shape(), |_| value.clone());
        let expected = expected.filter(|_| value.cast(input.dtype()).is_ok());
        prop_assert_eq!(run(Fill::new(value), &input), expected);
    }

    #[test]
    fn a_type_cast_is_checked_unless_it_is_lossy(
        input in prop_oneof![any_input(small), any_input(edges)],
        dtype in dtype(),
    ) {
        let expected = Tensor::from_scalars(dtype, input.shape(), &input.scalars()).ok();
        let expected = expected.filter(|_| (dtype == DType::Str) == (input.dtype() == DType::Str));
        prop_assert_eq!(run(TypeCast::new(dtype), &input), expected);
        let lossy = input.with(|tensor| tensor.cast_lossy(dtype).ok());
        prop_assert_eq!(run(TypeCast::new(dtype).lossy(), &input), lossy);
    }
}

#[test]
fn threads_pad_and_fill_alike() {
    for (rows, width) in [(THREAD_BYTES / 64 + 1, 3), (5, THREAD_BYTES / 64)] {
        let input =
            Array2::from_shape_fn((rows, width), |(row, column)| (row * width + column) as i64);
        let mut expected = Array2::from_elem((rows + 2, width + 1), -1);
        expected.slice_mut(s![..rows, ..width]).assign(&input);
        let padded = PadEnd::new([rows + 2, width + 1]).unwrap().value(-1).apply(&input).unwrap();
        assert!(padded.into_vec::<i64>().unwrap() == expected.as_slice().unwrap());
    }
    let zeros = vec![0i64; THREAD_BYTES / 8 + 1];
    assert!(Fill::new(9).apply(&zeros).unwrap().into_vec::<i64>().unwrap() == vec![9; zeros.len()]);
}

#[test]
fn a_shape_that_does_not_suit_is_an_error() {
    let error = PadEnd::new([2]).unwrap().apply(&[1, 2, 3]);
    assert_eq!(error, Err(TensorError::TooLong { axis: 0, size: 3, width: 2 }.into()));
    let error = PadEnd::new([2, 2]).unwrap().apply(&[1]);
    assert_eq!(error, Err(TensorError::Rank { expected: 2, found: 1 }.into()));
    assert!(PadEnd::new([usize::MAX / 2, 4]).is_err());
    assert!(PadEnd::new(std::iter::repeat(1)).is_err());
    assert!(PadEnd::new([Some(usize::MAX / 2), None]).unwrap().apply(&[[1, 2, 3]]).is_err());
}
