//! Arrow columns and record batches in, straight from their buffers, and results back out.
//!
//! ```
//! use tensorfeed_core_tensor::arrow::{self, arrow_array::{ListArray, types::Int32Type}};
//! use tensorfeed_core_tensor::DType;
//!
//! let lists = [Some(vec![Some(7), Some(8)]), None, Some(vec![Some(9)])];
//! let column = ListArray::from_iter_primitive::<Int32Type, _, _>(lists);
//!
//! let error = arrow::rows(&column).unwrap_err();
//! assert_eq!(error.to_string(), "row 1: found a null, and no value was given for nulls");
//!
//! let rows = arrow::Column::new(&column).null_value(0).rows()?;
//! assert_eq!(rows[0].as_slice::<i32>()?, [7, 8]);
//! assert!(rows[0].is_borrowed() && rows[1].is_empty());
//!
//! assert_eq!(arrow::to_list(&rows, DType::I64)?.len(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | from Arrow | gives | for |
//! | --- | --- | --- |
//! | [`tensor`] | one tensor, whose first axis counts rows | a model's input, integer keys |
//! | [`rows`] | a tensor for each row | padding, a feeder |
//! | [`strings`], [`Column::string_rows`] | each `&str` | text keys |
//! | [`samples`], [`samples_of`] | a sample for each row | collating, a feeder |
//!
//! | to Arrow | takes |
//! | --- | --- |
//! | [`to_array`] | a tensor, whose buffer it moves |
//! | [`to_list`], [`to_fixed_list`], [`to_nested_list`] | a tensor for each row |
//! | [`to_record_batch`] | named tensors |
//!
//! An array is also an [`AsTensor`](crate::AsTensor), and a record batch an
//! [`AsSample`](crate::AsSample) whose fields are whole columns.
//!
//! # Limits
//!
//! - A column holds integers, floats, booleans or strings, under any nesting of lists, large lists
//!   and fixed-size lists. Cast dictionaries, times, decimals and binary data with Arrow first.
//! - Numbers are borrowed. Booleans, which Arrow keeps as bits, are copied, and so are text in a
//!   tensor and a row whose nulls are replaced.
//! - The lists inside one row have one length at each depth, as a tensor's do.
//! - Lists and strings go out with 32-bit offsets, and more than those hold is an error. `bf16`,
//!   which Arrow lacks, goes out as `f32`.

mod error;
mod nesting;
mod read;
mod row;
mod write;

pub use error::{ColumnCause, ColumnError};
pub use read::{Column, rows, strings, tensor};
pub use row::{Row, samples, samples_of};
pub use write::{to_array, to_fixed_list, to_list, to_nested_list, to_record_batch};
pub use {arrow_array, arrow_buffer, arrow_schema};

/// Evaluates an expression with a name bound to the Arrow type of each number that both libraries
/// have, chosen by a `DType` or a `DataType`. The other arms follow.
macro_rules! with_primitive {
    ($kind:ident $value:expr, $P:ident => $body:expr, $($others:tt)*) => {
        $crate::arrow::with_primitive!(@table $kind $value, $P, $body, [$($others)*]
            (I8 Int8 Int8Type) (I16 Int16 Int16Type) (I32 Int32 Int32Type) (I64 Int64 Int64Type)
            (U8 UInt8 UInt8Type) (U16 UInt16 UInt16Type) (U32 UInt32 UInt32Type)
            (U64 UInt64 UInt64Type) (F16 Float16 Float16Type) (F32 Float32 Float32Type)
            (F64 Float64 Float64Type))
    };
    (@table $kind:ident $value:expr, $P:ident, $body:expr, [$($others:tt)*]
        $(($ours:ident $theirs:ident $type:ident))*) => {
        match $value {
            $($crate::arrow::with_primitive!(@pattern $kind $ours $theirs) => {
                type $P = arrow_array::types::$type;
                $body
            })*
            $($others)*
        }
    };
    (@pattern DType $ours:ident $theirs:ident) => { $crate::DType::$ours };
    (@pattern DataType $ours:ident $theirs:ident) => { arrow_schema::DataType::$theirs };
}
use with_primitive;
