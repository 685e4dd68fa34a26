//! Tensors and rows to columns.

use std::iter;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, FixedSizeListArray, ListArray, PrimitiveArray, RecordBatch,
    RecordBatchOptions, StringArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{Field, FieldRef, Schema};

use super::read::reserve;
use super::{ColumnCause, ColumnError, with_primitive};
use crate::kernel::Sequences;
use crate::{
    AsSample, AsTensor, DType, Dims, Frame, Sample, StackAxis, Tensor, TensorError, resolve_axis,
};

/// A column with a row for each index of the first axis, and fixed-size lists for the other axes.
///
/// An owned, contiguous tensor of numbers gives up its buffer, and any other is copied.
///
/// # Errors
/// If the tensor has no axis, is too large for Arrow, or a copy cannot be allocated.
pub fn to_array<'t>(tensor: impl Into<Tensor<'t>>) -> Result<ArrayRef, ColumnError> {
    let tensor = tensor.into();
    resolve_axis(0, tensor.rank())?;
    let shape = Dims::from_slice(tensor.shape());
    fixed_lists(flat_array(tensor)?, shape[0], &shape[1..])
}

/// A list column of `dtype` from rows that differ in their first axis, such as unpadded outputs.
///
/// # Errors
/// As for [`to_nested_list`].
pub fn to_list<'a>(
    rows: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
    dtype: DType,
) -> Result<ArrayRef, ColumnError> {
    to_nested_list(rows, dtype, 1)
}

/// A column of `dtype` from rows of one shape, such as embeddings: fixed-size lists, or plain
/// values if the rows have no axis.
///
/// # Errors
/// As for [`to_nested_list`].
pub fn to_fixed_list<'a>(
    rows: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
    dtype: DType,
) -> Result<ArrayRef, ColumnError> {
    to_nested_list(rows, dtype, 0)
}

/// A column of `dtype` with lists for the first `ragged` axes of each row, and fixed-size lists for
/// the others. With no rows it has only the former.
///
/// # Errors
/// If a row has too few axes, differs from the first in one that is not ragged or does not survive
/// the cast, or if the column is too large for Arrow or cannot be allocated.
pub fn to_nested_list<'a>(
    rows: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
    dtype: DType,
    ragged: usize,
) -> Result<ArrayRef, ColumnError> {
    let rows = Vec::from_iter(rows);
    let mut list = None;
    let join = |rows: &Sequences<'_>| {
        let mut joined = Tensor::default();
        list = rows
            .join_into(dtype, &mut joined)
            .then(|| lists(to_array(joined)?, rows.lengths().len(), rows.lengths()));
        list.is_some()
    };
    if ragged == 1
        && Sequences::with(rows.iter().copied(), join)
        && let Some(list) = list
    {
        return list;
    }
    let mut tensors = Vec::with_capacity(rows.len());
    for (number, row) in rows.into_iter().enumerate() {
        tensors.push(row.as_tensor().map_err(|cause| ColumnError::from(cause).at(number))?);
    }
    nested_lists(&tensors, dtype, ragged)
}

/// A record batch from named tensors, each as [`to_array`] gives it. They are copied.
///
/// # Errors
/// As for [`to_array`], or if the tensors differ in their first axis.
pub fn to_record_batch(tensors: &(impl AsSample + ?Sized)) -> Result<RecordBatch, ColumnError> {
    let mut sample = Sample::new();
    tensors.add_fields(&mut sample);
    let (mut fields, mut arrays) = (Vec::new(), Vec::<ArrayRef>::new());
    for (name, value) in sample.drain() {
        let convert = || {
            let array = to_array(value.map_err(|cause| *cause)?.as_tensor()?)?;
            match arrays.first().map(|first| (first.len(), array.len())) {
                Some((expected, found)) if expected != found => {
                    Err(ColumnCause::RowCount { expected, found }.into())
                }
                _ => Ok(array),
            }
        };
        let array = convert().map_err(|error: ColumnError| error.in_column(name))?;
        fields.push(Field::new(name, array.data_type().clone(), false));
        arrays.push(array);
    }
    let rows =
        RecordBatchOptions::new().with_row_count(Some(arrays.first().map_or(0, |a| a.len())));
    Ok(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &rows)?)
}

fn nested_lists(rows: &[Tensor<'_>], dtype: DType, ragged: usize) -> Result<ArrayRef, ColumnError> {
    let rank = rows.first().map_or(0, Tensor::rank).max(ragged);
    if rank > crate::MAX_RANK {
        return Err(TensorError::RankLimit { rank }.into());
    }
    if let Some(row) = rows.iter().position(|row| row.rank() != rank) {
        let cause = TensorError::Rank { expected: rank, found: rows[row].rank() };
        return Err(ColumnError::from(cause).at(row));
    }
    let mut joined = Tensor::default();
    match (ragged, rows.first()) {
        (0, Some(first)) => {
            if let Some(item) = rows.iter().position(|row| !row.shape().iter().eq(first.shape())) {
                let (expected, found) = (first.shape().to_vec(), rows[item].shape().to_vec());
                return Err(
                    ColumnError::from(TensorError::Ragged { item, expected, found }).at(item)
                );
            }
            Frame::new(dtype, first.shape()).stack_into(rows, StackAxis::First, &mut joined)?;
        }
        (1, _) | (_, None) => Tensor::join_into(rows, dtype, &mut joined)?,
        _ => {
            // With its ragged axes merged into one, a row joins the others on that.
            let merged = rows.iter().map(|row| {
                let (outer, inner) = row.shape().split_at(ragged);
                let shape = Dims::from_iter(
                    iter::once(outer.iter().product()).chain(inner.iter().copied()),
                );
                row.borrowed().reshape(&shape)
            });
            Tensor::join_into(&merged.collect::<Result<Vec<_>, _>>()?, dtype, &mut joined)?;
        }
    }

    let mut array = to_array(joined)?;
    for axis in (0..ragged).rev() {
        let own = |row: &Tensor<'_>| row.shape()[..axis].iter().product::<usize>();
        let count = rows.iter().map(own).fold(0, usize::saturating_add);
        let lengths = rows.iter().flat_map(|row| iter::repeat_n(row.shape()[axis], own(row)));
        array = lists(array, count, lengths)?;
    }
    Ok(array)
}

/// Cuts `items` into `count` lists of these lengths.
fn lists(
    items: ArrayRef,
    count: usize,
    lengths: impl Iterator<Item = usize>,
) -> Result<ArrayRef, ColumnError> {
    small(count.max(items.len()))?;
    let (mut offsets, mut end) = (reserve(&[count + 1], DType::I32)?, 0);
    offsets.push(end);
    offsets.extend(lengths.map(|length| {
        end += length as i32;
        end
    }));
    let offsets = OffsetBuffer::new(offsets.into());
    Ok(Arc::new(ListArray::try_new(item_field(&items), offsets, items, None)?))
}

/// Wraps flat values in fixed-size lists of `sizes`, which gives `rows` rows.
fn fixed_lists(values: ArrayRef, rows: usize, sizes: &[usize]) -> Result<ArrayRef, ColumnError> {
    let Some((&size, inner)) = sizes.split_first() else { return Ok(values) };
    let values = fixed_lists(values, rows * size, inner)?;
    let (field, size) = (item_field(&values), small(size)?);
    Ok(Arc::new(FixedSizeListArray::try_new_with_length(field, size, values, None, rows)?))
}

/// The field that Arrow's own builders give a list's items, so that schemas agree with theirs.
fn item_field(items: &ArrayRef) -> FieldRef {
    Arc::new(Field::new_list_field(items.data_type().clone(), true))
}

fn flat_array(tensor: Tensor<'_>) -> Result<ArrayRef, ColumnError> {
    Ok(with_primitive!(DType tensor.dtype(),
        P => Arc::new(PrimitiveArray::<P>::new(tensor.into_vec()?.into(), None)),
        DType::Bf16 => flat_array(tensor.cast(DType::F32)?)?,
        DType::Bool => Arc::new(BooleanArray::from(tensor.into_vec::<bool>()?)),
        DType::Str => {
            let tensor = tensor.contiguous()?;
            let strings = tensor.as_slice::<String>()?;
            small(strings.iter().map(String::len).sum())?;
            Arc::new(StringArray::from_iter_values(strings))
        }
    ))
}

/// Arrow panics on a count that its 32-bit offsets cannot hold.
fn small(found: usize) -> Result<i32, ColumnCause> {
    i32::try_from(found).map_err(|_| ColumnCause::TooLarge { found })
}
