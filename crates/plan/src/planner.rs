//! The settings of a plan, and the steps from lengths to one.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::batch::{in_arrival_order, in_length_order};
use crate::error::positive;
use crate::pack::best_fit;
use crate::plan::{Layout, Origin};
use crate::random::Random;
use crate::sort::find_runs;
use crate::split::Limit;
use crate::survey::Survey;
use crate::{Plan, PlanError, memory, threads};

/// Packs samples end to end into rows of `width` cells: short for [`Planner::pack`], then `plan`.
///
/// # Errors
///
/// If `width` is 0 or a sample is longer than it, and otherwise as for [`Planner::plan`].
pub fn pack(lengths: &[usize], width: usize) -> Result<Plan, PlanError> {
    Planner::pack(width).plan(lengths)
}

/// How lengths become a [`Plan`].
///
/// It is serde data. `batching` is one of `budget`, `fixed` and `pack`; the other keys are optional
/// and named after the methods that set them.
///
/// ```
/// # use tensorfeed_plan::Planner;
/// let json = r#"{"batching": {"budget": 512}, "multiple": 8, "shuffle": 7}"#;
/// assert_eq!(Planner::budget(512).multiple(8).shuffle(7), serde_json::from_str(json)?);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Settings", into = "Settings")]
#[must_use]
pub struct Planner(Settings);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    batching: Batching,
    max_rows: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    overhead: Option<usize>,
    #[serde(default = "no_rounding")]
    multiple: usize,
    #[serde(default)]
    arrival_order: bool,
    shuffle: Option<u64>,
    #[serde(default)]
    epoch: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Batching {
    Budget(usize),
    Fixed(usize),
    Pack(usize),
}

const fn no_rounding() -> usize {
    1
}

impl Planner {
    /// Batches in which rows × width is at most `cells`, longest samples first.
    ///
    /// The plan has the fewest batches that keep the budget, and of all such plans the least
    /// padding. A sample over the budget goes alone. A batch of width 0 has no cells, so only
    /// [`max_rows`](Self::max_rows) bounds it.
    pub const fn budget(cells: usize) -> Self {
        Self::new(Batching::Budget(cells))
    }

    /// Batches of `rows` samples, longest samples first. One batch holds what is left over.
    pub const fn fixed(rows: usize) -> Self {
        Self::new(Batching::Fixed(rows))
    }

    /// Rows of `width` cells that hold samples end to end, by best-fit decreasing.
    ///
    /// From the longest to the shortest, each sample goes to the fullest row with room for it.
    /// Each batch of the plan is one row.
    pub const fn pack(width: usize) -> Self {
        Self::new(Batching::Pack(width))
    }

    const fn new(batching: Batching) -> Self {
        Self(Settings {
            batching,
            max_rows: None,
            overhead: None,
            multiple: no_rounding(),
            arrival_order: false,
            shuffle: None,
            epoch: 0,
        })
    }

    /// Puts at most `rows` samples in a batch. Not for packing.
    pub const fn max_rows(self, rows: usize) -> Self {
        Self(Settings { max_rows: Some(rows), ..self.0 })
    }

    /// Says that running one more batch costs as much as this many cells, so that a batch is
    /// split wherever that saves more padding. Not for packing.
    ///
    /// It matters where lengths are sparse: in a small job, or under a large budget.
    pub const fn overhead(self, cells: usize) -> Self {
        Self(Settings { overhead: Some(cells), ..self.0 })
    }

    /// Rounds each length up to a multiple of `multiple` before it is budgeted or packed.
    pub const fn multiple(self, multiple: usize) -> Self {
        Self(Settings { multiple, ..self.0 })
    }

    /// Does not sort: fills each batch in turn with the samples as they come. Not for packing.
    ///
    /// With [`shuffle`](Self::shuffle) they come in a random order, whatever their lengths.
    pub const fn arrival_order(self) -> Self {
        Self(Settings { arrival_order: true, ..self.0 })
    }

    /// Varies the batches and their order with `seed` and the [`epoch`](Self::epoch), for training.
    ///
    /// Samples whose lengths are within a sixteenth of each other mix at random. That costs a few
    /// per cent of padding, and under a budget the number of batches may differ between epochs.
    /// A packing stays as tight as it was: only samples of equal length trade rows.
    ///
    /// The same lengths and settings give the same plan on every platform and in every release.
    pub const fn shuffle(self, seed: u64) -> Self {
        Self(Settings { shuffle: Some(seed), ..self.0 })
    }

    /// Chooses which of a seed's shuffles to use. The default is 0.
    pub const fn epoch(self, epoch: u64) -> Self {
        Self(Settings { epoch, ..self.0 })
    }

    /// Checks the settings without planning anything.
    ///
    /// # Errors
    ///
    /// If a size is 0, or a planner that packs has a setting for batches.
    pub fn check(&self) -> Result<(), PlanError> {
        let Settings { batching, max_rows, overhead, multiple, arrival_order, .. } = self.0;
        match batching {
            Batching::Budget(cells) => positive("budget", cells),
            Batching::Fixed(rows) => positive("fixed", rows),
            Batching::Pack(_) if max_rows.is_some() => {
                Err(PlanError::NotForPacking { setting: "max_rows" })
            }
            Batching::Pack(_) if overhead.is_some() => {
                Err(PlanError::NotForPacking { setting: "overhead" })
            }
            Batching::Pack(_) if arrival_order => {
                Err(PlanError::NotForPacking { setting: "arrival_order" })
            }
            Batching::Pack(width) => positive("pack", width),
        }?;
        max_rows.map_or(Ok(()), |rows| positive("max_rows", rows))?;
        positive("multiple", multiple)
    }

    /// Plans samples of these lengths. Zero lengths and no samples are ordinary.
    ///
    /// # Errors
    ///
    /// If the settings fail [`check`](Self::check), a rounded length overflows or is wider than a
    /// packed row, there are 2^32 or more samples to sort, or memory runs out.
    pub fn plan(&self, lengths: &[usize]) -> Result<Plan, PlanError> {
        self.check()?;
        self.plan_from(0, lengths)
    }

    /// Plans the part of a stream that starts at `first_sample`, with settings already checked.
    pub(crate) fn plan_from(
        &self,
        first_sample: usize,
        lengths: &[usize],
    ) -> Result<Plan, PlanError> {
        let samples = lengths.len();
        let (layout, Survey { real_cells, lengths_digest }) =
            threads::join(samples, || self.lay_out(first_sample, lengths), || Survey::of(lengths));
        let origin = Origin { planner: *self, first_sample, samples, lengths_digest };
        Ok(Plan { layout: layout?, origin, real_cells })
    }

    fn lay_out(&self, first_sample: usize, lengths: &[usize]) -> Result<Layout, PlanError> {
        let Settings { batching, max_rows, overhead, multiple, arrival_order, shuffle, epoch } =
            self.0;
        let admit_all = || (0..).zip(lengths).try_for_each(|(at, &length)| self.admit(at, length));
        let widths = if multiple == no_rounding() {
            Cow::Borrowed(lengths)
        } else {
            admit_all()?;
            Cow::Owned(memory::collect(lengths.iter().map(|n| n.next_multiple_of(multiple)))?)
        };
        let rows = max_rows.unwrap_or(usize::MAX);

        let mut random = shuffle.map(|seed| Random::new(seed, epoch, first_sample));
        let batch = if arrival_order { in_arrival_order } else { in_length_order };
        let layout = match batching {
            Batching::Budget(cells) => {
                batch(&widths, Limit { cells: Some(cells), rows, overhead }, random.as_mut())
            }
            Batching::Fixed(fixed) => batch(
                &widths,
                Limit { cells: None, rows: rows.min(fixed), overhead },
                random.as_mut(),
            ),
            Batching::Pack(width) => {
                let (runs, pending) = find_runs(&widths)?;
                if runs.first().is_some_and(|longest| longest.length > width) {
                    admit_all()?;
                }
                best_fit(&runs, width, || pending.order(&runs, random.as_mut(), Vec::new()))
            }
        }?;
        match &mut random {
            Some(random) => layout.shuffled(random),
            None => Ok(layout),
        }
    }

    /// Refuses a sample that no plan could hold.
    pub(crate) fn admit(&self, sample: usize, length: usize) -> Result<(), PlanError> {
        let room = if let Batching::Pack(width) = self.0.batching { width } else { usize::MAX };
        let max = room - room % self.0.multiple;
        if length > max { Err(PlanError::TooLong { sample, length, max }) } else { Ok(()) }
    }

    pub(crate) fn packs(&self) -> bool {
        matches!(self.0.batching, Batching::Pack(_))
    }

    pub(crate) fn current_epoch(&self) -> u64 {
        self.0.epoch
    }
}

/// Shows the calls that build the planner, such as `budget(512).shuffle(7)`.
impl fmt::Display for Planner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { batching, max_rows, overhead, multiple, arrival_order, shuffle, epoch } =
            self.0;
        match batching {
            Batching::Budget(cells) => write!(f, "budget({cells})"),
            Batching::Fixed(rows) => write!(f, "fixed({rows})"),
            Batching::Pack(width) => write!(f, "pack({width})"),
        }?;
        let calls = [
            max_rows.map(|rows| format!(".max_rows({rows})")),
            overhead.map(|cells| format!(".overhead({cells})")),
            (multiple != no_rounding()).then(|| format!(".multiple({multiple})")),
            arrival_order.then(|| ".arrival_order()".to_owned()),
            shuffle.map(|seed| format!(".shuffle({seed})")),
            (epoch != 0).then(|| format!(".epoch({epoch})")),
        ];
        calls.iter().flatten().try_for_each(|call| f.write_str(call))
    }
}

impl TryFrom<Settings> for Planner {
    type Error = PlanError;

    fn try_from(settings: Settings) -> Result<Self, PlanError> {
        Self(settings).check().map(|()| Self(settings))
    }
}

impl From<Planner> for Settings {
    fn from(planner: Planner) -> Self {
        planner.0
    }
}
