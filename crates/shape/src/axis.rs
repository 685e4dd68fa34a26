//! One axis of a pattern.

use std::ops::RangeInclusive;

use crate::ShapeError;

/// The sizes that an axis may have, and perhaps a name that ties it to other axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AxisPattern {
    pub(crate) name: Option<Box<str>>,
    pub(crate) min: usize,
    pub(crate) max: usize,
}

impl AxisPattern {
    /// An axis of any size.
    pub const FREE: AxisPattern = AxisPattern { name: None, min: 0, max: usize::MAX };

    /// An axis of one size.
    pub const fn fixed(size: usize) -> Self {
        AxisPattern { name: None, min: size, max: size }
    }

    /// An axis of any size within bounds.
    ///
    /// # Errors
    /// If the bounds are reversed.
    pub fn bounded(bounds: RangeInclusive<usize>) -> Result<Self, ShapeError> {
        match bounds.into_inner() {
            (min, max) if min <= max => Ok(AxisPattern { name: None, min, max }),
            (min, max) => Err(ShapeError::Bounds { min, max }),
        }
    }

    /// Names the axis. Empty text is no name.
    pub fn named(self, name: &str) -> Self {
        AxisPattern { name: (!name.is_empty()).then(|| name.into()), ..self }
    }

    /// The name, if it has one.
    #[inline]
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The sizes that it admits.
    #[inline]
    pub fn bounds(&self) -> RangeInclusive<usize> {
        self.min..=self.max
    }

    /// The size, if it admits only one.
    #[inline]
    pub fn size(&self) -> Option<usize> {
        (self.min == self.max).then_some(self.min)
    }

    pub(crate) fn intersect(&self, other: &Self) -> Option<Self> {
        let bounded = Self::bounded(self.min.max(other.min)..=self.max.min(other.max)).ok()?;
        Some(bounded.named(self.name().or(other.name()).unwrap_or_default()))
    }
}
