//! New shapes and layouts over the same elements.

use std::ops::Range;

use ndarray::{ArrayBase, ArrayView2, Axis, IxDyn, RawData};

use crate::array::{FILLS_SHAPE, shaped};
use crate::dims::{check_len, dims, resolve_order};
use crate::storage::Store;
use crate::{Dims, Element, Tensor, TensorError, resolve_axis, resolve_index, with_dtype};

enum Relayout {
    Narrow { axis: usize, range: Range<usize> },
    Select { axis: usize, index: usize },
    Permute(Dims),
}

impl Relayout {
    fn apply<S: RawData>(self, array: ArrayBase<S, IxDyn>) -> ArrayBase<S, IxDyn> {
        match self {
            Relayout::Narrow { axis, range } => array.slice_axis_move(Axis(axis), range.into()),
            Relayout::Select { axis, index } => array.index_axis_move(Axis(axis), index),
            Relayout::Permute(order) => array.permuted_axes(&order[..]),
        }
    }
}

/// These take the tensor so that they chain. Start from [`Tensor::borrowed`] to keep it.
impl<'a> Tensor<'a> {
    /// Keeps a range of one axis.
    ///
    /// # Errors
    /// If there is no such axis, or the range is reversed or ends outside it.
    pub fn narrow(self, axis: isize, range: Range<usize>) -> Result<Self, TensorError> {
        let axis = resolve_axis(axis, self.rank())?;
        let size = self.shape[axis];
        if range.start > range.end || range.end > size {
            let index = range.start.max(range.end) as i128;
            return Err(TensorError::Index { index, axis, size });
        }
        self.relayout(Relayout::Narrow { axis, range })
    }

    /// Keeps one index of an axis, and drops the axis.
    ///
    /// # Errors
    /// If there is no such axis or index.
    pub fn select(self, axis: isize, index: isize) -> Result<Self, TensorError> {
        let axis = resolve_axis(axis, self.rank())?;
        let size = self.shape[axis];
        match resolve_index(index, size) {
            Some(index) => self.relayout(Relayout::Select { axis, index }),
            None => Err(TensorError::Index { index: index as i128, axis, size }),
        }
    }

    /// Reorders the axes: axis `i` of the result is axis `order[i]` of the tensor.
    ///
    /// # Errors
    /// If `order` does not name each axis once.
    pub fn permute(self, order: &[isize]) -> Result<Self, TensorError> {
        let order = resolve_order(order, self.rank())?;
        self.relayout(Relayout::Permute(order))
    }

    /// Gives the same row-major elements another shape. Only a strided tensor is copied.
    ///
    /// # Errors
    /// If the element counts differ, or the copy cannot be allocated.
    pub fn reshape(self, shape: &[usize]) -> Result<Self, TensorError> {
        check_len(shape, self.len())?;
        with_dtype!(self.dtype(), T => match self.store::<T>()? {
            Store::Slice(_) | Store::Vec(_) => Ok(Tensor { shape: dims(shape), data: self.data }),
            Store::Array(array) if array.is_standard_layout() => {
                Ok(self.into_array::<T>()?.into_shape_with_order(shape).expect(FILLS_SHAPE).into())
            }
            _ => Tensor::new(shape, self.to_vec::<T>()?),
        })
    }

    fn relayout(self, relayout: Relayout) -> Result<Self, TensorError> {
        with_dtype!(self.dtype(), T => self.relayout_as::<T>(relayout))
    }

    fn relayout_as<T: Element>(self, relayout: Relayout) -> Result<Self, TensorError> {
        let rows = |shape: &[usize], values: &'a [T], rows: Range<usize>| {
            let row: usize = shape[1..].iter().product();
            Store::Slice(&values[rows.start * row..rows.end * row])
        };
        Ok(match (self.into_store::<T>()?, relayout) {
            // Unpadding does these two for every sample, and they need no ndarray.
            ((shape, Store::Slice(values)), Relayout::Select { axis: 0, index }) => {
                Tensor::of(dims(&shape[1..]), rows(&shape, values, index..index + 1))
            }
            ((mut shape, Store::Slice(values)), Relayout::Narrow { axis: 0, range }) => {
                shape[0] = range.len();
                let store = rows(&shape, values, range);
                Tensor::of(shape, store)
            }
            // ndarray is several times quicker at a fixed rank.
            ((shape, Store::Slice(values)), Relayout::Select { index, .. }) if shape.len() == 2 => {
                let matrix =
                    ArrayView2::from_shape([shape[0], shape[1]], values).expect(FILLS_SHAPE);
                matrix.index_axis_move(Axis(1), index).into()
            }
            ((shape, Store::Slice(values)), relayout) => {
                relayout.apply(shaped(&shape, values)).into()
            }
            ((_, Store::View(view)), relayout) => relayout.apply(*view).into(),
            ((shape, owned), relayout) => {
                relayout.apply(Tensor::of(shape, owned).into_array::<T>()?).into()
            }
        })
    }
}
