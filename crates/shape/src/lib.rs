#![doc = include_str!("../README.md")]

mod axis;
mod error;
mod pattern;
mod sizes;
mod syntax;

pub use axis::AxisPattern;
pub use error::ShapeError;
pub use pattern::Pattern;
pub use sizes::Sizes;
