//! Where the real elements of one batch's inputs lie.

use tensorfeed_collate::{Batch, Field};
use tensorfeed_core_tensor::Side;
use tensorfeed_validate::Signature;

use crate::FeedCause;
use crate::sources::Sources;

/// A named axis of an input.
pub(crate) struct Extent<'b> {
    pub(crate) name: &'b str,
    pub(crate) size: usize,
    pub(crate) side: Side,
    /// `None` for an axis that is not ragged.
    lengths: Option<&'b [usize]>,
}

impl Extent<'_> {
    pub(crate) fn length(&self, row: usize) -> usize {
        self.lengths.map_or(self.size, |lengths| lengths[row])
    }
}

#[derive(Default)]
pub(crate) struct Extents<'b> {
    pub(crate) named: Vec<Extent<'b>>,
    /// What the inputs call their batch axis.
    pub(crate) batch_names: Vec<&'b str>,
    pub(crate) is_time_major: bool,
    /// Another axis that can vary is as long as the batch axis.
    pub(crate) is_square: bool,
    /// The side of the padding, if there is any.
    pub(crate) padded: Option<Side>,
    /// The model itself fixes a padded axis, so its outputs' fixed axes may hold padding too.
    pub(crate) fixed_by_model: bool,
    pub(crate) cells: u64,
    pub(crate) real_cells: u64,
}

impl<'b> Extents<'b> {
    /// Rows after the first `samples` are filler. `model` is the signature before any tightening.
    pub(crate) fn of(
        batch: &'b Batch,
        samples: usize,
        sources: &'b Sources,
        model: &Signature,
    ) -> Result<Self, FeedCause> {
        let mut extents = Extents::default();
        for (source, original) in sources.inputs.iter().zip(model.ports()) {
            let (tensor, padding) = match batch.get(source.port.name()) {
                Some(Field::Padded(padded)) => (padded.data(), Some(padded)),
                Some(Field::Stacked(tensor)) => (tensor, None),
                _ => continue,
            };
            let ragged = || padding.into_iter().flat_map(|padding| padding.ragged_axes());
            let side = padding.map_or(Side::Right, |padding| padding.side());
            for (axis, width, lengths) in ragged() {
                if lengths.iter().any(|&length| length != width) {
                    let axes = original.spec().shape().expand(tensor.rank());
                    let size = axes.and_then(|mut axes| axes.nth(axis)?.size());
                    extents.fixed_by_model |= size.is_some();
                    extents.padded.get_or_insert(side);
                }
            }
            if padding.is_some() {
                let area =
                    |row: usize| ragged().map(|(.., lengths)| lengths[row] as u64).product::<u64>();
                extents.real_cells += (0..samples).map(area).sum::<u64>();
                extents.cells +=
                    ragged().fold(batch.len() as u64, |cells, (_, width, _)| cells * width as u64);
            }
            extents.is_time_major |= source.rule.batch_axis() != 0;

            // A tensor of the wrong rank is about to be refused, with a better message.
            let axes = source.port.spec().shape().expand(tensor.rank()).into_iter().flatten();
            for (axis, (pattern, &size)) in axes.zip(tensor.shape()).enumerate() {
                extents.is_square |= axis != source.rule.batch_axis()
                    && size == batch.len()
                    && pattern.size().is_none();
                let lengths = ragged().find(|&(at, ..)| at == axis).map(|(.., lengths)| lengths);
                match pattern.name() {
                    Some(name) if axis == source.rule.batch_axis() => {
                        extents.batch_names.push(name)
                    }
                    Some(name) => {
                        let extent = Extent { name, size, side, lengths };
                        extents.add(extent, source.port.name(), samples)?;
                    }
                    None => {}
                }
            }
        }
        Ok(extents)
    }

    /// Padding must not make axes agree that would not in a sample alone.
    fn add(&mut self, extent: Extent<'b>, field: &str, samples: usize) -> Result<(), FeedCause> {
        let Some(known) = self.named.iter().find(|known| known.name == extent.name) else {
            self.named.push(extent);
            return Ok(());
        };
        let (axis, name) = (|| extent.name.to_owned(), || field.to_owned());
        (0..samples).try_for_each(|row| match (known.length(row), extent.length(row)) {
            (expected, found) if expected != found => {
                Err(FeedCause::Lengths { axis: axis(), name: name(), expected, found })
            }
            (length, _) if length < known.size && known.side != extent.side => {
                Err(FeedCause::Sides { axis: axis(), name: name() })
            }
            _ => Ok(()),
        })
    }
}
