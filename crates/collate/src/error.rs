//! What can go wrong, and where.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use tensorfeed_core_tensor::{DType, RowError, TensorError};

/// Why samples could not be collated or a batch split: a cause, with the field and the sample at
/// fault where there is one.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct CollateError(Box<Located>);

#[derive(Clone, Debug)]
struct Located {
    field: Option<String>,
    sample: Option<usize>,
    cause: CollateCause,
}

/// What is wrong, apart from where. No cause holds a sample's index.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum CollateCause {
    /// There is nothing to take keys, dtypes and shapes from.
    #[error("a batch needs at least one sample, found none")]
    NoSamples,

    /// A sample lacks a key.
    #[error("the batch's first sample has this key, and this sample lacks it")]
    MissingKey,

    /// A sample has a key too many.
    #[error("this sample has the key, and the batch's first sample lacks it")]
    ExtraKey,

    /// A sample has a key twice, or a derived field has the name of another field.
    #[error("the key is given twice")]
    RepeatedKey,

    /// A rule, a derived field or a call names a key that is not there.
    #[error("there is no such key, only {known:?}")]
    UnknownKey { known: Vec<String> },

    /// A value or a field is of the wrong kind.
    #[error("expected {expected}, found {found}")]
    Kind { expected: &'static str, found: &'static str },

    /// Tensors differ in dtype, and the rule names none for the output.
    #[error(
        "expected {expected} as in the batch's first sample, found {found}; \
         mixed dtypes need an output dtype"
    )]
    MixedDTypes { expected: DType, found: DType },

    /// Tensors differ in rank, or in an axis that is not ragged.
    #[error(
        "shape {found:?} differs from {expected:?}, that of the batch's first sample, \
         outside the ragged axes {ragged:?}"
    )]
    Shape { expected: Vec<usize>, found: Vec<usize>, ragged: Vec<usize> },

    /// An axis does not have the size that a rule, a signature or the batch gives it.
    #[error("expected size {expected} on axis {axis}, found {found}")]
    Size { axis: usize, expected: usize, found: usize },

    /// A field has another length than the one that it is like.
    #[error("expected length {expected}, as `{like}` has, found {found}")]
    TiedLength { like: String, expected: usize, found: usize },

    /// A sequence ends beyond its row.
    #[error("expected at most {width} cells in the row, found {found}")]
    RowTooLong { width: usize, found: usize },

    /// A setting has a value that no sample could make right.
    #[error("`{setting}` must be {expected}, found {found}")]
    Setting { setting: &'static str, expected: &'static str, found: String },

    /// A setting would have no effect, or would contradict another.
    #[error("`{setting}` cannot be used with {other}")]
    Conflict { setting: &'static str, other: &'static str },

    /// A loaded rule asks for a function, and none was attached.
    #[error("the rule asks for a function, and none is attached: call `Collator::function`")]
    NoFunction,

    /// A function of the user's failed.
    #[error("{cause}")]
    Function { cause: Arc<dyn Error + Send + Sync> },

    /// A value is no tensor or does not fit its place, or an output cannot be allocated.
    #[error("{cause}")]
    Tensor { cause: TensorError },

    /// An Arrow column could not be read or built.
    #[cfg(feature = "arrow")]
    #[error("{cause}")]
    Arrow { cause: crate::arrow::ColumnCause },
}

impl CollateError {
    /// The key of the field at fault.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// The index of the sample at fault.
    pub fn sample(&self) -> Option<usize> {
        self.0.sample
    }

    /// What is wrong.
    pub fn cause(&self) -> &CollateCause {
        &self.0.cause
    }

    /// Names another sample, or none. A caller who batches its own input puts its own index here.
    #[must_use]
    pub fn at_sample(mut self, sample: impl Into<Option<usize>>) -> Self {
        self.0.sample = sample.into();
        self
    }

    /// Names the field, unless the error already does.
    #[cold]
    pub(crate) fn in_field(mut self, key: &str) -> Self {
        self.0.field.get_or_insert_with(|| key.to_owned());
        self
    }

    /// An error of one sample.
    #[cold]
    pub(crate) fn at(sample: usize, cause: impl Into<CollateError>) -> Self {
        cause.into().at_sample(sample)
    }

    #[cold]
    pub(crate) fn unknown_key<'k>(key: &str, known: impl Iterator<Item = &'k str>) -> Self {
        let known = known.map(str::to_owned).collect();
        Self::from(CollateCause::UnknownKey { known }).in_field(key)
    }
}

impl From<CollateCause> for CollateError {
    #[cold]
    fn from(cause: CollateCause) -> Self {
        CollateError(Box::new(Located { field: None, sample: None, cause }))
    }
}

impl From<TensorError> for CollateError {
    fn from(cause: TensorError) -> Self {
        CollateCause::Tensor { cause }.into()
    }
}

impl From<RowError> for CollateError {
    fn from(RowError { row, cause }: RowError) -> Self {
        Self::from(cause).at_sample(row)
    }
}

impl fmt::Display for Located {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.field.as_deref().filter(|key| !key.is_empty()), self.sample) {
            (Some(field), Some(sample)) => write!(f, "field `{field}`, sample {sample}: ")?,
            (Some(field), None) => write!(f, "field `{field}`: ")?,
            (None, Some(sample)) => write!(f, "sample {sample}: ")?,
            (None, None) => {}
        }
        self.cause.fmt(f)
    }
}

impl Error for Located {}
