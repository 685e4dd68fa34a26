//! A batch back to Arrow.

use tensorfeed_core_tensor::arrow::arrow_array::{ArrayRef, RecordBatch};
use tensorfeed_core_tensor::arrow::{ColumnError, to_nested_list};
use tensorfeed_core_tensor::{AsTensor, Tensor};

use crate::stacker::common_dtype;
use crate::{Batch, CollateCause, CollateError, Field};

impl Batch {
    /// A record batch with a row for each sample: what [`Batch::unpad`] gives, as columns.
    ///
    /// A ragged axis and those before it become lists, as does each axis of a listed tensor. The
    /// others become fixed-size lists. To keep the padding and the derived fields, hand the batch to
    /// [`to_record_batch`](crate::arrow::to_record_batch).
    ///
    /// # Errors
    /// If a field holds opaque values, a list holds tensors of mixed dtypes or ranks, or a column is
    /// too large for Arrow.
    pub fn to_arrow(&self) -> Result<RecordBatch, CollateError> {
        let mut columns = Vec::new();
        for slot in self.slots().iter().filter(|slot| !matches!(slot.field(), Field::Derived(_))) {
            let column = self.split(slot).and_then(|values| {
                let rows = values.iter().enumerate().map(|(sample, value)| {
                    value.as_tensor().map_err(|cause| CollateError::at(sample, cause))
                });
                to_column(slot.field(), &rows.collect::<Result<Vec<_>, _>>()?)
            });
            columns.push((&slot.key, column.map_err(|error| error.in_field(&slot.key))?, false));
        }
        Ok(RecordBatch::try_from_iter_with_nullable(columns).map_err(ColumnError::from)?)
    }
}

fn to_column(field: Field<'_>, rows: &[Tensor<'_>]) -> Result<ArrayRef, CollateError> {
    let dtype = common_dtype(rows)?;
    let ragged = match field {
        // With the batch axis gone, an axis's place in the data counts the axes up to it.
        Field::Padded(padded) => padded.axes().map(|ragged| ragged.axis.max(1)).max().unwrap_or(1),
        Field::List(_) => rows[0].rank(),
        _ => 0,
    };
    Ok(to_nested_list(rows, dtype, ragged)?)
}

impl From<ColumnError> for CollateError {
    fn from(ColumnError { column, row, cause }: ColumnError) -> Self {
        let error = CollateError::from(CollateCause::Arrow { cause: *cause }).at_sample(row);
        match column {
            Some(column) => error.in_field(&column),
            None => error,
        }
    }
}
