#![doc = include_str!("../README.md")]

mod any_table;
mod counts;
mod error;
mod format;
mod key;
mod lookup;
mod miss;
mod store;
mod table;
mod tensor;
mod vocab;

pub use any_table::AnyTable;
pub use counts::VocabBuilder;
pub use error::{RemapError, VocabError};
pub use format::{Format, MAX_FILE_BYTES};
pub use key::{Id, Key, KeyKind};
pub use table::Table;
pub use tensor::RemapOptions;
pub use vocab::Vocab;

// What the calls above take and give, so that this crate is enough to depend on.
pub use tensorfeed_core_tensor::{AsTensor, DType, Scalar, Tensor, TensorError, ndarray};
