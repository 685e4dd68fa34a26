//! ndarray in and out, without a copy.

use ndarray::{Array, Array1, ArrayBase, ArrayD, ArrayView, ArrayViewD, Data, Dimension, s};

use crate::dims::dims;
use crate::storage::Store;
use crate::{Element, Tensor, TensorError};

pub(crate) const FILLS_SHAPE: &str = "a tensor's elements fill its shape";

/// Calls one of ndarray's constructors, which for a fixed rank take a fraction of the time.
macro_rules! with_shape {
    ($kind:ident::$construct:ident($shape:expr, $values:expr)) => {
        match $shape[..] {
            [len] => $kind::$construct(len, $values).expect(FILLS_SHAPE).into_dyn(),
            [rows, len] => $kind::$construct([rows, len], $values).expect(FILLS_SHAPE).into_dyn(),
            ref shape => $kind::$construct(shape, $values).expect(FILLS_SHAPE),
        }
    };
}

impl<'a> Tensor<'a> {
    /// The elements as an ndarray view.
    ///
    /// # Errors
    /// If the tensor holds another type.
    pub fn view<T: Element>(&self) -> Result<ArrayViewD<'_, T>, TensorError> {
        Ok(match self.store()? {
            Store::Slice(values) => shaped(&self.shape, values),
            Store::Vec(values) => shaped(&self.shape, values),
            Store::View(view) => view.view(),
            Store::Array(array) => array.view(),
        })
    }

    /// Borrowed elements as an ndarray view, which lives as long as they do.
    ///
    /// # Errors
    /// Gives the tensor back if it owns its elements, or holds another type.
    pub fn into_view<T: Element>(self) -> Result<ArrayViewD<'a, T>, Self> {
        match self.store() {
            Ok(Store::Slice(values)) => Ok(shaped(&self.shape, values)),
            Ok(Store::View(view)) => Ok((**view).clone()),
            _ => Err(self),
        }
    }

    /// The elements as an ndarray, without a copy if the tensor owns them.
    ///
    /// # Errors
    /// If the tensor holds another type, or a copy cannot be allocated.
    pub fn into_array<T: Element>(self) -> Result<ArrayD<T>, TensorError> {
        match self.into_store()? {
            (shape, Store::Vec(values)) => Ok(with_shape!(Array::from_shape_vec(shape, values))),
            (_, Store::Array(array)) => Ok(*array),
            (shape, store) => Tensor::of(shape, store).into_owned()?.into_array(),
        }
    }
}

pub(crate) fn shaped<'a, T>(shape: &[usize], values: &'a [T]) -> ArrayViewD<'a, T> {
    with_shape!(ArrayView::from_shape(shape, values))
}

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Tensor<'a> {
    #[inline(always)]
    fn from(view: ArrayView<'a, T, D>) -> Self {
        let shape = dims(view.shape());
        Tensor::of(shape, view.to_slice().map_or_else(|| Store::View(boxed(view)), Store::Slice))
    }
}

/// Out of line, so that wrapping a contiguous array stays a few instructions. With this ABI it
/// cannot unwind, so the tensors around it need not be kept in memory for their destructors.
#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
extern "C" fn boxed<T, D: Dimension>(view: ArrayView<'_, T, D>) -> Box<ArrayViewD<'_, T>> {
    Box::new(view.into_dyn())
}

impl<'a, S: Data<Elem: Element>, D: Dimension> From<&'a ArrayBase<S, D>> for Tensor<'a> {
    #[inline(always)]
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl<T: Element, D: Dimension> From<Array<T, D>> for Tensor<'_> {
    fn from(array: Array<T, D>) -> Self {
        let (shape, len) = (dims(array.shape()), array.len());
        if !array.is_standard_layout() {
            return Tensor::of(shape, Store::Array(Box::new(array.into_dyn())));
        }
        // A sliced array still holds its whole buffer.
        match array.into_raw_vec_and_offset() {
            (mut values, None | Some(0)) => {
                values.truncate(len);
                Tensor::of(shape, Store::Vec(values))
            }
            (values, Some(start)) => {
                let kept = Array1::from(values).slice_move(s![start..start + len]);
                let array = kept.into_shape_with_order(&shape[..]).expect(FILLS_SHAPE);
                Tensor::of(shape, Store::Array(Box::new(array)))
            }
        }
    }
}
