//! One sample's share of a batch's outputs.

use std::fmt;

use tensorfeed_collate::Batch;
use tensorfeed_core_tensor::ndarray::ArrayViewD;
use tensorfeed_core_tensor::{Element, Scalar, Side, Tensor, TensorError, resolve_axis};
use tensorfeed_dispatch::{Engine, Outputs, Request};
use tensorfeed_validate::{AxisPattern, Pattern, Signature};

use crate::extents::Extents;
use crate::schedule::Limits;
use crate::{BuildError, FeedCause};

/// The caller's settings for the outputs.
#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) wanted: Vec<String>,
    pub(crate) unpads: Vec<Unpad>,
    /// The ports whose shapes the caller has vouched for.
    pub(crate) stated: Vec<String>,
    signature: Signature,
}

pub(crate) struct Unpad {
    pub(crate) output: String,
    pub(crate) axis: isize,
    pub(crate) lengths: Lengths,
}

pub(crate) enum Lengths {
    OfInput(String, Box<dyn Fn(usize) -> usize + Send + Sync>),
    InOutput(String),
}

impl Reading {
    /// Checks the names, and completes the list of outputs to compute.
    pub(crate) fn resolve(mut self, request: &Request<impl Engine>) -> Result<Self, BuildError> {
        self.signature = request.outputs().clone();
        let known = |name: &str| {
            self.signature.position(name).map_err(|cause| BuildError::output(name, cause))
        };
        let mut wanted = vec![self.wanted.is_empty(); self.signature.ports().len()];
        for name in &self.wanted {
            wanted[known(name)?] = true;
        }
        for Unpad { output, lengths, .. } in &self.unpads {
            let is_wanted = wanted[known(output)?];
            match lengths {
                Lengths::InOutput(name) => wanted[known(name)?] |= is_wanted,
                Lengths::OfInput(name, _) => {
                    request.inputs().position(name).map_err(|it| BuildError::input(name, it))?;
                }
            }
        }
        let ports = self.signature.ports().iter().zip(wanted).filter(|&(_, wanted)| wanted);
        self.wanted = ports.map(|(port, _)| port.name().to_owned()).collect();
        Ok(self)
    }
}

/// A batch that has been run.
pub(crate) struct Ran<'b> {
    pub(crate) batch: &'b Batch,
    pub(crate) extents: &'b Extents<'b>,
    pub(crate) outputs: &'b Outputs<'b>,
    pub(crate) reading: &'b Reading,
    pub(crate) limits: &'b Limits,
}

impl<'b> Ran<'b> {
    /// Whether some output's batch axis is only a guess between two of the same size.
    pub(crate) fn is_ambiguous(&self) -> bool {
        self.outputs.iter().any(|(name, tensor)| {
            let alike = |&(_, axis, size): &(_, &AxisPattern, usize)| {
                size == self.batch.len() && axis.name().is_none() && axis.size().is_none()
            };
            self.named_batch_axis(name, tensor).is_none()
                && self.axes(name, tensor).filter(alike).count() > 1
        })
    }

    /// Each axis with its pattern and size. One that the model misstates counts as unknown.
    fn axes<'t>(
        &self,
        name: &str,
        tensor: &'t Tensor<'_>,
    ) -> impl Iterator<Item = (usize, &'b AxisPattern, usize)> + use<'b, 't> {
        static FREE: AxisPattern = AxisPattern::FREE;
        let pattern = self.reading.signature.get(name).map(|port| port.spec().shape());
        let mut axes = pattern.and_then(|pattern: &Pattern| pattern.expand(tensor.rank()));
        tensor.shape().iter().enumerate().map(move |(axis, &size)| {
            let stated = axes.as_mut().and_then(Iterator::next);
            (axis, stated.filter(|it| it.bounds().contains(&size)).unwrap_or(&FREE), size)
        })
    }

    fn named_batch_axis(&self, name: &str, tensor: &Tensor<'_>) -> Option<(usize, usize)> {
        let is_batch = |name| self.extents.batch_names.contains(&name);
        let mut axes = self.axes(name, tensor);
        axes.find_map(|(axis, pattern, size)| {
            pattern.name().is_some_and(is_batch).then_some((axis, size))
        })
    }

    /// The axis with the inputs' batch name, or else the first that could vary, if it has no name.
    fn batch_axis(&self, name: &str, tensor: &Tensor<'_>) -> Result<Option<usize>, FeedCause> {
        let (rows, is_fixed) = (self.batch.len(), self.limits.min_rows >= self.limits.max_rows);
        let found = self.named_batch_axis(name, tensor).or_else(|| {
            let may_count =
                |pattern: &AxisPattern| pattern.size().is_none_or(|size| is_fixed && size == rows);
            let (axis, pattern, size) = self.axes(name, tensor).find(|(_, it, _)| may_count(it))?;
            (pattern.name().is_none() && !self.extents.is_time_major).then_some((axis, size))
        });
        match found {
            Some((axis, size)) if size == rows => Ok(Some(axis)),
            None if self.limits.alone => Ok(None),
            _ => {
                let (name, shape) = (name.to_owned(), tensor.shape().to_vec());
                Err(FeedCause::NoBatchAxis { name, shape, rows })
            }
        }
    }
}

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
            resolve_axis(unpad.axis, whole.rank()).map_err(unreadable(name))?;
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
