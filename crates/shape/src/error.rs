//! What can go wrong with a shape.

use tensorfeed_core_tensor::{DType, MAX_RANK, TensorError};

use crate::{AxisPattern, Pattern};

/// Why shapes do not broadcast, a sum failed, or a pattern is malformed or does not match.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum ShapeError {
    /// An operand does not broadcast with those before it. `axis` counts from the end.
    #[error(
        "expected size 1 or {expected} on axis {axis} of operand {operand}, found {found} in {shape:?}"
    )]
    Mismatch { operand: usize, shape: Vec<usize>, axis: isize, expected: usize, found: usize },

    /// One shape is not what another broadcasts to.
    #[error("shape {narrow:?} does not broadcast to {wide:?}")]
    NotBroadcast { narrow: Vec<usize>, wide: Vec<usize> },

    /// A sum is outside the range of its dtype.
    #[error("the sum at index {index:?} does not fit {dtype}")]
    Sum { index: Vec<usize>, dtype: DType },

    /// Text was to be summed.
    #[error("expected numbers to sum, found str")]
    Text,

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

    /// Axes that one name ties together were to get different names.
    #[error("the axes named `{name}` have one size, so give them one name, not `{}` and `{}`", names[0], names[1])]
    TwoNames { name: String, names: [String; 2] },

    /// A value is no tensor, or an output is too large.
    #[error(transparent)]
    Tensor(#[from] TensorError),
}
