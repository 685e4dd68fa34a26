#![doc = include_str!("../README.md")]

mod array;
#[cfg(feature = "arrow")]
pub mod arrow;
mod as_tensor;
#[cfg(feature = "candle")]
pub mod candle;
mod cast;
mod dims;
mod display;
mod dtype;
mod error;
mod frame;
pub mod kernel;
mod number;
mod sample;
mod scalar;
mod stack;
mod storage;
mod stored;
mod tensor;
mod value;
mod view;

pub use as_tensor::AsTensor;
pub use dims::{Dims, MAX_RANK, element_count, resolve_axis, resolve_index, unravel};
pub use dtype::{DType, Element};
pub use error::TensorError;
pub use frame::{Frame, PadMode, Side};
pub use half::{bf16, f16};
pub use ndarray;
pub use number::{CastMode, Number};
pub use sample::{AsSample, Sample};
pub use scalar::Scalar;
pub use stack::{RowError, StackAxis};
pub use tensor::Tensor;
pub use value::{IntoValue, Opaque, Value};
