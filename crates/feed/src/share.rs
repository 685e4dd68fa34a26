//! How an output is shared out among a batch's samples, worked out once for all of them.

use tensorfeed_core_tensor::{Tensor, TensorError, resolve_axis};

use crate::FeedCause;
use crate::extents::Extent;
use crate::ran::Ran;
use crate::reading::{Lengths, Unpad};

pub(crate) struct Share<'b> {
    pub(crate) batch_axis: Option<usize>,
    /// The axes that may hold padding.
    pub(crate) trims: Vec<(usize, Trim<'b>)>,
}

/// Where a sample's length along an axis comes from.
pub(crate) enum Trim<'b> {
    Given(&'b Lengths),
    Input(&'b Extent<'b>),
}

impl<'b> Share<'b> {
    pub(crate) fn of(ran: &Ran<'b>, name: &str, whole: &Tensor<'_>) -> Result<Self, FeedCause> {
        let Ran { extents, reading, .. } = *ran;
        let batch_axis = ran.batch_axis(name, whole)?;
        let unpads = || reading.unpads.iter().filter(|unpad| unpad.output == name);
        for unpad in unpads() {
            let axis = resolve_axis(unpad.axis, whole.rank()).map_err(unreadable(name))?;
            if Some(axis) == batch_axis {
                return Err(FeedCause::UnpadsBatchAxis { name: name.to_owned(), axis });
            }
        }
        let is_trusted = !extents.fixed_by_model || reading.stated.iter().any(|it| it == name);
        let mut trims = Vec::new();
        for (axis, pattern, size) in ran.axes(name, whole).filter(|it| Some(it.0) != batch_axis) {
            let is_here = |unpad: &&Unpad| resolve_axis(unpad.axis, whole.rank()) == Ok(axis);
            let is_same = |it: &&Extent<'_>| Some(it.name) == pattern.name() && it.size == size;
            if let Some(unpad) = unpads().rfind(is_here) {
                trims.push((axis, Trim::Given(&unpad.lengths)));
            } else if let Some(extent) = extents.named.iter().find(is_same) {
                trims.push((axis, Trim::Input(extent)));
            } else if extents.padded.is_some() && !(pattern.size().is_some() && is_trusted) {
                return Err(FeedCause::MayHoldPadding { name: name.to_owned(), axis, size });
            }
        }
        Ok(Share { batch_axis, trims })
    }
}

pub(crate) fn unreadable(name: &str) -> impl Fn(TensorError) -> FeedCause {
    move |cause| FeedCause::Output { name: name.to_owned(), cause: Box::new(cause) }
}
