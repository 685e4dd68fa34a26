//! Tests through the public API.

#[path = "../../../core-tensor/tests/core_tensor/allocator.rs"]
mod allocator;
#[cfg(feature = "arrow")]
mod arrow;
#[cfg(feature = "candle")]
mod candle;
mod errors;
mod joined;
mod keyed;
mod padding;
mod reuse;
mod sequences;
mod stored;
mod support;
