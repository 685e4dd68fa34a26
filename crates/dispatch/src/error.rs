//! What can go wrong between values and an engine.

use tensorfeed_validate::{Failure, ValidationError};

use crate::{EngineError, Reason};

/// Why inputs could not be bound, or a model could not be run or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum DispatchError {
    /// Everything that is wrong with the inputs' names, shapes and values.
    #[error("{}", failures.iter().map(|failure| format!("input {failure}")).collect::<Vec<_>>().join("; "))]
    Inputs { failures: Vec<Failure> },

    /// An input was given at a position that the model does not have.
    #[error("there is no input at position {position} among {known:?}")]
    Position { position: usize, known: Vec<String> },

    /// An input needs a copy, under [`Mode::NeverCopy`](crate::Mode::NeverCopy).
    #[error("input `{name}` must not be copied, but {reason}")]
    WouldCopy { name: String, reason: Reason },

    /// An engine's own tensor was given for an input whose values must be checked.
    #[error("input `{name}` has checks of its values, which cannot read an engine's own tensor")]
    UncheckedNative { name: String },

    /// An output does not exist, was not computed, or was read as another type.
    #[error("output {failure}")]
    Output { failure: Box<Failure> },

    /// A signature could not be tightened.
    #[error("cannot tighten the signature: {cause}")]
    Tighten { cause: ValidationError },

    /// An engine that was to be a replica runs another model, or sees it otherwise.
    #[error("a replica must have the first engine's inputs and outputs")]
    OtherModel,

    /// The engine failed.
    #[error("the engine failed: {cause}")]
    Engine { cause: EngineError },

    /// The engine gave too few or too many outputs.
    #[error("expected {expected} outputs from the engine, found {found}")]
    OutputCount { expected: usize, found: usize },
}

impl DispatchError {
    #[cold]
    pub(crate) fn input(name: &str, cause: impl Into<ValidationError>) -> Self {
        DispatchError::Inputs { failures: vec![Failure::new(name, cause)] }
    }

    #[cold]
    pub(crate) fn output(name: &str, cause: impl Into<ValidationError>) -> Self {
        DispatchError::Output { failure: Box::new(Failure::new(name, cause)) }
    }
}
