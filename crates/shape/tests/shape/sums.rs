use proptest::prelude::*;
use tensorfeed_core_tensor::ndarray::{ArrayD, Axis};
use tensorfeed_core_tensor::{DType, Number, Scalar, Tensor, bf16, f16, with_number};
use tensorfeed_shape::{ShapeError, sum_to, sum_to_into};

use crate::generate::{
    BOUNDARIES, Input, Panicking, THREAD_BYTES, any_input, assert_a_panic_empties, config, edges,
    indices, input, lossy, position, small,
};

/// Sets to 1 the axes whose bits are set, and drops up to `dropped` of those in front.
fn narrowed(shape: &[usize], bits: u8, dropped: usize) -> Vec<usize> {
    let ones =
        shape.iter().enumerate().map(|(axis, &size)| if bits >> axis & 1 == 1 { 1 } else { size });
    ones.enumerate()
        .skip_while(|&(axis, size)| axis < dropped && size == 1)
        .map(|(_, size)| size)
        .collect()
}

/// For whole values. `None` if a sum does not fit.
fn plain_sum(input: &Input, shape: &[usize]) -> Option<Tensor<'static>> {
    let mut sums = vec![0; shape.iter().product()];
    for (index, value) in indices(input.shape()).zip(input.scalars()) {
        let own =
            index[index.len() - shape.len()..].iter().zip(shape).map(|(index, size)| index % size);
        sums[position(&Vec::from_iter(own), shape)] += match value {
            Scalar::Int(value) => value,
            whole => lossy::<i64>(&whole).into(),
        };
    }
    let scalar =
        |sum| if input.dtype().is_float() { Scalar::Float(sum as f64) } else { Scalar::Int(sum) };
    Tensor::from_scalars(input.dtype(), shape, &Vec::from_iter(sums.into_iter().map(scalar))).ok()
}

fn integers() -> impl Strategy<Value = Input> {
    let dtypes = Vec::from_iter(DType::ALL.into_iter().filter(|dtype| dtype.is_integer()));
    (proptest::sample::select(dtypes), crate::generate::shape())
        .prop_flat_map(|(dtype, shape)| input(dtype, shape, edges()))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_sum_is_exact_or_an_error(
        input in prop_oneof![2 => any_input(small), 1 => integers()],
        bits: u8,
        dropped in 0..4_usize,
    ) {
        let shape = narrowed(input.shape(), bits, dropped);
        let mut out = Tensor::from(vec![7u8; 3]);
        match input.with(|tensor| sum_to_into(tensor, &shape, &mut out)) {
            Ok(()) => prop_assert_eq!(Some(out), plain_sum(&input, &shape)),
            Err(ShapeError::Text) => prop_assert_eq!(input.dtype(), DType::Str),
            Err(ShapeError::Sum { .. }) => prop_assert!(out.is_empty() && plain_sum(&input, &shape).is_none()),
            Err(error) => panic!("{error}"),
        }
    }

    #[test]
    fn rounding_does_not_depend_on_layout(input in any_input(edges), bits: u8) {
        let shape = narrowed(input.shape(), bits, 0);
        input.with(|tensor| assert_eq!(sum_to(tensor, &shape), sum_to(&tensor.contiguous().unwrap(), &shape)));
    }
}

fn assert_sums_like_ndarray(wide: &[usize], bits: u8) {
    let values =
        (0..wide.iter().product::<usize>() as i64).map(|position| position * 7919 % 1009 - 500);
    let mut expected = ArrayD::from_shape_vec(wide, values.collect()).unwrap();
    let input = Tensor::from(expected.clone());
    for axis in (0..wide.len()).filter(|axis| bits >> axis & 1 == 1).map(Axis) {
        expected = expected.sum_axis(axis).insert_axis(axis);
    }
    // Floats have loops of their own, and hold these sums exactly.
    for dtype in [DType::I64, DType::F32, DType::F64] {
        let sums = sum_to(&input.cast(dtype).unwrap(), &narrowed(wide, bits, 0)).unwrap();
        let expected = Tensor::from(&expected).cast(dtype).unwrap();
        assert!(sums == expected, "{dtype}{wide:?} over {bits:b}");
    }
}

#[test]
fn every_row_count_and_width_near_a_boundary_is_summed() {
    for rows in &BOUNDARIES[..20] {
        for width in BOUNDARIES[..17].iter().filter(|&width| rows * width < 9000) {
            assert_sums_like_ndarray(&[2, *rows, *width], 0b010);
        }
    }
    for wide in [[3, 2, 2049], [70, 2, 31], [2049, 2, 1]] {
        assert_sums_like_ndarray(&wide, 0b010);
    }
}

#[test]
fn threads_share_the_input_or_the_output() {
    let len = THREAD_BYTES / size_of::<i64>();
    for (wide, bits) in [
        (&[len - 1][..], 0b1),
        (&[len + 1], 0b1),
        (&[len / 100 + 1, 100], 0b01),
        (&[len / 3 + 1, 3], 0b01),
        (&[9, len / 9 + 1], 0b01),
        (&[len / 100 + 1, 100], 0b10),
        (&[2, 3, len / 6 + 1], 0b101),
        (&[2, 1025, 3, 43, 1], 0b01010),
    ] {
        assert_sums_like_ndarray(wide, bits);
    }
}

#[test]
fn rounding_does_not_depend_on_the_number_of_threads() {
    let values = Vec::from_iter((0..THREAD_BYTES / 8).map(|position| 1.0 / (position + 1) as f64));
    let tensor = Tensor::new(&[values.len() / 8, 8], &values).unwrap();
    for shape in [&[][..], &[8], &[values.len() / 8, 1]] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| sum_to(&tensor, shape).unwrap())
        });
        assert!(one == three);
    }
}

#[test]
fn small_terms_are_not_lost_beside_a_large_total() {
    assert_eq!(sum_to(&vec![f16::ONE; 4096], &[]).unwrap(), Tensor::scalar(f16::from_f32(4096.0)));
    assert_eq!(
        sum_to(&vec![bf16::ONE; 1024], &[]).unwrap(),
        Tensor::scalar(bf16::from_f32(1024.0))
    );
    let values = [vec![16_777_216f32], vec![1.0; 10_000]].concat();
    let sum = sum_to(&values, &[]).unwrap().into_vec::<f32>().unwrap()[0];
    // A running sum in `f32` would lose all the ones. Only those in the first run may round away.
    assert!((sum - 16_787_216.0).abs() <= 64.0, "{sum}");
}

#[test]
fn only_a_float_sum_that_ends_out_of_range_is_an_error() {
    let largest = [f16::MAX.to_f64(), bf16::MAX.to_f64(), f32::MAX.into(), f64::MAX];
    for (dtype, max) in [DType::F16, DType::Bf16, DType::F32, DType::F64].into_iter().zip(largest) {
        let tensor = |shape: &[usize], values: &[f64]| {
            with_number!(dtype, T => {
                Tensor::new(shape, Vec::from_iter(values.iter().map(|value| value.cast_lossy::<T>()))).unwrap()
            }, str => unreachable!())
        };
        let (inf, nan) = (f64::INFINITY, f64::NAN);
        let rows = [
            [max, max, -max],
            [inf, -max, -max],
            [inf, -inf, 0.0],
            [nan, 1.0, 1.0],
            [1e-310, 0.0, 0.0],
        ];
        let sums = sum_to(&tensor(&[5, 3], rows.as_flattened()), &[5, 1]);
        assert_eq!(sums.unwrap(), tensor(&[5, 1], &[max, inf, nan, nan, 1e-310]));
        let error = sum_to(&tensor(&[2, 2], &[inf, max, 1.0, max]), &[2]).unwrap_err();
        assert_eq!(error, ShapeError::Sum { index: vec![1], dtype });
    }
}

#[test]
fn an_integer_sum_may_leave_the_range_on_its_way() {
    assert_eq!(sum_to(&[i64::MAX, 1, -2], &[]).unwrap(), Tensor::scalar(i64::MAX - 1));
    let error = sum_to(&[[1u8, 200], [2, 100]], &[2]).unwrap_err();
    assert_eq!(error.to_string(), "the sum at index [1] does not fit u8");
}

#[test]
fn the_shape_must_broadcast_to_the_tensors() {
    for shape in [&[2][..], &[0], &[1, 3]] {
        let error = sum_to(&[1, 2, 3], shape).unwrap_err();
        assert_eq!(error, ShapeError::NotBroadcast { narrow: shape.to_vec(), wide: vec![3] });
    }
}

#[test]
fn an_output_keeps_its_memory() {
    let mut out = sum_to(&[[1, 2, 3], [4, 5, 6]], &[3]).unwrap();
    let address = out.as_slice::<i32>().unwrap().as_ptr();
    sum_to_into(&[[1, 2], [3, 4]], &[2], &mut out).unwrap();
    assert_eq!(out.as_slice::<i32>().unwrap(), [4, 6]);
    assert_eq!(out.as_slice::<i32>().unwrap().as_ptr(), address);
}

#[test]
fn an_input_that_panics_leaves_no_earlier_result() {
    assert_a_panic_empties(|out| sum_to_into(&Panicking, &[], out));
}

#[test]
fn every_half_float_survives_a_sum_with_zero() {
    fn assert_survive<T: Number>(from_bits: fn(u16) -> T) {
        let halves = Vec::from_iter((0..=u16::MAX).map(from_bits));
        let rows = [halves.clone(), vec![T::default(); halves.len()]];
        assert!(sum_to(&rows, &[halves.len()]).unwrap() == Tensor::from(halves));
    }
    assert_survive(f16::from_bits);
    assert_survive(bf16::from_bits);
}
