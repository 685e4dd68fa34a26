//! The rows of several columns as samples.

use std::fmt;
use std::sync::Arc;

use arrow_array::RecordBatch;

use super::read::columns;
use super::{Column, ColumnCause, ColumnError};
use crate::{AsSample, DType, Sample, Tensor};

/// A key, and its tensor for each row.
type Field<'a> = (&'a str, Vec<Tensor<'a>>);

/// One row of some columns, as a sample with their names as its keys.
///
/// A number is a rank-0 tensor of the column's dtype, and a string is plain text. To give a row
/// more fields, put it in a [`Sample`] with [`AsSample::add_fields`].
#[derive(Clone)]
pub struct Row<'a> {
    /// Shared, since an allocation for each row would cost as much as padding it.
    fields: Arc<[Field<'a>]>,
    row: usize,
}

/// Each row of a record batch as a sample.
///
/// # Errors
/// As for [`Column::rows`].
pub fn samples(batch: &RecordBatch) -> Result<Vec<Row<'_>>, ColumnError> {
    // A record batch may have rows and no columns.
    rows(columns(batch).map(|(name, array)| Column::new(array).name(name)), Some(batch.num_rows()))
}

/// Each row of the chosen columns as a sample.
///
/// # Errors
/// As for [`Column::rows`], or if the columns differ in length.
pub fn samples_of<'a>(
    columns: impl IntoIterator<Item = Column<'a>>,
) -> Result<Vec<Row<'a>>, ColumnError> {
    rows(columns.into_iter(), None)
}

fn rows<'a>(
    columns: impl Iterator<Item = Column<'a>>,
    mut count: Option<usize>,
) -> Result<Vec<Row<'a>>, ColumnError> {
    let fields = columns.map(|column| {
        let tensors = column.rows()?;
        match (*count.get_or_insert(tensors.len()), tensors.len()) {
            (expected, found) if expected != found => {
                Err(column.named(ColumnCause::RowCount { expected, found }.into()))
            }
            _ => Ok((column.name.unwrap_or(Sample::UNNAMED), tensors)),
        }
    });
    let fields: Arc<[Field<'a>]> = fields.collect::<Result<_, _>>()?;
    let (mut rows, count) = (Vec::new(), count.unwrap_or(0));
    if rows.try_reserve_exact(count).is_err() {
        let message = format!("cannot allocate a sample for each of {count} rows");
        return Err(ColumnCause::Arrow { message }.into());
    }
    rows.extend((0..count).map(|row| Row { fields: Arc::clone(&fields), row }));
    Ok(rows)
}

impl AsSample for Row<'_> {
    #[inline]
    fn add_fields<'a>(&'a self, sample: &mut Sample<'a>) {
        for (key, tensors) in self.fields.iter() {
            let tensor = &tensors[self.row];
            if let (DType::Str, 0) = (tensor.dtype(), tensor.rank())
                && let Ok([text]) = tensor.as_slice::<String>()
            {
                sample.add(key, text);
            } else {
                sample.add(key, tensor);
            }
        }
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(self.fields.iter().map(|(key, tensors)| (key, &tensors[self.row])))
            .finish()
    }
}
