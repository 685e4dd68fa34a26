//! One sample's share of a batch's outputs.

use std::fmt;

use tensorfeed_core_tensor::kernel::same_name;
use tensorfeed_core_tensor::ndarray::ArrayViewD;
use tensorfeed_core_tensor::{Element, Scalar, Side, Tensor, TensorError};

use crate::FeedCause;
use crate::ran::Ran;
use crate::reading::Lengths;
use crate::share::{Share, Trim, unreadable};

/// One sample's outputs, without the batch axis and without padding.
pub struct Output<'b> {
    pub(crate) ran: &'b Ran<'b>,
    /// Each output that can be read.
    pub(crate) shares: &'b [(&'b str, &'b Tensor<'b>, Share<'b>)],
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
        if let Some((_, whole, share)) = self.shares.iter().find(|it| same_name(it.0, name)) {
            return self.take(name, whole, share);
        }
        // Working it out again gives the error.
        let whole = self.ran.outputs.get(name)?;
        self.take(name, whole, &Share::of(self.ran, name, whole)?)
    }

    fn take(
        &self,
        name: &str,
        whole: &'b Tensor<'b>,
        Share { batch_axis, trims }: &Share<'_>,
    ) -> Result<Tensor<'b>, FeedCause> {
        let mut tensor = self.select(name, whole, *batch_axis)?;
        for &(axis, ref trim) in trims {
            let size = whole.shape()[axis];
            let (length, side) = match trim {
                Trim::Input(extent) => (extent.length(self.row), extent.side),
                Trim::Given(lengths) => {
                    let (found, side) = self.given_length(lengths)?;
                    let Some(length) = found.to::<u64>().ok().filter(|&it| it <= size as u64)
                    else {
                        return Err(FeedCause::OutputLength {
                            name: name.to_owned(),
                            axis,
                            size,
                            found,
                        });
                    };
                    (length as usize, side)
                }
            };
            if length < size {
                let (start, dropped) =
                    (side.before(size - length), batch_axis.is_some_and(|it| it < axis));
                let inner = (axis - usize::from(dropped)) as isize;
                tensor = tensor.narrow(inner, start..start + length).map_err(unreadable(name))?;
            }
        }
        Ok(tensor)
    }

    #[inline]
    fn select(
        &self,
        name: &str,
        whole: &'b Tensor<'b>,
        batch_axis: Option<usize>,
    ) -> Result<Tensor<'b>, FeedCause> {
        let Some(axis) = batch_axis else { return Ok(whole.borrowed()) };
        whole.borrowed().select(axis as isize, self.row as isize).map_err(unreadable(name))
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

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.names().map(|name| (name, self.get(name)))).finish()
    }
}
