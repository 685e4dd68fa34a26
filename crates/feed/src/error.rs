//! What can go wrong in setting up a feeder, and with one sample.

use tensorfeed_collate::CollateError;
use tensorfeed_core_tensor::{Scalar, TensorError};
use tensorfeed_dispatch::DispatchError;
use tensorfeed_plan::PlanError;
use tensorfeed_validate::{Failure, ValidationError};

/// Whatever the caller's function has to say when it fails.
pub type ReadError = Box<dyn std::error::Error + Send + Sync>;

/// Why a feeder's settings do not fit each other or the model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum BuildError {
    /// A setting names an input that the model lacks, or gives it a value that it refuses.
    #[error("input {failure}")]
    Input { failure: Box<Failure> },

    /// A setting names an output that the model lacks.
    #[error("output {failure}")]
    Output { failure: Box<Failure> },

    /// Two settings say where one input comes from.
    #[error("input `{name}` is set up twice, as a mask, a derived input or a constant")]
    Claimed { name: String },

    /// Samples would be stacked on another axis than the model's batch axis.
    #[error(
        "input `{name}` has its batch axis at {found}, and samples are stacked at {expected}: \
         give it a rule with `time_major`, or rename its axes with `shape`"
    )]
    BatchAxis { name: String, expected: usize, found: usize },

    /// No number of rows suits every input and the settings.
    #[error("a batch needs at least {min} rows and may have at most {max}")]
    Rows { min: usize, max: usize },

    /// A size is 0.
    #[error("`{setting}` must be at least 1, found 0")]
    Zero { setting: &'static str },

    /// The signature could not be tightened, or a replica has another.
    #[error(transparent)]
    Dispatch(#[from] DispatchError),

    /// A rule or a derived input is not valid.
    #[error(transparent)]
    Collate(#[from] CollateError),
}

impl BuildError {
    pub(crate) fn input(name: &str, cause: impl Into<ValidationError>) -> Self {
        BuildError::Input { failure: Box::new(Failure::new(name, cause)) }
    }

    pub(crate) fn output(name: &str, cause: impl Into<ValidationError>) -> Self {
        BuildError::Output { failure: Box::new(Failure::new(name, cause)) }
    }
}

/// Why a sample has no result.
#[derive(Debug, thiserror::Error)]
#[error("sample {sample}: {cause}{}", cause.note())]
#[non_exhaustive]
pub struct FeedError {
    /// The sample's index in the caller's slice or stream.
    pub sample: usize,
    /// What is wrong.
    pub cause: FeedCause,
}

/// What is wrong, apart from the sample. An index into an input counts the batch axis too.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum FeedCause {
    /// A field is no tensor.
    #[error("field `{name}`: {cause}")]
    Field { name: String, cause: Box<TensorError> },

    /// The model has no input for a field.
    #[error("field `{name}` is none of the inputs {known:?}: rename it, or `ignore` it")]
    UnknownField { name: String, known: Vec<String> },

    /// A field is given twice, or as well as a constant.
    #[error("field `{name}` is given twice")]
    RepeatedField { name: String },

    /// A sample is one tensor with no key, and it is not clear which input it is for.
    #[error("the sample has no keys, and the model takes {known:?}: give keyed samples")]
    NoKeys { known: Vec<String> },

    /// Two fields share an axis name, and differ in length there.
    #[error("axis `{axis}` has length {found} in field `{name}`, and {expected} in an earlier one")]
    Lengths { axis: String, name: String, expected: usize, found: usize },

    /// Two fields share an axis name, and their elements do not line up there.
    #[error(
        "axis `{axis}` is padded on one side in field `{name}`, and on the other in an earlier \
         one: make one `like` the other"
    )]
    Sides { axis: String, name: String },

    /// An output cannot be split into samples.
    #[error(
        "output `{name}` has shape {shape:?}, and no axis that is known to count the {rows} rows: \
         with `shape` give that axis alone the name of the inputs' batch axis, or if there is none \
         name its dynamic axes and set `max_rows(1)`"
    )]
    NoBatchAxis { name: String, shape: Vec<usize>, rows: usize },

    /// An output of a padded batch has an axis that may hold padding.
    #[error(
        "axis {axis} of output `{name}`, of size {size}, may hold padding: give its lengths with \
         `lengths_by` or `lengths_from`, or with `shape` name it as the padded input's axis or \
         state its fixed size"
    )]
    MayHoldPadding { name: String, axis: usize, size: usize },

    /// The length given for an output's axis does not lie in it.
    #[error(
        "expected a length of at most {size} for axis {axis} of output `{name}`, found {found}"
    )]
    OutputLength { name: String, axis: usize, size: usize, found: Scalar },

    /// Lengths were given for the axis that counts an output's rows.
    #[error("axis {axis} of output `{name}` is its batch axis, which cannot be unpadded")]
    UnpadsBatchAxis { name: String, axis: usize },

    /// An output holds another type, or lacks an axis that was to be unpadded.
    #[error("output `{name}`: {cause}")]
    Output { name: String, cause: Box<TensorError> },

    /// There were too many samples to plan.
    #[error(transparent)]
    Plan(#[from] PlanError),

    /// A field does not fit its rule or its input's dtype.
    #[error(transparent)]
    Collate(CollateError),

    /// The inputs do not fit the signature, the engine failed, or an output is unknown.
    #[error(transparent)]
    Dispatch(#[from] DispatchError),

    /// The caller's function failed.
    #[error(transparent)]
    Read(ReadError),

    /// A [`Stream`](crate::Stream) was read on after a panic, which lost the window at hand.
    #[error("it was lost with its window, to a panic")]
    Lost,
}

impl From<CollateError> for FeedCause {
    fn from(error: CollateError) -> Self {
        // Its index is one in the batch, which means nothing to the caller.
        FeedCause::Collate(error.at_sample(None))
    }
}

impl FeedCause {
    /// A failed check cites an axis or an index of the batch, where a reader expects the sample's.
    fn note(&self) -> &'static str {
        use ValidationError::{NotFinite, OutOfRange, Shape};
        let cites =
            |it: &Failure| matches!(it.cause, Shape(_) | NotFinite { .. } | OutOfRange { .. });
        match self {
            FeedCause::Dispatch(DispatchError::Inputs { failures })
                if failures.iter().any(cites) =>
            {
                " (counting the batch axis)"
            }
            _ => "",
        }
    }

    pub(crate) fn from_read(error: ReadError) -> Self {
        error.downcast().map_or_else(FeedCause::Read, |cause| *cause)
    }
}
