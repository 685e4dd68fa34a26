//! Arithmetic on shapes and indices.

use smallvec::SmallVec;

use crate::TensorError;

/// A shape or an index, with no allocation up to rank 4.
pub type Dims = SmallVec<[usize; 4]>;

/// `Dims::from_slice`, without its call of `memcpy`, whose result is slow to read back.
#[inline(always)]
pub fn dims(sizes: &[usize]) -> Dims {
    if sizes.len() > 4 {
        return Dims::from_slice(sizes);
    }
    let size = |axis: usize| sizes.get(axis).copied().unwrap_or(0);
    Dims::from_buf_and_len([size(0), size(1), size(2), size(3)], sizes.len())
}

/// The most axes that a tensor may have, as in NumPy.
pub const MAX_RANK: usize = 64;

/// The number of elements in a shape.
///
/// # Errors
/// If the rank is over [`MAX_RANK`], or the sizes other than zero multiply to more than
/// `isize::MAX`, which is ndarray's limit.
#[inline]
pub fn element_count(shape: &[usize]) -> Result<usize, TensorError> {
    let span = shape.iter().try_fold(1usize, |span, &size| span.checked_mul(size.max(1)));
    match span {
        Some(span) if span <= isize::MAX as usize && shape.len() <= MAX_RANK => {
            Ok(if shape.contains(&0) { 0 } else { span })
        }
        _ => Err(too_large(shape)),
    }
}

/// Refuses a number of values that does not fill `shape` exactly.
#[inline]
pub(crate) fn check_len(shape: &[usize], found: usize) -> Result<(), TensorError> {
    match element_count(shape)? {
        expected if expected == found => Ok(()),
        expected => Err(TensorError::length(shape, expected, found)),
    }
}

#[cold]
fn too_large(shape: &[usize]) -> TensorError {
    match shape.len() {
        rank if rank > MAX_RANK => TensorError::RankLimit { rank },
        _ => TensorError::Overflow { shape: shape.to_vec() },
    }
}

/// The position of an index among `size`, where a negative one counts from the end.
#[inline]
pub fn resolve_index(index: isize, size: usize) -> Option<usize> {
    let position = if index < 0 { size.checked_add_signed(index)? } else { index as usize };
    (position < size).then_some(position)
}

/// The position of an axis, where a negative one counts from the end.
///
/// # Errors
/// If a tensor of this rank has no such axis.
#[inline]
pub fn resolve_axis(axis: isize, rank: usize) -> Result<usize, TensorError> {
    // `ok_or` would build and drop an error in every call.
    match resolve_index(axis, rank) {
        Some(axis) => Ok(axis),
        None => Err(TensorError::Axis { axis, rank }),
    }
}

pub(crate) fn resolve_order(order: &[isize], rank: usize) -> Result<Dims, TensorError> {
    if rank > MAX_RANK {
        return Err(TensorError::RankLimit { rank });
    }
    let axes: Dims = order.iter().filter_map(|&axis| resolve_index(axis, rank)).collect();
    if order.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
        return Err(TensorError::Order { order: order.to_vec(), rank });
    }
    Ok(axes)
}

/// The index of the element at a row-major position.
pub fn unravel(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (index, &size) in index.iter_mut().zip(shape).rev() {
        *index = position % size.max(1);
        position /= size.max(1);
    }
    index
}
