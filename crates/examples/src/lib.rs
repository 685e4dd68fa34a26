//! What the demo, the examples, their tests and the benchmarks share.

pub mod engines;
pub mod hub;
#[cfg(doctest)]
mod manual;
pub mod minilm;
pub mod onnx;
