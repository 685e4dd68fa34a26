#![doc = include_str!("../README.md")]

mod chain;
mod concatenate;
mod error;
mod fill;
mod mask;
mod one_hot;
mod operation;
mod pad_end;
mod rows;
mod slice;
mod type_cast;

pub use chain::Chain;
pub use concatenate::Concatenate;
pub use error::{Part, TransformError};
pub use fill::Fill;
pub use mask::{Mask, Relation};
pub use one_hot::OneHot;
pub use operation::Operation;
pub use pad_end::PadEnd;
pub use slice::{Index, Slice};
pub use type_cast::TypeCast;
// What the calls above take and give, so that this crate is enough to depend on.
pub use tensorfeed_core_tensor::{AsTensor, DType, Scalar, Side, Tensor, TensorError, ndarray};
pub use tensorfeed_validate::ValidationError;
