#![doc = include_str!("../README.md")]

mod batch;
mod error;
mod memory;
mod pack;
mod plan;
mod planner;
mod random;
mod shard;
mod sort;
mod split;
mod stream;
mod survey;
mod threads;

pub use error::PlanError;
pub use plan::{Batch, Plan};
pub use planner::{Planner, pack};
pub use shard::{PlanState, Shard, Step};
pub use stream::{Window, Windows};
