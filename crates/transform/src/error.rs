//! What can go wrong with an operation.

use tensorfeed_core_tensor::{DType, Scalar, TensorError};
use tensorfeed_validate::ValidationError;

/// Why an operation could not be built or applied.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum TransformError {
    /// A label is no class, and is not the one to ignore.
    #[error("expected a label from 0 to below {classes} classes, found {label} at index {index:?}")]
    Label { label: Scalar, index: Vec<usize>, classes: usize },

    /// Labels are not integers.
    #[error("expected labels of an integer dtype, found {found}")]
    LabelDType { found: DType },

    /// The cells of a smoothed one-hot encoding do not fit its dtype.
    #[error("`smoothing` of {smoothing:?} needs a float dtype, found {dtype}")]
    Smoothing { smoothing: f64, dtype: DType },

    /// An operation that gives numbers was asked for text.
    #[error("`dtype` must be bool or a number, found str")]
    TextOutput,

    /// One of a tensor and a constant is text, and the other is not.
    #[error("a tensor of {dtype} cannot be compared with {constant}")]
    Incomparable { dtype: DType, constant: Scalar },

    /// A range has a step of 0.
    #[error("the step of entry {entry} must not be 0")]
    ZeroStep { entry: usize },

    /// A slice has more than one ellipsis.
    #[error("a slice may have one ellipsis, found another at entry {entry}")]
    SecondEllipsis { entry: usize },

    /// A slice names more axes than the tensor has.
    #[error("the slice needs a rank of at least {expected}, found rank {found}")]
    TooFewAxes { expected: usize, found: usize },

    /// Nothing was given to join, so there is no dtype or shape.
    #[error("expected at least one tensor to concatenate, found none")]
    NothingToJoin,

    /// The tensors to be joined differ in dtype.
    #[error("expected {part} to be {expected} like those before it, found {found}")]
    PartDType { part: Part, expected: DType, found: DType },

    /// The tensors to be joined differ in rank, or in an axis that they are not joined on.
    #[error("expected {part} to have shape {expected:?} except on axis {axis}, found {found:?}")]
    PartShape { part: Part, axis: usize, expected: Vec<usize>, found: Vec<usize> },

    /// An operation of a chain failed. Steps count from 0.
    #[error("step {step}: {cause}")]
    Step { step: usize, cause: Box<TransformError> },

    /// A parameter is out of range.
    #[error(transparent)]
    Parameter(#[from] ValidationError),

    /// A value does not fit its dtype, an axis or index does not exist, or an output is too large.
    #[error(transparent)]
    Tensor(#[from] TensorError),
}

/// One of the tensors that [`Concatenate`](crate::Concatenate) joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The fixed tensor in front.
    Prepend,
    /// The input at this position.
    Input(usize),
    /// The fixed tensor at the end.
    Append,
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Part::Prepend => f.write_str("`prepend`"),
            Part::Input(position) => write!(f, "tensor {position}"),
            Part::Append => f.write_str("`append`"),
        }
    }
}
