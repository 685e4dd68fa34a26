//! Building blocks for kernels: a write-once output, vector dispatch, prefetch and threads.
//!
//! Everything here is safe to call. It is the only part of the library crates that holds `unsafe`.
//!
//! ```
//! use tensorfeed_core_tensor::kernel::{Work, vectorized};
//! use tensorfeed_core_tensor::{Tensor, TensorError};
//!
//! let input: Vec<f32> = (0..1000).map(|i| i as f32).collect();
//! let mut out = Tensor::default();
//! out.write(&[input.len()], Work::bytes(8 * input.len()), |range, writer| {
//!     let part = &input[range];
//!     vectorized(#[inline(always)] move || writer.map(part, |x| x * 2.0));
//!     Ok::<(), TensorError>(())
//! })?;
//! assert_eq!(out.as_slice::<f32>()?[999], 1998.0);
//! # Ok::<(), TensorError>(())
//! ```

#![allow(unsafe_code)]

mod block;
mod boxes;
mod broadcast;
mod convert;
mod copy;
mod direct;
mod fill;
mod gather;
mod held;
mod interleave;
mod lane;
mod memory;
mod output;
mod place;
mod quick;
mod scale;
mod sequences;
mod short_rows;
mod short_text;
mod simd;
mod small;
mod strided;
mod text;
mod threads;
mod usual;
mod writer;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use broadcast::broadcast_view;
pub use fearless_simd;
pub(crate) use held::Held;
pub(crate) use lane::part_unit;
pub use memory::{prefer_huge_pages, prefetch};
pub(crate) use output::overwrite;
pub use output::write_or_clear;
pub(crate) use place::Placer;
pub(crate) use scale::Scale;
pub use sequences::{RowFormat, SequenceList, Sequences};
pub use short_text::ShortText;
pub use simd::{level, vectorized};
pub(crate) use small::cast_small;
pub use text::same_name;
pub use threads::Work;
pub use writer::Writer;

pub use crate::dims::dims;
