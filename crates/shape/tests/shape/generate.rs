//! Seeded tensors of every dtype, rank and layout. The tests of validate and transform share them.

#![allow(dead_code, reason = "each crate's tests use a part")]

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tensorfeed_core_tensor::ndarray::{ArrayD, Axis, Slice};
use tensorfeed_core_tensor::{
    AsTensor, DType, Element, Number, Scalar, Tensor, TensorError, unravel, with_dtype, with_number,
};

/// Lengths on both sides of every vector width and block size.
pub(crate) const BOUNDARIES: [usize; 22] =
    [0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129, 255, 257, 1023, 1025];

/// A job of this many bytes is shared between threads.
pub(crate) const THREAD_BYTES: usize = 1 << 20;

pub(crate) fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// A tensor whose elements lie in memory in any of the ways that they can.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    stored: Tensor<'static>,
    shape: Vec<usize>,
}

impl Input {
    /// Repeats the axes that are stored with size 1.
    pub(crate) fn with<R>(&self, use_it: impl FnOnce(&Tensor<'_>) -> R) -> R {
        with_dtype!(self.stored.dtype(), T => {
            let view = self.stored.view::<T>().unwrap();
            use_it(&view.broadcast(&self.shape[..]).unwrap().into())
        })
    }

    pub(crate) fn dtype(&self) -> DType {
        self.stored.dtype()
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// In row-major order.
    pub(crate) fn scalars(&self) -> Vec<Scalar> {
        self.with(|tensor| tensor.to_scalars().unwrap())
    }
}

pub(crate) fn dtype() -> impl Strategy<Value = DType> {
    select(&DType::ALL[..])
}

/// Ranks 0 to 6 with short axes, some of size 0, or two axes of which one is near a boundary.
pub(crate) fn shape() -> impl Strategy<Value = Vec<usize>> {
    let size = prop_oneof![1 => Just(0), 20 => 1..=3_usize];
    let long = (select(&BOUNDARIES[..]), 1..=3_usize).prop_map(|(long, short)| vec![long, short]);
    prop_oneof![3 => vec(size, 0..=6), 1 => long.prop_shuffle()]
}

/// Numbers at which the dtypes end or lose precision.
pub(crate) fn edges() -> Vec<Scalar> {
    let tops = [0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64].map(|power| 1_i128 << power);
    let integers = tops.into_iter().flat_map(|top| [top - 1, top, top + 1, -top, -top - 1]);
    let integers = integers.filter(|value| (i64::MIN.into()..=u64::MAX.into()).contains(value));
    let floats =
        [0.0, 0.1, 1.0, 1.5, 1e-45, 1e-320, 65504.0, 2e19, 3.4e38, f64::MAX, f64::INFINITY];
    let floats = floats.into_iter().flat_map(|value| [value, -value]);
    let tops = [2f64.powi(63), 2f64.powi(64), f64::NAN];
    integers.map(Scalar::Int).chain(floats.chain(tops).map(Scalar::Float)).collect()
}

pub(crate) fn small() -> Vec<Scalar> {
    (0..3).map(Scalar::Int).collect()
}

pub(crate) fn texts() -> Vec<Scalar> {
    ["", "a", "ab", "B", "é", "\u{ff5e}", "\u{1f600}"].map(Scalar::from).into()
}

/// A tensor of values drawn from `pool`, each converted lossily. Text has a pool of its own.
pub(crate) fn input(
    dtype: DType,
    shape: Vec<usize>,
    pool: Vec<Scalar>,
) -> impl Strategy<Value = Input> {
    (any::<u64>(), 0..5).prop_map(move |(seed, layout)| {
        let repeated = |axis: usize| layout == 4 && seed >> axis & 1 == 1;
        let sizes = shape.iter().enumerate();
        let stored: Vec<_> = sizes.map(|(axis, &size)| if repeated(axis) { 1 } else { size }).collect();
        let pool = with_number!(dtype,
            T => Tensor::from(Vec::from_iter(pool.iter().map(lossy::<T>))),
            str => Tensor::from_scalars(dtype, &[texts().len()], &texts()).unwrap(),
        );
        let stored = with_dtype!(dtype, T => draw::<T>(pool.as_slice().unwrap(), &stored, seed, layout).into());
        Input { stored, shape: shape.clone() }
    })
}

/// Any dtype and shape.
pub(crate) fn any_input(pool: fn() -> Vec<Scalar>) -> impl Strategy<Value = Input> {
    (dtype(), shape()).prop_flat_map(move |(dtype, shape)| input(dtype, shape, pool()))
}

pub(crate) fn lossy<T: Number>(scalar: &Scalar) -> T {
    match *scalar {
        Scalar::Bool(value) => value.cast_lossy(),
        Scalar::Int(value) if value < 0 => (value as i64).cast_lossy(),
        Scalar::Int(value) => (value as u64).cast_lossy(),
        Scalar::Float(value) => value.cast_lossy(),
        Scalar::Text(_) => panic!("text is no number"),
    }
}

fn draw<T: Element>(pool: &[T], shape: &[usize], mut seed: u64, layout: i32) -> ArrayD<T> {
    let mut next = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        pool[(seed >> 33) as usize % pool.len()].clone()
    };
    let mut array = |shape: Vec<usize>| ArrayD::from_shape_simple_fn(shape, &mut next);
    match layout {
        1 => array(shape.iter().rev().copied().collect()).reversed_axes(),
        2 => {
            let mut array = array(shape.to_vec());
            (0..shape.len()).for_each(|axis| array.invert_axis(Axis(axis)));
            array
        }
        3 => {
            let step = |axis: usize| 1 + usize::from(axis + 2 >= shape.len());
            let mut array = array((0..shape.len()).map(|axis| step(axis) * shape[axis]).collect());
            array.slice_each_axis_inplace(|axis| Slice::new(0, None, step(axis.axis.0) as isize));
            array
        }
        _ => array(shape.to_vec()),
    }
}

/// Every index of a shape, in row-major order.
pub(crate) fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(|position| unravel(position, shape))
}

pub(crate) fn position(index: &[usize], shape: &[usize]) -> usize {
    index.iter().zip(shape).fold(0, |position, (index, size)| position * size + index)
}

/// The order of two scalars, by way of a whole part and a fraction, which are both exact.
pub(crate) fn order(a: &Scalar, b: &Scalar) -> Option<std::cmp::Ordering> {
    let parts = |scalar: &Scalar| match *scalar {
        Scalar::Bool(value) => (value.into(), 0.0),
        Scalar::Int(value) => (value, 0.0),
        Scalar::Float(value) if value.abs() > 1e30 => (value.signum() as i128 * i128::MAX, value),
        Scalar::Float(value) => (value.trunc() as i128, value.fract()),
        Scalar::Text(_) => panic!("text is no number"),
    };
    match (a, b) {
        (Scalar::Text(a), Scalar::Text(b)) => Some(a.chars().cmp(b.chars())),
        _ if parts(a).1.is_nan() || parts(b).1.is_nan() => None,
        _ => parts(a).partial_cmp(&parts(b)),
    }
}

/// A user's type with a bug.
pub(crate) struct Panicking;

impl AsTensor for Panicking {
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        panic!("no tensor today")
    }
}

#[track_caller]
pub(crate) fn assert_a_panic_empties<R>(call: impl FnOnce(&mut Tensor<'static>) -> R) {
    let mut out = Tensor::from(vec![7u8]);
    assert!(catch_unwind(AssertUnwindSafe(|| call(&mut out))).is_err());
    assert_eq!(out.shape(), [0]);
}
