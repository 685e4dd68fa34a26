#![doc = include_str!("../README.md")]

pub mod adapter;
mod binder;
mod bound;
mod check;
mod engine;
mod error;
mod inputs;
mod outputs;
mod report;
mod request;
mod slot;
mod usual;

pub use binder::{Binder, Mode};
pub use bound::{Bound, Input};
pub use engine::{Engine, EngineError};
pub use error::DispatchError;
#[doc(hidden)]
pub use inputs::Entry;
pub use inputs::{Inputs, Key};
pub use outputs::Outputs;
pub use report::{Binding, Reason, Report};
pub use request::Request;
pub use tensorfeed_core_tensor::{self as tensor, DType, Tensor};
pub use tensorfeed_validate::{self as validate, Port, Signature, TensorSpec};
