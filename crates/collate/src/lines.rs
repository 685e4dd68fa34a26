//! What masks, positions and segment ids share: they are made of runs, line by line.

use std::ops::Range;

use tensorfeed_core_tensor::kernel::{Work, Writer, vectorized};
use tensorfeed_core_tensor::ndarray::ArrayD;
use tensorfeed_core_tensor::{DType, Number, Scalar, Tensor, TensorError, element_count};

use crate::CollateError;

/// Evaluates a write into `out` with `T` bound to a numeric dtype. On failure `out` is empty.
macro_rules! write_numbers {
    ($dtype:expr, $out:ident, $T:ident => $write:expr) => {
        tensorfeed_core_tensor::kernel::write_or_clear($out, |$out| {
            tensorfeed_core_tensor::with_number!($dtype, $T => $write, str => Err($crate::lines::not_text()))
        })
        .map_err($crate::CollateError::from)
    };
}
pub(crate) use write_numbers;

pub(crate) fn not_text() -> TensorError {
    TensorError::TextAndNumbers { from: DType::I64, to: DType::Str }
}

/// The typed, allocating form of a call that ends in `_into`.
pub(crate) fn new_array<T: Number>(
    write: impl FnOnce(DType, &mut Tensor<'static>) -> Result<(), CollateError>,
) -> Result<ArrayD<T>, CollateError> {
    let mut out = Tensor::default();
    write(T::DTYPE, &mut out)?;
    Ok(out.into_array()?)
}

/// Writes a tensor whose lines, along the last axis, `write_line` appends by their number.
#[inline]
pub(crate) fn write_lines<T: Number>(
    out: &mut Tensor<'static>,
    shape: &[usize],
    write_line: impl Fn(usize, &mut Writer<'_, T>) + Sync,
) -> Result<(), TensorError> {
    write_spans(
        out,
        shape,
        #[inline(always)]
        |numbers, writer| {
            for number in numbers {
                write_line(number, writer);
            }
        },
    )
}

/// The same for a range of lines at a time, for all of which vector instructions are chosen once.
#[inline]
pub(crate) fn write_spans<T: Number>(
    out: &mut Tensor<'static>,
    shape: &[usize],
    write_span: impl Fn(Range<usize>, &mut Writer<'_, T>) + Sync,
) -> Result<(), TensorError> {
    let line = shape.last().copied().unwrap_or(1);
    let work = Work::bytes(element_count(shape)?.saturating_mul(size_of::<T>())).unit(line);
    out.write(shape, work, |range, writer| {
        vectorized(
            #[inline(always)]
            || write_span(range.start / line..range.end / line, writer),
        );
        Ok(())
    })
}

/// Writes one value for each item, converted under the checked rule.
pub(crate) fn write_each<S: Number, T: Number>(
    out: &mut Tensor<'static>,
    values: impl ExactSizeIterator<Item = S> + Clone + Sync,
) -> Result<(), TensorError> {
    out.write(&[values.len()], Work::SMALL, |_, writer| {
        for (index, value) in values.clone().enumerate() {
            writer.push(value.cast::<T>().ok_or_else(|| TensorError::Inexact {
                value: value.into(),
                index: vec![index],
                dtype: T::DTYPE,
            })?);
        }
        Ok(())
    })
}

/// Demands that `T` holds `count` integers from `start`, so that they need no check one by one.
pub(crate) fn check_counting<T: Number>(start: i64, count: usize) -> Result<(), TensorError> {
    let (start, end) = (i128::from(start), i128::from(start) + count as i128);
    // A float that holds two neighbours holds every integer between them and zero.
    let ends = [start, start + 1, end - 2, end - 1];
    for value in ends.into_iter().filter(|value| (start..end).contains(value)) {
        Scalar::Int(value).to::<i64>()?;
        Scalar::Int(value).to::<T>()?;
    }
    Ok(())
}
