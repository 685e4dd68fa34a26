//! What can go wrong with a column, and where.

use std::fmt;

use arrow_schema::{ArrowError, DataType};

use crate::{RowError, TensorError};

/// Why an Arrow column could not be read or built.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnError {
    /// The column's name, if it has one.
    pub column: Option<String>,
    /// The row at fault, counted from the start of the array or slice that was given.
    pub row: Option<usize>,
    /// What is wrong.
    pub cause: Box<ColumnCause>,
}

/// What is wrong with a column, apart from where.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum ColumnCause {
    /// A row is null, or holds a null.
    #[error("found a null, and no value was given for nulls")]
    Null,

    /// The column holds something else than the call reads.
    #[error("expected {expected}, or lists of them, found {found}")]
    DataType { expected: &'static str, found: DataType },

    /// Lists that must form one tensor differ in length.
    #[error("expected lists of one length to form a tensor, found {first} and {other}")]
    Ragged { first: usize, other: usize },

    /// A record batch has no column of this name.
    #[error("there is no such column, only {known:?}")]
    Unknown { known: Vec<String> },

    /// Columns differ in length.
    #[error("expected {expected} rows as in the first column, found {found}")]
    RowCount { expected: usize, found: usize },

    /// A list or text column is over what 32-bit offsets can count.
    #[error("a column holds at most {} items or bytes, found {found}", i32::MAX)]
    TooLarge { found: usize },

    /// A value does not fit, or a tensor cannot be built.
    #[error("{cause}")]
    Tensor { cause: TensorError },

    /// Arrow refused to build an array, or a record batch has more rows than memory holds.
    #[error("{message}")]
    Arrow { message: String },
}

impl ColumnError {
    #[cold]
    pub(super) fn at(self, row: usize) -> Self {
        ColumnError { row: Some(row), ..self }
    }

    /// Names the column.
    #[must_use]
    pub fn in_column(self, name: &str) -> Self {
        ColumnError { column: Some(name.to_owned()), ..self }
    }
}

impl fmt::Display for ColumnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = self.column.iter().map(|name| format!("column `{name}`"));
        let place = Vec::from_iter(column.chain(self.row.map(|row| format!("row {row}"))));
        let colon = if place.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", place.join(", "), self.cause)
    }
}

impl std::error::Error for ColumnError {}

impl From<ColumnCause> for ColumnError {
    #[cold]
    fn from(cause: ColumnCause) -> Self {
        ColumnError { column: None, row: None, cause: Box::new(cause) }
    }
}

impl From<TensorError> for ColumnError {
    fn from(cause: TensorError) -> Self {
        ColumnCause::Tensor { cause }.into()
    }
}

impl From<RowError> for ColumnError {
    fn from(RowError { row, cause }: RowError) -> Self {
        ColumnError { row, ..cause.into() }
    }
}

impl From<ArrowError> for ColumnError {
    fn from(error: ArrowError) -> Self {
        ColumnCause::Arrow { message: error.to_string() }.into()
    }
}

impl From<ColumnError> for TensorError {
    fn from(error: ColumnError) -> Self {
        TensorError::Foreign { library: "Arrow", reason: error.to_string() }
    }
}
