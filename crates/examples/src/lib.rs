//! What the demo, the examples, their tests and the benchmarks share.

pub mod hub;
