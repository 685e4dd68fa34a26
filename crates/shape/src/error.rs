//! What can go wrong with a shape.

use tensorfeed_core_tensor::MAX_RANK;

use crate::{AxisPattern, Pattern};

/// Why a pattern could not be built, or a shape does not fit.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum ShapeError {
    /// A word of a pattern is no axis.
    #[error(
        "`{word}` is no axis: write a size, a name, `_`, bounds as in `seq:1..=512`, or one `...`"
    )]
    Syntax { word: String },

    /// An axis has a lower bound above its upper one.
    #[error("no size is at least {min} and at most {max}")]
    Bounds { min: usize, max: usize },

    /// A pattern has more axes than a tensor may.
    #[error("the pattern has more than {MAX_RANK} axes")]
    RankLimit,

    /// A shape has the wrong number of axes.
    #[error("expected a shape like [{pattern}], found {found:?}, of rank {}", found.len())]
    Rank { pattern: Pattern, found: Vec<usize> },

    /// An axis is outside its bounds.
    #[error("expected axis {axis} to be {expected}, found size {found}")]
    Size { axis: usize, expected: AxisPattern, found: usize },

    /// One name stands for two sizes.
    #[error("axis {axis} has size {found}, but `{name}` is already {expected}")]
    Name { axis: usize, name: String, expected: usize, found: usize },

    /// No shape matches both of two patterns, or no one pattern says which do.
    #[error("[{ours}] cannot be narrowed to [{theirs}]")]
    Disjoint { ours: Pattern, theirs: Pattern },
}
