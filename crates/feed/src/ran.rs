//! A batch that has been run, and which axis of each output counts its rows.

use tensorfeed_collate::Batch;
use tensorfeed_core_tensor::Tensor;
use tensorfeed_dispatch::Outputs;
use tensorfeed_validate::AxisPattern;

use crate::FeedCause;
use crate::extents::Extents;
use crate::reading::Reading;
use crate::schedule::Limits;

pub(crate) struct Ran<'b> {
    pub(crate) batch: &'b Batch,
    pub(crate) extents: &'b Extents<'b>,
    pub(crate) outputs: &'b Outputs<'b>,
    pub(crate) reading: &'b Reading,
    pub(crate) limits: &'b Limits,
}

/// The likeliest batch axis of an output.
struct Candidate {
    axis: usize,
    size: usize,
    is_named: bool,
    /// A later axis could count the rows just as well.
    has_rival: bool,
}

impl<'b> Ran<'b> {
    /// Whether some output's batch axis is a guess from a size that another axis has too, which
    /// fewer rows would tell apart.
    pub(crate) fn is_ambiguous(&self) -> bool {
        let mut candidates = self.outputs.iter().filter_map(|(name, it)| self.candidate(name, it));
        self.batch.len() > self.limits.min_rows
            && candidates.any(|it| !it.is_named && (it.has_rival || self.extents.is_square))
    }

    /// `None` for an output that belongs whole to a sample which ran alone.
    pub(crate) fn batch_axis(
        &self,
        name: &str,
        tensor: &Tensor<'_>,
    ) -> Result<Option<usize>, FeedCause> {
        let rows = self.batch.len();
        match self.candidate(name, tensor) {
            Some(Candidate { axis, size, has_rival: false, .. }) if size == rows => Ok(Some(axis)),
            None if self.limits.alone => Ok(None),
            _ => {
                let (name, shape) = (name.to_owned(), tensor.shape().to_vec());
                Err(FeedCause::NoBatchAxis { name, shape, rows })
            }
        }
    }

    /// The axis with the inputs' batch name, or else the first that could vary, if it has no name.
    fn candidate(&self, name: &str, tensor: &Tensor<'_>) -> Option<Candidate> {
        let (rows, is_fixed) = (self.batch.len(), self.limits.min_rows >= self.limits.max_rows);
        // With one row, either of two axes gives the same elements.
        let rivals = |size: usize| size == rows && rows > 1;

        let is_batch = |name| self.extents.batch_names.contains(&name);
        let mut named =
            self.axes(name, tensor).filter(|(_, it, _)| it.name().is_some_and(is_batch));
        if let Some((axis, _, size)) = named.next() {
            let has_rival = named.any(|(.., size)| rivals(size));
            return Some(Candidate { axis, size, is_named: true, has_rival });
        }

        let may_count = |it: &AxisPattern| it.size().is_none_or(|size| is_fixed && size == rows);
        let mut possible = self.axes(name, tensor).filter(|(_, it, _)| may_count(it));
        let (axis, first, size) = possible.next()?;
        // An axis that the model fixes at its batch size outranks one that only happens to have it.
        let has_rival = possible.any(|(_, other, size)| {
            let is_outranked = first.size().is_some() && other.size().is_none();
            rivals(size) && other.name().is_none() && !is_outranked
        });
        let candidate = Candidate { axis, size, is_named: false, has_rival };
        (first.name().is_none() && !self.extents.is_time_major).then_some(candidate)
    }

    /// Each axis with its pattern and size. One that the model misstates counts as unknown.
    pub(crate) fn axes<'t>(
        &self,
        name: &str,
        tensor: &'t Tensor<'_>,
    ) -> impl Iterator<Item = (usize, &'b AxisPattern, usize)> + use<'b, 't> {
        static FREE: AxisPattern = AxisPattern::FREE;
        let pattern = self.reading.signature.get(name).map(|port| port.spec().shape());
        let mut axes = pattern.and_then(|pattern| pattern.expand(tensor.rank()));
        tensor.shape().iter().enumerate().map(move |(axis, &size)| {
            let stated = axes.as_mut().and_then(Iterator::next);
            (axis, stated.filter(|it| it.bounds().contains(&size)).unwrap_or(&FREE), size)
        })
    }
}
