//! Seeded inputs, and short ways to say what is expected.

use std::fmt::{Debug, Display};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tensorfeed_collate::ndarray::{ArrayD, Axis, Dimension, IxDyn, Slice, indices};
use tensorfeed_collate::{DType, Sample, Scalar, Tensor};
use tensorfeed_core_tensor::{Element, with_dtype};

pub(crate) fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 1024,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Layout {
    RowMajor,
    ColumnMajor,
    Reversed,
    Stepped,
}

pub(crate) fn layout() -> impl Strategy<Value = Layout> {
    use Layout::*;
    prop::sample::select(&[RowMajor, ColumnMajor, Reversed, Stepped])
}

/// An input dtype, and an output dtype that holds its [`element`]s.
pub(crate) fn dtypes() -> impl Strategy<Value = (DType, DType)> {
    let any = || prop::sample::select(&DType::ALL);
    (any(), any()).prop_map(|(from, to)| match (from, to) {
        (DType::Str, _) | (_, DType::Str | DType::Bool) => (from, from),
        pair => pair,
    })
}

/// A small value of `dtype` that tells samples and indices apart.
pub(crate) fn element(dtype: DType, sample: usize, index: &[usize]) -> Scalar {
    let number = index.iter().fold(sample * 17, |number, index| number * 5 + index) % 113;
    match dtype {
        DType::Bool => (number % 3 > 0).into(),
        DType::Str => number.to_string().into(),
        _ => number.into(),
    }
}

pub(crate) fn tensor_of(
    dtype: DType,
    shape: &[usize],
    element: impl Fn(&[usize]) -> Scalar,
) -> Tensor<'static> {
    let scalars = indices(shape).into_iter().map(|index| element(index.slice()));
    Tensor::from_scalars(dtype, shape, &Vec::from_iter(scalars)).unwrap()
}

pub(crate) fn row(dtype: DType, sample: usize, shape: &[usize], layout: Layout) -> Tensor<'static> {
    relaid(tensor_of(dtype, shape, |index| element(dtype, sample, index)), layout)
}

pub(crate) fn relaid(tensor: Tensor<'_>, layout: Layout) -> Tensor<'static> {
    with_dtype!(tensor.dtype(), T => laid_out(tensor.into_array::<T>().unwrap(), layout).into())
}

fn laid_out<T: Element>(array: ArrayD<T>, layout: Layout) -> ArrayD<T> {
    let shape = array.shape();
    let blank = |shape: Vec<usize>| ArrayD::<T>::default(IxDyn(&shape));
    let mut out = match layout {
        Layout::RowMajor => return array,
        Layout::ColumnMajor => blank(shape.iter().rev().copied().collect()).reversed_axes(),
        Layout::Reversed => {
            let mut out = blank(shape.to_vec());
            (0..shape.len()).for_each(|axis| out.invert_axis(Axis(axis)));
            out
        }
        Layout::Stepped => {
            let mut out = blank(shape.iter().map(|size| size * 2).collect());
            out.slice_each_axis_inplace(|_| Slice::new(0, None, 2));
            out
        }
    };
    out.assign(&array);
    out
}

/// Samples with one key.
pub(crate) fn keyed<'a, V>(key: &'a str, values: &'a [V]) -> Vec<Sample<'a>>
where
    V: tensorfeed_collate::AsTensor,
{
    values.iter().map(|value| Sample::new().with(key, value)).collect()
}

#[track_caller]
pub(crate) fn message(result: Result<impl Debug, impl Display>) -> String {
    result.map_err(|error| error.to_string()).unwrap_err()
}
