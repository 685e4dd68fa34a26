//! What a check can find.

use std::fmt;

use tensorfeed_core_tensor::{DType, Scalar, TensorError};
use tensorfeed_shape::ShapeError;

use crate::parameter::Requirement;

/// Why a parameter, a tensor or a set of tensors is not valid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum ValidationError {
    /// A parameter is outside its range, or of another kind.
    #[error("`{name}` must be {expected}, found {found}")]
    Parameter { name: String, expected: Box<Requirement>, found: Scalar },

    /// A parameter is an interval that ends before it starts.
    #[error("`{name}` must not end before it starts, found {} to {}", found[0], found[1])]
    Reversed { name: String, found: Box<[Scalar; 2]> },

    /// A tensor has another dtype than its spec.
    #[error("expected {expected}, found {found}")]
    DType { expected: DType, found: DType },

    /// A tensor holds NaN or an infinity.
    #[error("expected finite values, found {value} at index {index:?}")]
    NotFinite { value: Scalar, index: Vec<usize> },

    /// A tensor holds a value outside its range.
    #[error("expected values from {} to {}, found {value} at index {index:?}", range[0], range[1])]
    OutOfRange { range: Box<[Scalar; 2]>, value: Scalar, index: Vec<usize> },

    /// A range's ends are reversed, or are no numbers.
    #[error("no number is at least {min} and at most {max}")]
    EmptyRange { min: Scalar, max: Scalar },

    /// Values were to be checked in a tensor of text.
    #[error("text is neither finite nor within a range")]
    Text,

    /// A tensor that a signature needs was not given.
    #[error("it is missing")]
    Missing,

    /// A name was used twice.
    #[error("it is given twice")]
    Repeated,

    /// A signature has no such name.
    #[error("there is no such name among {known:?}")]
    Unknown { known: Vec<String> },

    /// Everything that is wrong with named tensors.
    #[error("{}", failures.iter().map(Failure::to_string).collect::<Vec<_>>().join("; "))]
    Named { failures: Vec<Failure> },

    /// A shape does not match, or a pattern is malformed.
    #[error(transparent)]
    Shape(#[from] ShapeError),

    /// A value is no tensor, or does not convert.
    #[error(transparent)]
    Tensor(#[from] TensorError),
}

impl ValidationError {
    pub(crate) fn named(self, name: &str) -> Self {
        ValidationError::Named { failures: vec![Failure::new(name, self)] }
    }
}

/// What is wrong with one named tensor.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The tensor's name.
    pub name: String,
    /// What is wrong with it.
    pub cause: ValidationError,
}

impl Failure {
    /// A failure of the tensor called `name`.
    #[cold]
    pub fn new(name: &str, cause: impl Into<ValidationError>) -> Self {
        Failure { name: name.to_owned(), cause: cause.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}", self.name, self.cause)
    }
}
