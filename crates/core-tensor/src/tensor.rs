//! The tensor, and its ways in from and out to plain Rust.

use std::borrow::Cow;

use crate::dims::{check_len, dims};
use crate::kernel::Held;
use crate::storage::Store;
use crate::{DType, Dims, Element, Scalar, TensorError, unravel, with_dtype};

/// An array of any dtype, rank and layout, which borrows or owns its elements.
///
/// An owned tensor is also a reusable buffer: every call that ends in `_into` writes its result
/// into one, and allocates only when that has too little room or another dtype.
///
/// Two tensors are equal if their dtypes, shapes and values are. Layout does not count, and NaN
/// equals NaN.
///
/// A borrowing tensor cannot outlive its elements:
///
/// ```compile_fail,E0505
/// let values = vec![1, 2];
/// let tensor = tensorfeed_core_tensor::Tensor::from(&values);
/// drop(values);
/// assert_eq!(tensor.len(), 2);
/// ```
#[derive(Clone)]
pub struct Tensor<'a> {
    // The kernels rely on `shape` describing `data` exactly.
    pub(crate) shape: Dims,
    pub(crate) data: Held<'a>,
}

impl<'a> Tensor<'a> {
    /// A tensor over row-major values: a `Vec`, which it takes, or a slice, which it borrows.
    ///
    /// # Errors
    /// If the values do not fill the shape exactly.
    #[inline]
    pub fn new<T: Element>(
        shape: &[usize],
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self, TensorError> {
        let values = values.into();
        check_len(shape, values.len())?;
        let store = match values {
            Cow::Borrowed(values) => Store::Slice(values),
            Cow::Owned(values) => Store::Vec(values),
        };
        Ok(Tensor::of(dims(shape), store))
    }

    /// A tensor of rank 0.
    pub fn scalar<T: Element>(value: T) -> Self {
        Tensor::of(Dims::new(), Store::Vec(vec![value]))
    }

    /// A tensor of `dtype` from row-major scalars, each converted under the checked rule.
    ///
    /// # Errors
    /// If the scalars do not fill the shape exactly, or one does not survive.
    pub fn from_scalars(
        dtype: DType,
        shape: &[usize],
        scalars: &[Scalar],
    ) -> Result<Self, TensorError> {
        check_len(shape, scalars.len())?;
        let convert_error = |position, scalar: &Scalar| TensorError::Inexact {
            value: scalar.clone(),
            index: unravel(position, shape),
            dtype,
        };
        with_dtype!(dtype, T => {
            let values = scalars.iter().enumerate().map(|(position, scalar)| {
                scalar.to::<T>().map_err(|_| convert_error(position, scalar))
            });
            Tensor::new(shape, values.collect::<Result<Vec<T>, _>>()?)
        })
    }

    #[inline]
    pub(crate) fn of<T: Element>(shape: Dims, store: Store<'a, T>) -> Self {
        Tensor { shape, data: Held::new(T::wrap(store)) }
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.data.dtype()
    }

    /// The size of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether some axis has size 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Whether the elements lie in row-major order without gaps.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.data.is_contiguous()
    }

    /// Whether the elements belong to someone else.
    #[inline]
    pub fn is_borrowed(&self) -> bool {
        self.data.is_borrowed()
    }

    /// A tensor that borrows this one's elements.
    #[inline(always)]
    pub fn borrowed(&self) -> Tensor<'_> {
        Tensor { shape: dims(&self.shape), data: self.data.lend() }
    }

    /// The elements of a contiguous tensor.
    ///
    /// # Errors
    /// If the tensor holds another type, or is not contiguous.
    #[inline]
    pub fn as_slice<T: Element>(&self) -> Result<&[T], TensorError> {
        match self.store()?.as_slice() {
            Some(values) => Ok(values),
            None => Err(TensorError::NotContiguous),
        }
    }

    /// A copy of the elements, in row-major order.
    ///
    /// # Errors
    /// If the tensor holds another type, or the copy cannot be allocated.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>, TensorError> {
        self.store::<T>()?;
        self.cast(T::DTYPE)?.into_vec()
    }

    /// The elements in row-major order, without a copy if the tensor owns them in that order.
    ///
    /// # Errors
    /// As for [`Tensor::to_vec`].
    pub fn into_vec<T: Element>(self) -> Result<Vec<T>, TensorError> {
        match self.into_store()? {
            (_, Store::Vec(values)) => Ok(values),
            (shape, store) => Tensor::of(shape, store).to_vec(),
        }
    }

    /// A tensor that owns its elements, copying them if they are borrowed.
    ///
    /// # Errors
    /// If the copy cannot be allocated.
    pub fn into_owned(self) -> Result<Tensor<'static>, TensorError> {
        with_dtype!(self.dtype(), T => match self.into_store::<T>()? {
            (shape, Store::Vec(values)) => Ok(Tensor::of(shape, Store::Vec(values))),
            (shape, Store::Array(array)) => Ok(Tensor::of(shape, Store::Array(array))),
            (shape, store) => Tensor::of(shape, store).cast(T::DTYPE),
        })
    }

    /// The element at an index, or `None` if there is none.
    pub fn get(&self, index: &[usize]) -> Option<Scalar> {
        with_dtype!(self.dtype(), T => self.view::<T>().ok()?.get(index).cloned().map(Into::into))
    }

    #[inline]
    pub(crate) fn store<T: Element>(&self) -> Result<&Store<'a, T>, TensorError> {
        T::store(&self.data)
            .ok_or_else(|| TensorError::DType { expected: T::DTYPE, found: self.dtype() })
    }

    #[inline]
    pub(crate) fn into_store<T: Element>(self) -> Result<(Dims, Store<'a, T>), TensorError> {
        let found = self.dtype();
        match T::into_store(self.data.into_inner()) {
            Some(store) => Ok((self.shape, store)),
            None => Err(TensorError::DType { expected: T::DTYPE, found }),
        }
    }
}

/// An empty `f32` tensor of shape `[0]`, ready to be written into.
impl Default for Tensor<'_> {
    #[inline]
    fn default() -> Self {
        // A slice, which unlike a vector costs nothing to drop.
        Tensor::from(&[0f32; 0])
    }
}

impl PartialEq<Tensor<'_>> for Tensor<'_> {
    fn eq(&self, other: &Tensor<'_>) -> bool {
        fn same<T: Element>(a: &T, b: &T) -> bool {
            let is_nan = |value: &T| value.partial_cmp(value).is_none();
            a == b || (is_nan(a) && is_nan(b))
        }
        self.shape == other.shape
            && with_dtype!(self.dtype(), T => match (self.view::<T>(), other.view::<T>()) {
                (Ok(ours), Ok(theirs)) => ours.iter().zip(&theirs).all(|(a, b)| same(a, b)),
                _ => false,
            })
    }
}

impl<T: Element> From<Vec<T>> for Tensor<'_> {
    #[inline]
    fn from(values: Vec<T>) -> Self {
        Tensor::of(dims(&[values.len()]), Store::Vec(values))
    }
}

impl<'a, T: Element> From<&'a [T]> for Tensor<'a> {
    #[inline]
    fn from(values: &'a [T]) -> Self {
        Tensor::of(dims(&[values.len()]), Store::Slice(values))
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for Tensor<'a> {
    #[inline]
    fn from(values: &'a Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl<'a, T: Element, const N: usize> From<&'a [T; N]> for Tensor<'a> {
    #[inline]
    fn from(values: &'a [T; N]) -> Self {
        values.as_slice().into()
    }
}
