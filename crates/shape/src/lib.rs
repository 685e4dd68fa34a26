#![doc = include_str!("../README.md")]

mod axis;
mod broadcast;
mod error;
mod pattern;
mod sizes;
mod sum;
mod syntax;

pub use axis::AxisPattern;
pub use broadcast::{Broadcast, Operand, broadcast, broadcast_to};
pub use error::ShapeError;
pub use pattern::Pattern;
pub use sizes::Sizes;
pub use sum::{sum_to, sum_to_into};
// What the calls above take and give, so that this crate is enough to depend on.
pub use tensorfeed_core_tensor::{AsTensor, Tensor, TensorError, ndarray};
