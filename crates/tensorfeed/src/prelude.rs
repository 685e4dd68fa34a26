//! The names that most programs need: `use tensorfeed::prelude::*`.

pub use crate::collate::{Collator, Derived, Rule, Side, collate, pad, pad_with};
pub use crate::dispatch::{Engine, Inputs, Mode, Request, inputs};
pub use crate::feed::Feeder;
#[cfg(feature = "openvino")]
pub use crate::openvino::OpenVino;
#[cfg(feature = "ort")]
pub use crate::ort::Ort;
pub use crate::plan::Planner;
pub use crate::remap::{Format, Table, Vocab};
#[cfg(feature = "rten")]
pub use crate::rten::Rten;
pub use crate::shape::{Pattern, broadcast, broadcast_to, sum_to};
pub use crate::tensor::{AsSample, AsTensor, DType, Sample, Scalar, Tensor, impl_sample};
pub use crate::transform::{Concatenate, Fill, Mask, OneHot, PadEnd, Relation, Slice, TypeCast};
pub use crate::validate::{Signature, TensorSpec};
