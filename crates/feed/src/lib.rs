#![doc = include_str!("../README.md")]

mod builder;
mod error;
mod extents;
mod feeder;
mod fields;
mod job;
mod lane;
mod output;
mod progress;
mod ran;
mod reading;
mod replicas;
mod schedule;
mod share;
mod sources;
mod stream;

pub use builder::FeederBuilder;
pub use error::{BuildError, FeedCause, FeedError, ReadError};
pub use feeder::Feeder;
pub use output::Output;
pub use progress::Progress;
pub use stream::Stream;
// What the calls above take and give, so that this crate is enough to depend on.
pub use tensorfeed_collate::{
    AsSample, AsTensor, CastMode, CollateCause, CollateError, DType, Derived, PadMode, Rule,
    Sample, Scalar, Side, Signature, Tensor, TensorError, impl_sample, ndarray,
};
pub use tensorfeed_dispatch::{self as dispatch, DispatchError, Engine, Outputs};
pub use tensorfeed_plan::PlanError;
