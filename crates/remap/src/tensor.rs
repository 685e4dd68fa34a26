//! Tensors of keys to tensors of ids.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::ndarray::ArrayViewD;
use tensorfeed_core_tensor::{AsTensor, DType, Tensor, resolve_index, unravel};

use crate::key::{KeyRef, with_integer};
use crate::lookup::reserve;
use crate::{Key, RemapError, Table};

/// Which keys of a tensor are remapped, and the dtype and shape of their ids.
///
/// A [`DType`] alone converts into it. The default is every key, to `i64`, in the input's shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RemapOptions {
    #[serde(deserialize_with = "integer_dtype")]
    dtype: DType,
    column: Option<isize>,
    as_column: bool,
}

impl RemapOptions {
    /// Ids in `dtype`, which must be an integer.
    pub fn new(dtype: DType) -> Self {
        RemapOptions { dtype, column: None, as_column: false }
    }

    /// Takes the keys from one column of a 2-D input. A negative one counts from the end.
    #[must_use]
    pub fn column(self, column: isize) -> Self {
        RemapOptions { column: Some(column), ..self }
    }

    /// Gives the ids of `n` keys the shape `[n, 1]`, as thinc does.
    #[must_use]
    pub fn as_column(self) -> Self {
        RemapOptions { as_column: true, ..self }
    }
}

impl Default for RemapOptions {
    fn default() -> Self {
        Self::new(DType::I64)
    }
}

impl From<DType> for RemapOptions {
    fn from(dtype: DType) -> Self {
        Self::new(dtype)
    }
}

fn integer_dtype<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<DType, D::Error> {
    match DType::deserialize(deserializer)? {
        dtype if dtype.is_integer() => Ok(dtype),
        found => Err(serde::de::Error::custom(RemapError::IdDType { found })),
    }
}

impl Table {
    /// The ids of a tensor of text or integers, in any layout.
    ///
    /// # Errors
    /// As for [`Table::remap_into`], or if the options' dtype is no integer or their column does
    /// not exist.
    pub fn remap_tensor(
        &self,
        keys: &(impl AsTensor + ?Sized),
        options: impl Into<RemapOptions>,
    ) -> Result<Tensor<'static>, RemapError> {
        let mut ids = Tensor::default();
        self.remap_tensor_into(keys, options, &mut ids)?;
        Ok(ids)
    }

    /// Like [`Table::remap_tensor`], but reuses the memory of `ids`. Gives the number of misses.
    ///
    /// # Errors
    /// As for [`Table::remap_tensor`]. `ids` is then empty.
    pub fn remap_tensor_into(
        &self,
        keys: &(impl AsTensor + ?Sized),
        options: impl Into<RemapOptions>,
        ids: &mut Tensor<'static>,
    ) -> Result<usize, RemapError> {
        // First, as the caller's conversion may panic.
        ids.clear();
        self.remap_chosen(&keys.as_tensor()?, options.into(), ids)
    }

    fn remap_chosen(
        &self,
        input: &Tensor<'_>,
        options: RemapOptions,
        ids: &mut Tensor<'static>,
    ) -> Result<usize, RemapError> {
        let column = options.column.map(|column| find_column(column, input.shape())).transpose()?;
        let keys = match column {
            Some(column) => input.borrowed().select(1, column as isize)?,
            None => input.borrowed(),
        };
        let shape = if options.as_column { &[keys.len(), 1] } else { keys.shape() };
        self.write_any(&keys, options.dtype, shape, ids).map_err(|mut error| {
            if let RemapError::Missing { index, .. } | RemapError::IdDoesNotFit { index, .. } =
                &mut error
            {
                *index = unravel(index[0], keys.shape());
                index.extend(column);
            }
            error
        })
    }

    fn write_any(
        &self,
        keys: &Tensor<'_>,
        dtype: DType,
        shape: &[usize],
        ids: &mut Tensor<'static>,
    ) -> Result<usize, RemapError> {
        // By dtype, so that an empty tensor of the wrong kind is refused too.
        self.store.check_kind(match keys.dtype() {
            DType::Str => KeyRef::Text(""),
            dtype if dtype.is_integer() => KeyRef::Integer(0),
            dtype => KeyRef::Other(dtype),
        })?;
        with_integer!(keys.dtype(),
            K => self.write_as(keys.contiguous()?.as_slice::<K>()?, dtype, shape, ids),
            _ => match keys.as_slice::<String>() {
                Ok(texts) => self.write_as(texts, dtype, shape, ids),
                Err(_) => self.write_as(&borrow_texts(&keys.view()?)?, dtype, shape, ids),
            }
        )
    }

    fn write_as<K: Key<Via> + Sync, Via>(
        &self,
        keys: &[K],
        dtype: DType,
        shape: &[usize],
        ids: &mut Tensor<'static>,
    ) -> Result<usize, RemapError> {
        with_integer!(dtype,
            T => self.write::<K, Via, T>(keys, shape, ids),
            _ => Err(RemapError::IdDType { found: dtype })
        )
    }
}

fn find_column(column: isize, shape: &[usize]) -> Result<usize, RemapError> {
    let found = if let [_, columns] = *shape { resolve_index(column, columns) } else { None };
    found.ok_or_else(|| RemapError::Column { column, shape: shape.to_vec() })
}

/// A contiguous copy would allocate for each text.
fn borrow_texts<'a>(view: &'a ArrayViewD<'_, String>) -> Result<Vec<&'a str>, RemapError> {
    let mut texts = Vec::new();
    reserve(&mut texts, view.len())?;
    view.iter().for_each(|text| texts.push(text.as_str()));
    Ok(texts)
}
