//! Shapes with fixed, named, bounded and free axes.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::MAX_RANK;

use crate::{AxisPattern, ShapeError, Sizes};

/// The shapes that a tensor may have, written as words such as `"batch seq 768"`.
///
/// | word | the axis |
/// | --- | --- |
/// | `768` | has that size |
/// | `_` | has any size |
/// | `seq`, `'past + 1'` | has the size of every other axis with that name |
/// | `1..=512`, `1..`, `..=512` | is within those bounds |
/// | `seq:..=512`, `batch:8` | has both a name and bounds |
/// | `...` | stands for any number of axes, at most once |
///
/// ```
/// use tensorfeed_shape::Pattern;
///
/// let pattern: Pattern = "batch seq:..=512 768".parse()?;
/// assert_eq!(pattern.check(&[2, 7, 768])?.get("seq"), Some(7));
/// assert!(pattern.check(&[2, 513, 768]).is_err());
/// # Ok::<(), tensorfeed_shape::ShapeError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    pub(crate) axes: Box<[AxisPattern]>,
    /// How many of the axes come before the `...`.
    pub(crate) ellipsis: Option<usize>,
}

impl Pattern {
    /// A pattern of exactly these axes.
    ///
    /// # Errors
    /// If there are more than a tensor may have.
    pub fn new(axes: impl IntoIterator<Item = AxisPattern>) -> Result<Self, ShapeError> {
        let axes: Box<[_]> = axes.into_iter().take(MAX_RANK + 1).collect();
        if axes.len() > MAX_RANK {
            return Err(ShapeError::RankLimit);
        }
        Ok(Pattern { axes, ellipsis: None })
    }

    /// `...`, which every shape matches.
    pub fn any() -> Self {
        Pattern { axes: Box::default(), ellipsis: Some(0) }
    }

    /// The axes other than those under `...`.
    #[inline]
    pub fn axes(&self) -> &[AxisPattern] {
        &self.axes
    }

    /// The number of axes, unless the pattern has a `...`.
    #[inline]
    pub fn rank(&self) -> Option<usize> {
        self.ellipsis.is_none().then_some(self.axes.len())
    }

    /// What the pattern says of each axis of a shape of `rank`, or `None` if it has no such shape.
    #[inline]
    pub fn expand(&self, rank: usize) -> Option<impl Iterator<Item = &AxisPattern>> {
        static FREE: AxisPattern = AxisPattern::FREE;
        let extra = rank.checked_sub(self.axes.len())?;
        let start = self.ellipsis.or((extra == 0).then_some(rank))?;
        Some((0..rank).map(move |axis| match axis {
            _ if axis < start => &self.axes[axis],
            _ if axis < start + extra => &FREE,
            _ => &self.axes[axis - extra],
        }))
    }

    /// Matches one shape, and gives the size behind each name.
    ///
    /// # Errors
    /// As for [`Sizes::bind`].
    pub fn check(&self, shape: &[usize]) -> Result<Sizes<'_>, ShapeError> {
        let mut sizes = Sizes::new();
        sizes.bind(self, shape)?;
        Ok(sizes)
    }

    /// The pattern with the bounds of both. An axis that both name keeps this pattern's name.
    ///
    /// # Errors
    /// If no shape matches both, or both have a `...` with different axes around it.
    pub fn intersect(&self, other: &Pattern) -> Result<Pattern, ShapeError> {
        let narrowed = self.align(other).and_then(|(pairs, ellipsis)| {
            let axes = pairs.map(|(ours, theirs)| ours.intersect(theirs));
            Some(Pattern { axes: axes.collect::<Option<_>>()?, ellipsis })
        });
        narrowed.ok_or_else(|| ShapeError::Disjoint { ours: self.clone(), theirs: other.clone() })
    }

    /// This pattern's name and the other's, for each axis that the two name differently.
    ///
    /// # Errors
    /// If the other has two names for axes that have one here.
    pub fn renames(&self, other: &Pattern) -> Result<Vec<(String, String)>, ShapeError> {
        let pairs = self.align(other).into_iter().flat_map(|(pairs, _)| pairs);
        let names =
            Vec::from_iter(pairs.filter_map(|(ours, theirs)| ours.name().zip(theirs.name())));
        for &(name, first) in &names {
            if let Some(&(_, second)) = names.iter().find(|it| it.0 == name && it.1 != first) {
                let (name, names) = (name.into(), [first.into(), second.into()]);
                return Err(ShapeError::TwoNames { name, names });
            }
        }
        let changed = names.into_iter().filter(|(old, new)| old != new);
        Ok(changed.map(|(old, new)| (old.into(), new.into())).collect())
    }

    /// Gives each axis that has the first name of a pair the second.
    pub fn rename(&mut self, renames: &[(String, String)]) {
        for axis in &mut self.axes {
            if let Some((_, new)) = renames.iter().find(|(old, _)| axis.name() == Some(old)) {
                *axis = axis.clone().named(new);
            }
        }
    }

    /// The two patterns' axes side by side, and where a `...` is left.
    fn align<'p>(
        &'p self,
        other: &'p Pattern,
    ) -> Option<(impl Iterator<Item = (&'p AxisPattern, &'p AxisPattern)>, Option<usize>)> {
        let (rank, ellipsis) = match (self.rank().or(other.rank()), self, other) {
            (Some(rank), ..) => (rank, None),
            (_, any, rest) | (_, rest, any) if any.axes.is_empty() => {
                (rest.axes.len(), rest.ellipsis)
            }
            _ if (self.axes.len(), self.ellipsis) == (other.axes.len(), other.ellipsis) => {
                (self.axes.len(), self.ellipsis)
            }
            _ => return None,
        };
        Some((self.expand(rank)?.zip(other.expand(rank)?), ellipsis))
    }
}
