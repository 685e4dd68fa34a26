//! What can go wrong with a tensor.

use crate::{DType, MAX_RANK, Scalar};

/// Why a tensor could not be built, viewed or converted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum TensorError {
    /// A checked conversion would change a value. `index` is empty for a scalar.
    #[error("{value}{} does not fit {dtype}", at(index))]
    Inexact { value: Scalar, index: Vec<usize>, dtype: DType },

    /// Scaling took a value out of the output's range, or made a fraction for an integer output.
    #[error("{value}{} does not fit {dtype} once it is scaled and shifted", at(index))]
    InexactScaled { value: Scalar, index: Vec<usize>, dtype: DType },

    /// Text and numbers never convert.
    #[error("{from} cannot be converted to {to}, because text and numbers never convert")]
    TextAndNumbers { from: DType, to: DType },

    /// A tensor was read as another type than it holds.
    #[error("expected a tensor of {expected}, found {found}")]
    DType { expected: DType, found: DType },

    /// A tensor has the wrong number of axes.
    #[error("expected a tensor of rank {expected}, found rank {found}")]
    Rank { expected: usize, found: usize },

    /// The values do not fill the shape.
    #[error("shape {shape:?} holds {expected} values, found {found}")]
    Length { shape: Vec<usize>, expected: usize, found: usize },

    /// The items of a nested list, or rows to be joined, differ in shape.
    #[error(
        "the items are ragged: item {item} has shape {found:?}, and the first has {expected:?}"
    )]
    Ragged { item: usize, expected: Vec<usize>, found: Vec<usize> },

    /// A tensor is longer than its place, and cutting was not asked for.
    #[error(
        "axis {axis} has size {size}, over the width of {width}, and cutting was not asked for"
    )]
    TooLong { axis: usize, size: usize, width: usize },

    /// Edge, reflect and wrap padding need an element to repeat.
    #[error("axis {axis} is empty, so only a constant can pad it")]
    NothingToRepeat { axis: usize },

    /// An axis does not exist.
    #[error("axis {axis} is out of range for rank {rank}")]
    Axis { axis: isize, rank: usize },

    /// An axis order is not a permutation.
    #[error("the order {order:?} must name each of {rank} axes once")]
    Order { order: Vec<isize>, rank: usize },

    /// An index lies outside its axis.
    #[error("index {index} is out of range for axis {axis} of size {size}")]
    Index { index: i128, axis: usize, size: usize },

    /// A scale or shift has neither one value nor one for each channel.
    #[error("expected one scale and shift, or one for each of {channels} channels, found {found}")]
    Channels { channels: usize, found: usize },

    /// A scale or shift is not finite, or absurdly large.
    #[error("a scale or shift must be within ±1e30, found {value:?}")]
    Scale { value: f64 },

    /// A slice was asked of a strided tensor.
    #[error("the tensor is not contiguous, so it has no slice: call `contiguous` first")]
    NotContiguous,

    /// A shape has more than [`MAX_RANK`] axes.
    #[error("rank {rank} is over the limit of {MAX_RANK}")]
    RankLimit { rank: usize },

    /// A shape's element count overflows.
    #[error("the element count of shape {shape:?} overflows")]
    Overflow { shape: Vec<usize> },

    /// The allocator refused an output.
    #[error("cannot allocate a tensor of {dtype} with shape {shape:?}")]
    Allocation { dtype: DType, shape: Vec<usize> },

    /// Bytes were given as text, and are not.
    #[error("the bytes are not UTF-8 text, from byte {offset}")]
    NotUtf8 { offset: usize },

    /// An opaque value was given where a tensor is needed.
    #[error("expected a tensor, found an opaque `{type_name}`")]
    Opaque { type_name: &'static str },

    /// Another library's array or tensor could not be read.
    #[error("cannot read the {library} data: {reason}")]
    Foreign { library: &'static str, reason: String },
}

impl TensorError {
    #[cold]
    pub(crate) fn inexact(value: Scalar, dtype: DType) -> Self {
        TensorError::Inexact { value, index: Vec::new(), dtype }
    }

    #[cold]
    pub(crate) fn length(shape: &[usize], expected: usize, found: usize) -> Self {
        TensorError::Length { shape: shape.to_vec(), expected, found }
    }
}

fn at(index: &[usize]) -> String {
    if index.is_empty() { String::new() } else { format!(" at index {index:?}") }
}
