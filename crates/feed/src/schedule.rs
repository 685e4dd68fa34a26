//! Which samples share a batch.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use tensorfeed_core_tensor::{DType, Tensor, resolve_index};
use tensorfeed_plan::Planner;

use crate::BuildError;
use crate::sources::{Source, Sources};

/// A model spends about as much on one token as on a frame of audio or a patch of an image.
const VALUES_PER_CELL: usize = 256;

/// A budget is what keeps an engine busy, and a call's fixed cost is about this part of it.
const OVERHEADS_PER_BUDGET: usize = 32;

/// Each row of filler is listed before any is written, so a model must not ask for billions.
const MAX_FILLED_ROWS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) budget: usize,
    pub(crate) max_rows: usize,
    /// A batch of fewer samples gets filler.
    pub(crate) min_rows: usize,
    /// Whether the caller or the model asked for one sample at a time.
    pub(crate) alone: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { budget: 512, max_rows: usize::MAX, min_rows: 1, alone: false }
    }
}

impl Limits {
    /// Adds the batch sizes that the model admits.
    pub(crate) fn within(self, rows: RangeInclusive<usize>) -> Result<Self, BuildError> {
        let (min, max) = rows.into_inner();
        match self {
            Limits { budget: 0, .. } => Err(BuildError::Zero { setting: "budget" }),
            Limits { max_rows: 0, .. } => Err(BuildError::Zero { setting: "max_rows" }),
            _ if min > max => Err(BuildError::Rows { min, max }),
            _ if min > MAX_FILLED_ROWS => Err(BuildError::Rows { min, max: MAX_FILLED_ROWS }),
            Limits { budget, max_rows, .. } => Ok(Limits {
                budget,
                // Even an empty sample counts as a cell.
                max_rows: max_rows.min(max).min(budget.max(min)),
                min_rows: min,
                alone: max_rows.min(max) == 1 && min == 1,
            }),
        }
    }

    pub(crate) fn planner(&self) -> Planner {
        if self.max_rows <= self.min_rows {
            return Planner::fixed(self.max_rows);
        }
        let values = self.budget.saturating_mul(VALUES_PER_CELL);
        let planner = Planner::budget(values).max_rows(self.max_rows);
        // Where a batch needs filler, a split may save nothing.
        if self.min_rows > 1 { planner } else { planner.overhead(values / OVERHEADS_PER_BUDGET) }
    }
}

/// Samples that may share a batch.
#[derive(Default)]
pub(crate) struct Group {
    /// Which inputs they have a field for.
    pub(crate) present: Vec<bool>,
    pub(crate) samples: Vec<usize>,
    /// In values, of which a token counts as a cell's worth.
    pub(crate) costs: Vec<usize>,
}

/// Sorts samples by what must be equal in a batch: their keys, and every size that is not padded.
#[derive(Default)]
pub(crate) struct Groups {
    /// In the order of their first samples.
    pub(crate) groups: Vec<Group>,
    by_key: HashMap<Vec<usize>, usize>,
    key: Vec<usize>,
    /// Most samples are like the one before, which spares hashing.
    last: (Vec<usize>, Option<usize>),
}

impl Groups {
    pub(crate) fn add(&mut self, sample: usize, sources: &Sources, fields: &[Option<Tensor<'_>>]) {
        self.key.clear();
        let mut cost = 0;
        for (source, field) in sources.inputs.iter().zip(fields) {
            self.key.push(field.as_ref().map_or(0, |tensor| 1 + tensor.rank()));
            if let Some(tensor) = field {
                cost = cost.max(source.measure(tensor.shape(), &mut self.key));
            }
        }
        let group = match self.last {
            (ref key, Some(group)) if key.iter().eq(&self.key) => group,
            _ => {
                let group = *self.by_key.entry(self.key.clone()).or_insert(self.groups.len());
                std::mem::swap(&mut self.last.0, &mut self.key);
                *self.last.1.insert(group)
            }
        };
        if group == self.groups.len() {
            let present = fields.iter().map(Option::is_some).collect();
            self.groups.push(Group { present, ..Group::default() });
        }
        self.groups[group].samples.push(sample);
        self.groups[group].costs.push(cost);
    }
}

impl Source {
    /// Adds to `key` what a batch's fields must agree on, and gives this one's cost.
    fn measure(&self, shape: &[usize], key: &mut Vec<usize>) -> usize {
        let ragged = if self.may_pad { self.rule.ragged_axes() } else { &[] };
        let mut values = 1usize;
        for (axis, &size) in shape.iter().enumerate() {
            let is = |ragged: &isize| resolve_index(*ragged, shape.len()) == Some(axis);
            // A row of nothing but padding would give the model's result for padding.
            let (agreed, width) = match ragged.iter().position(is) {
                Some(0) => (size.min(1), self.rule.width_for(size)),
                Some(_) => (size.min(1), size),
                None => (size, size),
            };
            key.push(agreed);
            values = values.saturating_mul(width);
        }
        let spec = self.port.spec();
        let axes = spec.shape().axes().iter().enumerate();
        let others = axes.filter(|&(axis, _)| axis != self.rule.batch_axis());
        let least = others.fold(1usize, |all, (_, one)| all.saturating_mul(*one.bounds().start()));
        let is_token =
            spec.dtype() == DType::Str || (spec.dtype().is_integer() && spec.dtype().size() >= 4);
        values.max(least).saturating_mul(if is_token { VALUES_PER_CELL } else { 1 })
    }
}
