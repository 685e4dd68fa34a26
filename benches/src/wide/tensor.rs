//! Layouts, sums and checks.

use std::iter;

use anyhow::Result;
use half::f16;
use ndarray::{Array2, Array3, ArrayView, Dimension, s};
use tensorfeed::{
    shape::{Pattern, broadcast_to, sum_to_into},
    tensor::{AsTensor, CastMode, DType, Tensor},
    validate::TensorSpec,
};

use super::{Case, Features};
use crate::{
    plain::{lines, make_room, refill},
    row::Row,
};

pub(super) const FEATURES: Features = &[
    ("tensor-transposed", |case| {
        let matrix = case.matrix();
        contiguous(case, matrix.t())
    }),
    ("tensor-stepped", |case| {
        let matrix = case.matrix();
        contiguous(case, matrix.slice(s![.., ..;2]))
    }),
    ("tensor-reversed", |case| {
        let matrix = case.matrix();
        contiguous(case, matrix.slice(s![.., ..;-1]))
    }),
    ("tensor-cropped", |case| {
        let matrix = case.matrix();
        contiguous(case, matrix.slice(s![1.., 1..]))
    }),
    ("tensor-permuted", |case| {
        let (rows, columns) = case.sides();
        let image =
            Array3::from_shape_simple_fn((rows / 4, columns, 4), || case.data.value(0.0..=1.0));
        contiguous(case, image.view().permuted_axes([2, 0, 1]))
    }),
    ("tensor-transposed-cast", |case| {
        let matrix = case.matrix();
        case.filling(
            |out| Tensor::from(matrix.t()).cast_into(DType::F64, CastMode::Checked, out),
            |out| copy_lines(matrix.t(), out, f64::from),
        )
    }),
    ("tensor-nested", |case| {
        let lists = Vec::from_iter(case.matrix().outer_iter().map(|row| row.to_vec()));
        case.making(|| lists.as_tensor(), || lists.concat())
    }),
    ("tensor-typed-cast", |case| {
        let ids = case.data.values(case.cells, 0..=30_521_u32);
        case.making(
            || Tensor::from(&ids).cast(DType::I64)?.into_vec::<i64>(),
            || Vec::from_iter(ids.iter().map(|&id| i64::from(id))),
        )
    }),
    ("shape-broadcast", |case| {
        let (rows, columns) = case.sides();
        let column = case.data.matrix(rows, 1);
        case.filling(
            |out| {
                anyhow::Ok(broadcast_to(&column, &[rows, columns])?.cast_into(
                    DType::F32,
                    CastMode::Checked,
                    out,
                )?)
            },
            |out| {
                make_room(out, rows * columns);
                column.iter().for_each(|&value| out.extend(iter::repeat_n(value, columns)));
            },
        )
    }),
    ("shape-sum-rows", |case| {
        let matrix = summed(case);
        case.filling(
            |out| sum_to_into(&matrix, &[matrix.nrows(), 1], out),
            |out| refill(out, matrix.outer_iter().map(|row| row.sum())),
        )
    }),
    ("shape-sum-all", |case| {
        let matrix = summed(case);
        case.filling(|out| sum_to_into(&matrix, &[], out), |out| *out = matrix.sum())
    }),
    ("shape-sum-integers", |case| {
        let values = case.matrix().mapv(|value| (value * 100.0) as i32);
        case.filling(
            |out| sum_to_into(&values, &[values.ncols()], out),
            |out| *out = sum_columns(&values, i64::from),
        )
    }),
    ("shape-sum-halves", |case| {
        let values = summed(case).mapv(f16::from_f32);
        case.filling(
            |out| sum_to_into(&values, &[values.ncols()], out),
            |out| refill(out, sum_columns(&values, f32::from).into_iter().map(f16::from_f32)),
        )
    }),
    ("validate-finite", |case| {
        let values = case.data.values(case.cells, -1.0..=1.0_f32);
        let spec = TensorSpec::parse(DType::F32, "length")?.finite()?;
        case.making(
            || spec.check(&values).map(|()| true),
            || values.iter().fold(true, |ok, value| ok & value.is_finite()),
        )
    }),
    ("validate-ids", |case| {
        let ids = case.data.values(case.cells, 0..=30_521_i64);
        let spec = TensorSpec::parse(DType::I64, "length")?.within(0, 30_521)?;
        case.making(
            || spec.check(&ids).map(|()| true),
            || ids.iter().fold(true, |ok, id| ok & (0..=30_521).contains(id)),
        )
    }),
    ("validate-stepped", |case| {
        let matrix = case.matrix();
        let view = matrix.slice(s![.., ..;2]);
        let spec = TensorSpec::new(DType::F32, Pattern::any()).within(-1, 1)?;
        case.making(
            || spec.check(&view).map(|()| true),
            || view.fold(true, |ok, value| ok & (value.abs() <= 1.0)),
        )
    }),
];

fn contiguous<D: Dimension>(case: &Case, view: ArrayView<f32, D>) -> Result<Row> {
    let tensor = Tensor::from(view.view());
    case.filling(
        |out| tensor.cast_into(DType::F32, CastMode::Checked, out),
        |out| copy_lines(view.view(), out, |value| value),
    )
}

/// Copies a view in row-major order, with a counted loop for each line.
fn copy_lines<T, D: Dimension>(view: ArrayView<f32, D>, out: &mut Vec<T>, cast: impl Fn(f32) -> T) {
    make_room(out, view.len());
    for line in view.rows() {
        match line.as_slice() {
            Some(values) => out.extend(values.iter().map(|&value| cast(value))),
            None => out.extend((0..line.len()).map(|index| cast(line[index]))),
        }
    }
}

/// Small whole numbers, whose sums are exact in any order.
fn summed(case: &mut Case) -> Array2<f32> {
    case.matrix().mapv(f32::round)
}

fn sum_columns<S: Copy, T>(matrix: &Array2<S>, widen: impl Fn(S) -> T) -> Vec<T>
where
    T: Copy + Default + std::ops::AddAssign,
{
    let mut sums = vec![T::default(); matrix.ncols()];
    for row in lines(matrix) {
        iter::zip(&mut sums, row).for_each(|(sum, &value)| *sum += widen(value));
    }
    sums
}
