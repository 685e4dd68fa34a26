//! The one trait for "a tensor", and its implementations for plain Rust and ndarray.

use std::borrow::Cow;
use std::rc::Rc;
use std::slice;
use std::sync::Arc;

use ndarray::{ArrayBase, ArrayRef, Data, Dimension};

use crate::kernel::{RowFormat, SequenceList, Sequences};
use crate::storage::Store;
use crate::{
    CastMode, DType, Dims, Element, Frame, RowError, Scalar, StackAxis, Tensor, TensorError, Value,
    dtype_table, with_dtype,
};

/// Anything that can be seen as a tensor: numbers, text, slices, nested lists and ndarray arrays.
///
/// Lists of [`Scalar`]s, nested or not, take the first of `bool`, `i64`, `u64` and `f64` that suits
/// all their kinds, and each value must survive in it. An empty one is `f32`.
///
/// ```
/// use tensorfeed_core_tensor::{AsTensor, Tensor, TensorError};
///
/// struct Image { height: usize, width: usize, pixels: Vec<u8> }
///
/// impl AsTensor for Image {
///     fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
///         Tensor::new(&[self.height, self.width, 3], &self.pixels)
///     }
/// }
///
/// let image = Image { height: 1, width: 2, pixels: vec![0; 6] };
/// assert_eq!(image.as_tensor()?.shape(), [1, 2, 3]);
/// assert_eq!([[1, 2, 3], [4, 5, 6]].as_tensor()?.shape(), [2, 3]);
/// # Ok::<(), TensorError>(())
/// ```
pub trait AsTensor {
    /// The dtype, if the type alone tells it. An empty list of this type takes it.
    const KNOWN_DTYPE: Option<DType> = None;

    /// The value as a tensor, borrowed wherever its memory allows.
    ///
    /// # Errors
    /// If the value is no tensor, as ragged lists are not.
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError>;

    /// The value as a field or an input. Plain numbers and text are scalars there.
    ///
    /// # Errors
    /// As for [`AsTensor::as_tensor`].
    #[inline(always)]
    fn as_value(&self) -> Result<Value<'_>, TensorError> {
        self.as_tensor().map(Value::Tensor)
    }

    /// A list of these as one tensor. Elements override it to borrow the list.
    #[doc(hidden)]
    fn list_as_tensor(items: &[Self]) -> Result<Tensor<'_>, TensorError>
    where
        Self: Sized,
    {
        let mut tensors = items.iter().map(Self::as_tensor);
        let Some(first) = tensors.next().transpose()? else {
            return Tensor::from_scalars(Self::KNOWN_DTYPE.unwrap_or(DType::F32), &[0], &[]);
        };
        let mut list = SequenceList::new(first.dtype(), items.len().min(1 << 16));
        let other = match list.push(&first) {
            true => tensors.find(|tensor| !matches!(tensor, Ok(tensor) if list.push(tensor))),
            false => Some(Ok(first)),
        };
        if other.is_none()
            && let Some(stacked) = stack_sequences(&list.sequences())
        {
            return Ok(stacked);
        }
        let mut rows = list.tensors();
        for tensor in other.into_iter().chain(tensors) {
            rows.push(tensor?);
        }
        stack_items(&rows)
    }
}

/// The one of two dtypes that plain values of both take together. `None` unless both are those of
/// [`Scalar::dtype`].
fn wider(a: DType, b: DType) -> Option<DType> {
    const WIDENING: [DType; 5] = [DType::Bool, DType::I64, DType::U64, DType::F64, DType::Str];
    let place = |dtype| WIDENING.iter().position(|&plain| plain == dtype);
    Some(WIDENING[place(a)?.max(place(b)?)])
}

/// The short way. After `None`, [`stack_items`] gives the result or the error.
#[inline]
fn stack_sequences(rows: &Sequences<'_>) -> Option<Tensor<'static>> {
    let (dtype, width, mut out) = (rows.dtype(), rows.longest(), Tensor::default());
    let format = RowFormat { dtype, mode: CastMode::Checked, width, pad_value: None };
    rows.stack_into(format, &mut out).then_some(out)
}

/// There is at least one item.
fn stack_items(items: &[Tensor<'_>]) -> Result<Tensor<'static>, TensorError> {
    let first = &items[0];
    let mut dtype = first.dtype();
    for (item, tensor) in items.iter().enumerate() {
        if !tensor.shape().iter().eq(first.shape()) {
            let (expected, found) = (first.shape().to_vec(), tensor.shape().to_vec());
            return Err(TensorError::Ragged { item, expected, found });
        }
        // Lists of scalars each have the dtype of their own values.
        let (expected, found) = (dtype, tensor.dtype());
        if found != expected {
            dtype = wider(expected, found).ok_or(TensorError::DType { expected, found })?;
        }
    }
    let mut out = Tensor::default();
    let stacked = Frame::new(dtype, first.shape()).stack_into(items, StackAxis::First, &mut out);
    stacked.map_err(|RowError { row, mut cause }| {
        if let (TensorError::Inexact { index, .. }, Some(row)) = (&mut cause, row) {
            index.insert(0, row);
        }
        cause
    })?;
    Ok(out)
}

macro_rules! elements {
    (() $(($variant:ident, $type:ty, $name:tt, $kind:tt))*) => {$(
        impl AsTensor for $type {
            const KNOWN_DTYPE: Option<DType> = Some(DType::$variant);

            #[inline]
            fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
                Ok(Tensor::of(Dims::new(), Store::Slice(slice::from_ref(self))))
            }

            #[inline]
            fn as_value(&self) -> Result<Value<'_>, TensorError> {
                Ok(Value::Scalar(self.clone().into()))
            }

            #[inline]
            fn list_as_tensor(items: &[Self]) -> Result<Tensor<'_>, TensorError> {
                Ok(items.into())
            }
        }
    )*};
}
dtype_table!(elements!());

/// Pointer-sized integers are no dtype, so they are copied into the 64-bit ones.
macro_rules! pointer_sized {
    ($($type:ty => $element:ty),*) => {$(
        impl AsTensor for $type {
            const KNOWN_DTYPE: Option<DType> = Some(<$element>::DTYPE);

            fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
                Ok(Tensor::scalar(*self as $element))
            }

            fn as_value(&self) -> Result<Value<'_>, TensorError> {
                Ok(Value::Scalar((*self).into()))
            }

            fn list_as_tensor(items: &[Self]) -> Result<Tensor<'_>, TensorError> {
                Ok(items.iter().map(|&item| item as $element).collect::<Vec<_>>().into())
            }
        }
    )*};
}
pointer_sized!(usize => u64, isize => i64);

impl AsTensor for str {
    const KNOWN_DTYPE: Option<DType> = Some(DType::Str);

    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        Ok(Tensor::scalar(self.to_owned()))
    }

    fn as_value(&self) -> Result<Value<'_>, TensorError> {
        Ok(Value::Scalar(self.into()))
    }
}

impl AsTensor for Scalar {
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        with_dtype!(self.dtype(), T => self.to::<T>().map(Tensor::scalar))
    }

    fn as_value(&self) -> Result<Value<'_>, TensorError> {
        Ok(Value::Scalar(self.clone()))
    }

    fn list_as_tensor(items: &[Self]) -> Result<Tensor<'_>, TensorError> {
        let dtype = items.iter().map(Scalar::dtype).reduce(|a, b| wider(a, b).unwrap_or(a));
        Tensor::from_scalars(dtype.unwrap_or(DType::F32), &[items.len()], items)
    }
}

impl AsTensor for Tensor<'_> {
    #[inline(always)]
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        Ok(self.borrowed())
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<T: AsTensor, $($generics)*> AsTensor for $list {
            const KNOWN_DTYPE: Option<DType> = T::KNOWN_DTYPE;

            #[inline]
            fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
                T::list_as_tensor(self)
            }
        }
    )*};
}
lists!([] [T], [] Vec<T>, [const N: usize] [T; N]);

macro_rules! pointers {
    ($($pointer:ty $(: $bound:ident)?),*) => {$(
        impl<T: AsTensor + ?Sized $(+ $bound)?> AsTensor for $pointer {
            const KNOWN_DTYPE: Option<DType> = T::KNOWN_DTYPE;

            #[inline]
            fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
                T::as_tensor(self)
            }

            #[inline]
            fn as_value(&self) -> Result<Value<'_>, TensorError> {
                T::as_value(self)
            }
        }
    )*};
}
pointers!(&T, Box<T>, Rc<T>, Arc<T>, Cow<'_, T>: ToOwned);

impl<T: Element, D: Dimension> AsTensor for ArrayRef<T, D> {
    const KNOWN_DTYPE: Option<DType> = Some(T::DTYPE);

    #[inline]
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        Ok(self.view().into())
    }
}

impl<S: Data<Elem: Element>, D: Dimension> AsTensor for ArrayBase<S, D> {
    const KNOWN_DTYPE: Option<DType> = Some(<S::Elem>::DTYPE);

    #[inline(always)]
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        Ok(self.into())
    }
}
