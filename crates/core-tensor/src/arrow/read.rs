//! Columns to tensors, rows and strings.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrowPrimitiveType, BooleanArray, FixedSizeListArray, GenericListArray,
    GenericStringArray, OffsetSizeTrait, PrimitiveArray, RecordBatch, StringViewArray,
};
use arrow_schema::DataType;

use super::nesting::{Nesting, Run};
use super::{ColumnCause, ColumnError, with_primitive};
use crate::{
    AsSample, AsTensor, DType, Dims, Element, Sample, Scalar, Tensor, TensorError, element_count,
};

/// Short for [`Column::tensor`], with no value for nulls.
///
/// # Errors
/// As there.
pub fn tensor(array: &dyn Array) -> Result<Tensor<'_>, ColumnError> {
    Column::new(array).tensor()
}

/// Short for [`Column::rows`], with no value for nulls.
///
/// # Errors
/// As there.
pub fn rows(array: &dyn Array) -> Result<Vec<Tensor<'_>>, ColumnError> {
    Column::new(array).rows()
}

/// Short for [`Column::strings`], with no value for nulls.
///
/// # Errors
/// As there.
pub fn strings(array: &dyn Array) -> Result<Vec<&str>, ColumnError> {
    Column::new(array).strings_under(0..array.len(), None)
}

pub(super) fn columns(batch: &RecordBatch) -> impl Iterator<Item = (&str, &dyn Array)> {
    let names = batch.schema_ref().fields().iter().map(|field| field.name().as_str());
    names.zip(batch.columns().iter().map(AsRef::as_ref))
}

/// An array to be read, with a name and a value for its nulls.
#[derive(Clone, Debug)]
#[must_use]
pub struct Column<'a> {
    array: &'a dyn Array,
    pub(super) name: Option<&'a str>,
    null_value: Option<Scalar>,
}

impl<'a> Column<'a> {
    /// A column with no name, in which a null is an error.
    pub fn new(array: &'a dyn Array) -> Self {
        Column { array, name: None, null_value: None }
    }

    /// The column of a record batch with this name.
    ///
    /// # Errors
    /// If there is none, which lists the known names.
    pub fn of(batch: &'a RecordBatch, name: &str) -> Result<Self, ColumnError> {
        let Some((name, array)) = columns(batch).find(|&(known, _)| known == name) else {
            let known = columns(batch).map(|(known, _)| known.to_owned()).collect();
            return Err(ColumnError::from(ColumnCause::Unknown { known }).in_column(name));
        };
        Ok(Column::new(array).name(name))
    }

    /// Sets its name in errors, which is also its key in a sample.
    pub fn name(self, name: &'a str) -> Self {
        Column { name: Some(name), ..self }
    }

    /// Reads a null as this value, which must fit the column's dtype even if nothing is null.
    ///
    /// A null list of fixed size is then full of the value, and any other null list is empty.
    pub fn null_value(self, value: impl Into<Scalar>) -> Self {
        Column { null_value: Some(value.into()), ..self }
    }

    /// The whole column as one tensor, with an axis for the rows and one for each level of lists.
    ///
    /// # Errors
    /// As for [`Column::rows`], or if the rows differ in shape.
    pub fn tensor(&self) -> Result<Tensor<'a>, ColumnError> {
        let mut whole = self.read(Parts::Whole).map_err(|error| self.named(error))?;
        Ok(whole.remove(0))
    }

    /// Each row as a tensor, with an axis for each level of lists.
    ///
    /// # Errors
    /// If the column's type is not supported, it holds a null and has no value for that, the value
    /// does not fit, or the lists inside a row differ in length.
    pub fn rows(&self) -> Result<Vec<Tensor<'a>>, ColumnError> {
        self.read(Parts::Rows).map_err(|error| self.named(error))
    }

    /// Every string in the column, in order and without a copy.
    ///
    /// # Errors
    /// If the column holds no strings, it holds a null and has no value for that, or the value is
    /// no text.
    pub fn strings(&self) -> Result<Vec<&str>, ColumnError> {
        self.strings_under(0..self.array.len(), self.null_text()?)
    }

    /// The strings in each row, without a copy.
    ///
    /// # Errors
    /// As for [`Column::strings`].
    pub fn string_rows(&self) -> Result<Vec<Vec<&str>>, ColumnError> {
        let null = self.null_text()?;
        self.strings_under(0..0, null)?;
        (0..self.array.len()).map(|row| self.strings_under(row..row + 1, null)).collect()
    }

    fn null_text(&self) -> Result<Option<&str>, ColumnError> {
        match &self.null_value {
            Some(Scalar::Text(text)) => Ok(Some(text)),
            Some(other) => Err(self.named(TensorError::inexact(other.clone(), DType::Str).into())),
            None => Ok(None),
        }
    }

    fn strings_under<'s>(
        &self,
        rows: Range<usize>,
        null: Option<&'s str>,
    ) -> Result<Vec<&'s str>, ColumnError>
    where
        'a: 's,
    {
        let nesting = Nesting::new(self.array, null.is_some());
        let read = || {
            let strings = Strings::new(nesting.values).ok_or_else(|| self.mismatch("strings"))?;
            let runs = nesting.descend(rows, None)?;
            let mut out = reserve(&[runs.iter().map(Run::len).sum()], DType::Str)?;
            for run in runs {
                match run {
                    Run::Valid(items) => strings.append(items, &mut out),
                    Run::Null(count) => out.resize(out.len() + count, null.unwrap_or_default()),
                }
            }
            Ok(out)
        };
        read().map_err(|error| self.named(error))
    }

    fn read(&self, parts: Parts) -> Result<Vec<Tensor<'a>>, ColumnError> {
        let nesting = Nesting::new(self.array, self.null_value.is_some());
        let array = nesting.values;
        with_primitive!(DataType array.data_type(),
            P => {
                let values: &'a [_] = array.as_primitive::<P>().values();
                self.read_as(&nesting, parts, |items| Cow::Borrowed(&values[items]))
            },
            DataType::Boolean => {
                let bits = array.as_boolean().values();
                self.read_as(&nesting, parts, |items| items.map(|item| bits.value(item)).collect())
            }
            _ => {
                let strings = Strings::new(array);
                let strings = strings.ok_or_else(|| self.mismatch("numbers, booleans or strings"))?;
                self.read_as(&nesting, parts, |items| {
                    let mut borrowed = Vec::new();
                    strings.append(items, &mut borrowed);
                    borrowed.into_iter().map(str::to_owned).collect()
                })
            }
        )
    }

    fn read_as<T: Element>(
        &self,
        nesting: &Nesting<'a>,
        parts: Parts,
        values: impl Fn(Range<usize>) -> Cow<'a, [T]>,
    ) -> Result<Vec<Tensor<'a>>, ColumnError> {
        let null = self.null_value.as_ref().map_or(Ok(T::default()), Scalar::to::<T>)?;
        let block = |rows: Range<usize>, mut shape: Dims| -> Result<Tensor<'a>, ColumnError> {
            let runs = nesting.descend(rows, Some(&mut shape))?;
            if let [Run::Valid(items)] = &runs[..] {
                return Ok(Tensor::new(&shape, values(items.clone()))?);
            }
            let mut out = reserve(&shape, T::DTYPE)?;
            for run in runs {
                match run {
                    Run::Valid(items) => out.extend_from_slice(&values(items)),
                    Run::Null(count) => out.resize(out.len() + count, null.clone()),
                }
            }
            Ok(Tensor::new(&shape, out)?)
        };
        let len = self.array.len();
        if let Parts::Whole = parts {
            return Ok(vec![block(0..len, Dims::from_slice(&[len]))?]);
        }
        let mut rows = reserve(&[len], T::DTYPE)?;
        if let Some(plain) = nesting.plain_rows(len) {
            rows.extend(plain.map(|items| match values(items) {
                Cow::Borrowed(values) => Tensor::from(values),
                Cow::Owned(values) => Tensor::from(values),
            }));
            return Ok(rows);
        }
        for row in 0..len {
            rows.push(block(row..row + 1, Dims::new())?);
        }
        if nesting.depth() > 1 {
            shape_empty_rows(&mut rows)?;
        }
        Ok(rows)
    }

    fn mismatch(&self, expected: &'static str) -> ColumnError {
        ColumnCause::DataType { expected, found: self.array.data_type().clone() }.into()
    }

    pub(super) fn named(&self, error: ColumnError) -> ColumnError {
        ColumnError { column: self.name.map(str::to_owned), ..error }
    }
}

#[derive(Clone, Copy)]
enum Parts {
    Whole,
    Rows,
}

pub(super) fn reserve<T>(shape: &[usize], dtype: DType) -> Result<Vec<T>, TensorError> {
    let mut values = Vec::new();
    match values.try_reserve_exact(element_count(shape)?) {
        Ok(()) => Ok(values),
        Err(_) => Err(TensorError::Allocation { dtype, shape: shape.to_vec() }),
    }
}

/// An empty list of lists does not tell how long those would be, so it takes that from another row.
fn shape_empty_rows(rows: &mut [Tensor<'_>]) -> Result<(), TensorError> {
    let full = rows.iter().find(|row| !row.is_empty());
    let Some(full) = full.map(|row| Dims::from_slice(row.shape())) else { return Ok(()) };
    for row in rows {
        if let Some(empty) = row.shape().iter().position(|&size| size == 0) {
            let shape = [&row.shape()[..=empty], &full[empty + 1..]].concat();
            *row = std::mem::take(row).reshape(&shape)?;
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Strings<'a> {
    Small(&'a GenericStringArray<i32>),
    Large(&'a GenericStringArray<i64>),
    View(&'a StringViewArray),
}

impl<'a> Strings<'a> {
    fn new(array: &'a dyn Array) -> Option<Self> {
        let small = array.as_string_opt().map(Strings::Small);
        let large = || array.as_string_opt().map(Strings::Large);
        small.or_else(large).or_else(|| array.as_string_view_opt().map(Strings::View))
    }

    fn append(self, items: Range<usize>, out: &mut Vec<&'a str>) {
        match self {
            Strings::Small(array) => out.extend(items.map(|item| array.value(item))),
            Strings::Large(array) => out.extend(items.map(|item| array.value(item))),
            Strings::View(array) => out.extend(items.map(|item| array.value(item))),
        }
    }
}

macro_rules! arrays {
    ($([$($generics:tt)*] $array:ty),* $(,)?) => {$(
        impl<$($generics)*> AsTensor for $array {
            fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
                Ok(tensor(self)?)
            }
        }
    )*};
}
arrays! {
    [] dyn Array + '_,
    [P: ArrowPrimitiveType] PrimitiveArray<P>,
    [] BooleanArray,
    [O: OffsetSizeTrait] GenericStringArray<O>,
    [] StringViewArray,
    [O: OffsetSizeTrait] GenericListArray<O>,
    [] FixedSizeListArray,
}

impl AsSample for RecordBatch {
    fn add_fields<'a>(&'a self, sample: &mut Sample<'a>) {
        for (name, array) in columns(self) {
            sample.add(name, array);
        }
    }
}
