//! Ways to take a tensor apart into one view for each sample.

use std::ops::Range;

use tensorfeed_core_tensor::{Dims, Element, Tensor, TensorError, resolve_axis, with_dtype};

use crate::{CollateCause, CollateError};

pub(crate) fn check_size(
    tensor: &Tensor<'_>,
    axis: usize,
    expected: usize,
) -> Result<(), CollateError> {
    match tensor.shape()[resolve_axis(axis as isize, tensor.rank())?] {
        found if found == expected => Ok(()),
        found => Err(CollateCause::Size { axis, expected, found }.into()),
    }
}

/// Gives `part` of a tensor for each sample. The parts of a tensor that was built on the way, from
/// nested lists for one, cannot borrow it and are copies.
pub(crate) fn split<'t>(
    tensor: Tensor<'t>,
    samples: usize,
    part: impl for<'p> Fn(Tensor<'p>, usize) -> Result<Tensor<'p>, TensorError>,
) -> Result<Vec<Tensor<'t>>, CollateError> {
    let mut parts = Vec::with_capacity(samples);
    for sample in 0..samples {
        parts.push(match tensor.is_borrowed() {
            true => part(tensor.clone(), sample)?,
            false => part(tensor.borrowed(), sample)?.into_owned()?,
        });
    }
    Ok(parts)
}

/// Whether [`steps`] can take a tensor apart.
pub(crate) fn is_plain(tensor: &Tensor<'_>) -> bool {
    tensor.is_borrowed() && tensor.is_contiguous()
}

/// The quick way for the usual case: views of ranges of steps, where the first `leading` axes of a
/// borrowed, contiguous tensor together count the steps.
pub(crate) fn steps<'t>(
    tensor: Tensor<'t>,
    leading: usize,
    ranges: impl Iterator<Item = Range<usize>>,
) -> Result<Vec<Tensor<'t>>, TensorError> {
    let shape = Dims::from_slice(&tensor.shape()[leading - 1..]);
    with_dtype!(tensor.dtype(), T => {
        let values = tensor.into_view::<T>().ok().and_then(|view| view.to_slice());
        steps_of(values.ok_or(TensorError::NotContiguous)?, shape, ranges)
    })
}

fn steps_of<'t, T: Element>(
    values: &'t [T],
    mut shape: Dims,
    ranges: impl Iterator<Item = Range<usize>>,
) -> Result<Vec<Tensor<'t>>, TensorError> {
    let (shape, mut views) = (shape.as_mut_slice(), Vec::with_capacity(ranges.size_hint().0));
    let step: usize = shape[1..].iter().product();
    if shape.len() == 1 {
        views.extend(ranges.map(|range| Tensor::from(&values[range])));
        return Ok(views);
    }
    for range in ranges {
        shape[0] = range.len();
        views.push(Tensor::new(shape, &values[range.start * step..range.end * step])?);
    }
    Ok(views)
}
