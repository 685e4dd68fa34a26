#![doc = include_str!("../README.md")]

mod batch;
mod collator;
mod columns;
mod config;
mod derived;
mod error;
mod joined;
mod lines;
mod masks;
mod padded;
mod padding;
mod rule;
mod segments;
mod settings;
mod slot;
mod stacker;
#[cfg(feature = "arrow")]
mod to_arrow;
#[cfg(feature = "candle")]
mod to_candle;
mod views;

pub use batch::{Batch, Field};
pub use collator::{Collator, collate};
pub use derived::Derived;
pub use error::{CollateCause, CollateError};
pub use joined::{IGNORED_LABEL, Joined, flatten, flatten_into, pack_rows, pack_rows_into};
pub use padded::{Padded, pad, pad_into, pad_with};
pub use padding::{Padding, unpad};
pub use rule::Rule;
pub use segments::{Attention, Segments};
// What the calls above take and give, so that this crate is enough to depend on.
#[cfg(feature = "arrow")]
pub use tensorfeed_core_tensor::arrow;
#[cfg(feature = "candle")]
pub use tensorfeed_core_tensor::candle;
pub use tensorfeed_core_tensor::{
    AsSample, AsTensor, CastMode, DType, Opaque, PadMode, Sample, Scalar, Side, Tensor,
    TensorError, Value, impl_sample, ndarray,
};
pub use tensorfeed_validate::Signature;
