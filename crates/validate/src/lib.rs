#![doc = include_str!("../README.md")]

mod error;
mod order;
mod scan;
mod signature;
mod spec;

pub use error::{Failure, ValidationError};
pub use signature::{Port, Signature};
pub use spec::TensorSpec;
pub use tensorfeed_shape::{AxisPattern, Pattern, ShapeError, Sizes};
