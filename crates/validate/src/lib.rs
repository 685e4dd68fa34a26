#![doc = include_str!("../README.md")]

mod error;
mod interval;
mod order;
pub mod parameter;
mod scan;
mod signature;
mod spec;

pub use error::{Failure, ValidationError};
pub use interval::{Interval, Ordered};
pub use signature::{Port, Signature};
pub use spec::TensorSpec;
pub use tensorfeed_shape::{AxisPattern, Pattern, ShapeError, Sizes};
// What the calls above take and give, so that this crate is enough to depend on.
pub use tensorfeed_core_tensor::{AsSample, AsTensor, DType, Sample, Scalar, Tensor, TensorError};
