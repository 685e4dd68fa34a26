//! The search for a value that is not finite or out of range.

use std::array;

use tensorfeed_core_tensor::kernel::{Work, vectorized};
use tensorfeed_core_tensor::ndarray::{ArrayView, ArrayView2, ArrayViewD, Axis, Dimension};
use tensorfeed_core_tensor::{Scalar, Tensor, unravel, with_number};

use crate::{Interval, Ordered, ValidationError};

/// Takes a tensor of any numeric dtype, since inputs are checked before they are converted.
pub(crate) fn scan(
    tensor: &Tensor<'_>,
    finite: bool,
    range: Option<&[Scalar; 2]>,
) -> Result<(), ValidationError> {
    with_number!(
        tensor.dtype(),
        T => scan_as::<T>(tensor, finite, range),
        str => Err(ValidationError::Text),
    )
}

fn scan_as<T: Ordered>(
    tensor: &Tensor<'_>,
    finite: bool,
    range: Option<&[Scalar; 2]>,
) -> Result<(), ValidationError> {
    let admitted =
        range.map_or_else(|| Interval::<T>::new(..), |[min, max]| Interval::new(min..=max));
    let admitted = if finite { admitted.finite() } else { admitted };
    let passes = match tensor.as_slice() {
        Ok(values) => all_within(values, admitted),
        Err(_) => match tensor.view()? {
            // A fixed rank is several times quicker to walk.
            view if view.ndim() > 2 => all_strided_within(view, admitted),
            view => all_strided_within(as_matrix(view), admitted),
        },
    };
    if passes {
        return Ok(());
    }
    let Some((value, index)) = first_outside(tensor.view()?, admitted) else { return Ok(()) };
    let not_finite = finite && !value.cast_lossy::<f64>().is_finite();
    let value = value.into();
    Err(match range {
        Some(range) if !not_finite => {
            ValidationError::OutOfRange { range: Box::new(range.clone()), value, index }
        }
        _ => ValidationError::NotFinite { value, index },
    })
}

/// Leaves out the repeats of a broadcast view, which may be far too many to visit.
fn distinct<T, D: Dimension>(mut view: ArrayView<'_, T, D>) -> ArrayView<'_, T, D> {
    for axis in (0..view.ndim()).map(Axis) {
        if view.stride_of(axis) == 0 && view.len_of(axis) > 1 {
            view.collapse_axis(axis, 0);
        }
    }
    view
}

#[cold]
fn first_outside<T: Ordered>(
    view: ArrayViewD<'_, T>,
    admitted: Interval<T>,
) -> Option<(T, Vec<usize>)> {
    let view = distinct(view);
    let (position, &value) =
        view.iter().enumerate().find(|&(_, &value)| !admitted.contains(value))?;
    Some((value, unravel(position, view.raw_dim().slice())))
}

fn as_matrix<T>(mut view: ArrayViewD<'_, T>) -> ArrayView2<'_, T> {
    while view.ndim() < 2 {
        view.insert_axis_inplace(Axis(0));
    }
    view.into_dimensionality().expect("it has two axes")
}

fn all_strided_within<T: Ordered>(
    view: ArrayView<'_, T, impl Dimension>,
    admitted: Interval<T>,
) -> bool {
    let view = distinct(view);
    match view.as_slice_memory_order() {
        Some(values) => all_within(values, admitted),
        None => view.fold(true, |all, &value| all & admitted.contains(value)),
    }
}

#[inline]
fn all_within<T: Ordered>(values: &[T], admitted: Interval<T>) -> bool {
    let work = Work::bytes(size_of_val(values));
    if work.is_large() {
        let parts = work.unit(64).map(values.len(), |part| streams_within(&values[part], admitted));
        return !parts.contains(&false);
    }
    vectorized(
        #[inline(always)]
        move || side_by_side([values], admitted),
    )
}

/// Memory serves several streams faster than one.
fn streams_within<T: Ordered>(values: &[T], admitted: Interval<T>) -> bool {
    const STREAMS: usize = 4;
    let len = values.len() / STREAMS;
    let streams: [_; STREAMS] = array::from_fn(|stream| &values[stream * len..][..len]);
    vectorized(
        #[inline(always)]
        move || {
            side_by_side(streams, admitted) & side_by_side([&values[STREAMS * len..]], admitted)
        },
    )
}

/// The streams have one length.
#[inline(always)]
fn side_by_side<T: Ordered, const N: usize>(streams: [&[T]; N], admitted: Interval<T>) -> bool {
    // A comparison of vectors gives lanes as wide as `T`. Counting in that width uses them as they
    // are, where packing them into a `bool` would cost more than comparing does.
    match size_of::<T>() {
        ..4 => none_outside(streams, admitted, |any: bool, outside| any | outside),
        4 => none_outside(streams, admitted, |count: u32, outside| count + u32::from(outside)),
        _ => none_outside(streams, admitted, |count: u64, outside| count + u64::from(outside)),
    }
}

#[inline(always)]
fn none_outside<T: Ordered, Tally: Default + PartialEq, const N: usize>(
    streams: [&[T]; N],
    admitted: Interval<T>,
    add: impl Fn(Tally, bool) -> Tally,
) -> bool {
    /// No count overflows within a block, and the first that fails ends the search.
    const BLOCK: usize = 16 << 10;
    let (mut start, len) = (0, streams[0].len());
    while start < len {
        let block = BLOCK.min(len - start);
        let blocks: [_; N] = array::from_fn(|stream| &streams[stream][start..][..block]);
        let mut tally = Tally::default();
        for position in 0..block {
            for values in &blocks {
                tally = add(tally, !admitted.contains(values[position]));
            }
        }
        if tally != Tally::default() {
            return false;
        }
        start += block;
    }
    true
}
