//! One sample's share of a batch's outputs.

use std::fmt;

use tensorfeed_core_tensor::ndarray::ArrayViewD;
use tensorfeed_core_tensor::{Element, Scalar, Side, Tensor, TensorError, resolve_axis};
use tensorfeed_validate::AxisPattern;

use crate::FeedCause;
use crate::ran::Ran;
use crate::reading::{Lengths, Unpad};

/// One sample's outputs, without the batch axis and without padding.
pub struct Output<'b> {
    pub(crate) ran: &'b Ran<'b>,
    pub(crate) row: usize,
    pub(crate) sample: usize,
}

impl<'b> Output<'b> {
    /// The sample's index in the caller's slice or stream.
    pub fn sample(&self) -> usize {
        self.sample
    }

    /// The names of the outputs that were computed.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &'b str> + use<'b> {
        self.ran.outputs.iter().map(|(name, _)| name)
    }

    /// An output as an ndarray view.
    ///
    /// # Errors
    /// As for [`Output::get`], or if it holds another type.
    pub fn view<T: Element>(&self, name: &str) -> Result<ArrayViewD<'b, T>, FeedCause> {
        self.get(name)?.into_view().map_err(|tensor| {
            unreadable(name)(TensorError::DType { expected: T::DTYPE, found: tensor.dtype() })
        })
    }

    /// An output as a tensor that borrows the batch's.
    ///
    /// # Errors
    /// If there is no such output, it has no batch axis, or the batch was padded and an axis may
    /// hold padding that cannot be told from the rest.
    pub fn get(&self, name: &str) -> Result<Tensor<'b>, FeedCause> {
        let whole = self.ran.outputs.get(name)?;
        let batch_axis = self.ran.batch_axis(name, whole)?;
        for unpad in self.unpads(name) {
            let axis = resolve_axis(unpad.axis, whole.rank()).map_err(unreadable(name))?;
            if Some(axis) == batch_axis {
                return Err(FeedCause::UnpadsBatchAxis { name: name.to_owned(), axis });
            }
        }
        let mut tensor = self.select(name, whole, batch_axis)?;
        for (axis, pattern, size) in self.ran.axes(name, whole) {
            if Some(axis) == batch_axis {
                continue;
            }
            let (length, side) = self.length(name, whole, (axis, pattern, size))?;
            if length < size {
                let (start, dropped) =
                    (side.before(size - length), batch_axis.is_some_and(|it| it < axis));
                let inner = (axis - usize::from(dropped)) as isize;
                tensor = tensor.narrow(inner, start..start + length).map_err(unreadable(name))?;
            }
        }
        Ok(tensor)
    }

    fn select(
        &self,
        name: &str,
        whole: &'b Tensor<'b>,
        batch_axis: Option<usize>,
    ) -> Result<Tensor<'b>, FeedCause> {
        let Some(axis) = batch_axis else { return Ok(whole.borrowed()) };
        whole.borrowed().select(axis as isize, self.row as isize).map_err(unreadable(name))
    }

    fn unpads<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'b Unpad> + 's {
        self.ran.reading.unpads.iter().filter(move |unpad| unpad.output == name)
    }

    /// How much of an axis is real, and the side that the rest is on.
    fn length(
        &self,
        name: &str,
        whole: &Tensor<'_>,
        (axis, pattern, size): (usize, &AxisPattern, usize),
    ) -> Result<(usize, Side), FeedCause> {
        let Ran { extents, reading, .. } = self.ran;
        let is_here = |unpad: &&Unpad| resolve_axis(unpad.axis, whole.rank()) == Ok(axis);
        if let Some(unpad) = self.unpads(name).filter(is_here).last() {
            let (found, side) = self.given_length(&unpad.lengths)?;
            return match found.to::<u64>() {
                Ok(length) if length <= size as u64 => Ok((length as usize, side)),
                _ => Err(FeedCause::OutputLength { name: name.to_owned(), axis, size, found }),
            };
        }
        let mut named = extents.named.iter();
        if let Some(extent) = named.find(|it| Some(it.name) == pattern.name() && it.size == size) {
            return Ok((extent.length(self.row), extent.side));
        }
        let is_trusted = !extents.fixed_by_model || reading.stated.iter().any(|it| it == name);
        if extents.padded.is_none() || (pattern.size().is_some() && is_trusted) {
            return Ok((size, Side::Right));
        }
        Err(FeedCause::MayHoldPadding { name: name.to_owned(), axis, size })
    }

    fn given_length(&self, lengths: &Lengths) -> Result<(Scalar, Side), FeedCause> {
        match lengths {
            Lengths::OfInput(name, length) => {
                let padded = self.ran.batch.padded(name)?;
                Ok((length(padded.lengths()[self.row]).into(), padded.side()))
            }
            Lengths::InOutput(name) => {
                let whole = self.ran.outputs.get(name)?;
                let own = self.select(name, whole, self.ran.batch_axis(name, whole)?)?;
                let length = own.reshape(&[]).map_err(unreadable(name))?.get(&[]);
                let side = self.ran.extents.padded.unwrap_or_default();
                Ok((length.expect("rank 0 holds one element"), side))
            }
        }
    }
}

fn unreadable(name: &str) -> impl Fn(TensorError) -> FeedCause {
    move |cause| FeedCause::Output { name: name.to_owned(), cause: Box::new(cause) }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.names().map(|name| (name, self.get(name)))).finish()
    }
}
