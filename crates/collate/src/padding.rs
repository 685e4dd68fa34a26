//! Where the real elements of a padded field lie, and the way back to them.

use std::iter;
use std::ops::Range;

use tensorfeed_core_tensor::{AsTensor, Side, Tensor, resolve_axis};

use crate::settings::bad_setting;
use crate::views::{check_size, is_plain, split, steps};
use crate::{CollateCause, CollateError};

/// Where the real elements of a [`Padded`](crate::Padded) tensor lie.
///
/// Lengths, masks and positions all come from here, and never from the pad value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Padding {
    side: Side,
    batch_axis: usize,
    time: RaggedAxis,
    others: Vec<RaggedAxis>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RaggedAxis {
    /// Its place in the batch's shape.
    pub(crate) axis: usize,
    pub(crate) width: usize,
    pub(crate) lengths: Vec<usize>,
}

impl RaggedAxis {
    /// Sets the width, and cuts the lengths to it.
    #[inline]
    pub(crate) fn set_width(&mut self, width: usize, longest: usize) {
        self.width = width;
        if longest > width {
            self.lengths.iter_mut().for_each(|length| *length = width.min(*length));
        }
    }
}

impl Default for Padding {
    #[inline]
    fn default() -> Self {
        let time = RaggedAxis { axis: 1, ..RaggedAxis::default() };
        Padding { side: Side::Right, batch_axis: 0, time, others: Vec::new() }
    }
}

impl Padding {
    /// Each sample's length along the time axis, after any cut.
    #[inline]
    pub fn lengths(&self) -> &[usize] {
        &self.time.lengths
    }

    /// The size of the time axis, padding included.
    #[inline]
    pub fn width(&self) -> usize {
        self.time.width
    }

    /// The side that the padding is on.
    #[inline]
    pub fn side(&self) -> Side {
        self.side
    }

    /// The axis of the data that counts samples: 0, or 1 if it is time-major.
    #[inline]
    pub fn batch_axis(&self) -> usize {
        self.batch_axis
    }

    /// The axis of the data along which lengths count: the rule's first ragged axis.
    #[inline]
    pub fn time_axis(&self) -> usize {
        self.time.axis
    }

    /// Each ragged axis of the data, the time axis first, with its width and each sample's length.
    pub fn ragged_axes(&self) -> impl Iterator<Item = (usize, usize, &[usize])> {
        self.axes().map(|ragged| (ragged.axis, ragged.width, &ragged.lengths[..]))
    }

    /// Splits a model's output into each sample's unpadded view.
    ///
    /// The output has the batch and ragged axes where the data has them. For any other output, use
    /// [`unpad`].
    ///
    /// # Errors
    /// If it lacks one of those axes, or has another size there.
    pub fn unpad<'t>(
        &self,
        output: &'t (impl AsTensor + ?Sized),
    ) -> Result<Vec<Tensor<'t>>, CollateError> {
        self.split(output.as_tensor()?)
    }

    fn split<'t>(&self, tensor: Tensor<'t>) -> Result<Vec<Tensor<'t>>, CollateError> {
        check_size(&tensor, self.batch_axis, self.lengths().len())?;
        self.axes().try_for_each(|ragged| check_size(&tensor, ragged.axis, ragged.width))?;
        if self.time.axis == 1 && self.others.is_empty() && is_plain(&tensor) {
            let ranges = self.lengths().iter().enumerate().map(|(sample, &length)| {
                let start = sample * self.width() + self.span(&self.time, length).start;
                start..start + length
            });
            return Ok(steps(tensor, 2, ranges)?);
        }
        let inner = |axis: usize| (axis - usize::from(axis > self.batch_axis)) as isize;
        split(tensor, self.lengths().len(), |tensor, sample| {
            let row = tensor.select(self.batch_axis as isize, sample as isize)?;
            self.axes().try_fold(row, |row, ragged| {
                row.narrow(inner(ragged.axis), self.span(ragged, ragged.lengths[sample]))
            })
        })
    }

    pub(crate) fn axes(&self) -> impl Iterator<Item = &RaggedAxis> {
        iter::once(&self.time).chain(&self.others)
    }

    /// The indices of `length` real elements.
    #[inline]
    fn span(&self, ragged: &RaggedAxis, length: usize) -> Range<usize> {
        let start = self.side.before(ragged.width - length);
        start..start + length
    }

    /// Forgets every sample, keeps the memory, and gives the ragged axes to be measured.
    #[inline]
    pub(crate) fn reset(
        &mut self,
        side: Side,
        batch_axis: usize,
        ragged_axes: usize,
    ) -> impl Iterator<Item = &mut RaggedAxis> {
        (self.side, self.batch_axis) = (side, batch_axis);
        (self.time.axis, self.time.width) = (1 - batch_axis, 0);
        self.others.resize_with(ragged_axes.saturating_sub(1), RaggedAxis::default);
        iter::once(&mut self.time).chain(&mut self.others).for_each(|axis| axis.lengths.clear());
        iter::once(&mut self.time).chain(&mut self.others)
    }
}

/// Splits a tensor whose first axis counts samples into each one's unpadded view, given their
/// lengths along `axis` and the side of the padding.
///
/// ```
/// # use tensorfeed_collate::{Side, unpad};
/// // A model that halves the time axis, on inputs of lengths 6 and 2.
/// let output = tensorfeed_collate::ndarray::array![[1, 2, 3], [4, 0, 0]];
/// let rows = unpad(&output, 1, &[3, 1], Side::Right)?;
/// assert_eq!(rows[1].as_slice::<i32>()?, [4]);
/// # Ok::<(), tensorfeed_collate::CollateError>(())
/// ```
///
/// # Errors
/// If `axis` is the first or does not exist, there is not one length for each sample, or a length
/// is over the axis's size.
pub fn unpad<'t>(
    tensor: &'t (impl AsTensor + ?Sized),
    axis: isize,
    lengths: &[usize],
    side: Side,
) -> Result<Vec<Tensor<'t>>, CollateError> {
    let tensor = tensor.as_tensor()?;
    let axis = resolve_axis(axis, tensor.rank())?;
    let width = tensor.shape()[axis];
    if axis == 0 {
        return Err(bad_setting("axis", "another than the batch axis", &axis));
    }
    if let Some(sample) = lengths.iter().position(|&length| length > width) {
        let cause = CollateCause::RowTooLong { width, found: lengths[sample] };
        return Err(CollateError::at(sample, cause));
    }
    let time = RaggedAxis { axis, width, lengths: lengths.to_vec() };
    Padding { side, time, ..Padding::default() }.split(tensor)
}
