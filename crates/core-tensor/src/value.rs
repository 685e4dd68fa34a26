//! What a sample's field or a model's input can be.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use ndarray::{Array, ArrayView, Dimension};

use crate::{AsTensor, Element, Scalar, Tensor, TensorError, bf16, f16};

/// A tensor, a plain number or text, or something that only its owner understands.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// A tensor of any rank, which has a dtype of its own.
    Tensor(Tensor<'a>),
    /// A plain number or text, which takes the dtype of the place that it goes to.
    Scalar(Scalar),
    /// A value that is passed along untouched.
    Opaque(Opaque),
}

impl Value<'_> {
    /// A value that owns its elements, copying them if they are borrowed.
    ///
    /// # Errors
    /// If the copy cannot be allocated.
    pub fn into_owned(self) -> Result<Value<'static>, TensorError> {
        Ok(match self {
            Value::Tensor(tensor) => Value::Tensor(tensor.into_owned()?),
            Value::Scalar(scalar) => Value::Scalar(scalar),
            Value::Opaque(opaque) => Value::Opaque(opaque),
        })
    }
}

impl AsTensor for Value<'_> {
    #[inline]
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        match self {
            Value::Tensor(tensor) => tensor.as_tensor(),
            Value::Scalar(scalar) => scalar.as_tensor(),
            Value::Opaque(opaque) => opaque.as_tensor(),
        }
    }

    #[inline]
    fn as_value(&self) -> Result<Value<'_>, TensorError> {
        match self {
            Value::Tensor(tensor) => tensor.as_value(),
            other => Ok(other.clone()),
        }
    }
}

/// A shared value of any type: a sample's metadata, or an engine's own tensor.
///
/// Clones of one are equal to it, and to no other.
#[derive(Clone)]
pub struct Opaque {
    value: Arc<dyn Any + Send + Sync>,
    type_name: &'static str,
}

impl Opaque {
    /// Wraps a value.
    pub fn new<T: Any + Send + Sync>(value: T) -> Self {
        Opaque { value: Arc::new(value), type_name: type_name::<T>() }
    }

    /// The name of the value's type, for messages.
    pub fn type_name(&self) -> &'static str {
        self.type_name
    }

    /// The value, if it is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.value.downcast_ref()
    }
}

impl PartialEq for Opaque {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.value, &other.value)
    }
}

impl fmt::Debug for Opaque {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Opaque<{}>", self.type_name)
    }
}

impl AsTensor for Opaque {
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        Err(TensorError::Opaque { type_name: self.type_name })
    }

    fn as_value(&self) -> Result<Value<'_>, TensorError> {
        Ok(Value::Opaque(self.clone()))
    }
}

/// What can be given as a field or an input: a reference to any [`AsTensor`], or by value a
/// number, text, a `Vec`, a tensor, an ndarray array or view, or an [`Opaque`].
pub trait IntoValue<'a> {
    /// Whether the caller keeps the data, so that a tensor which owns its elements is a copy.
    #[doc(hidden)]
    const LENDS: bool = false;

    /// The value, without a copy wherever its memory allows.
    ///
    /// # Errors
    /// As for [`AsTensor::as_tensor`].
    fn into_value(self) -> Result<Value<'a>, TensorError>;
}

impl<'a, T: AsTensor + ?Sized> IntoValue<'a> for &'a T {
    const LENDS: bool = true;

    #[inline(always)]
    fn into_value(self) -> Result<Value<'a>, TensorError> {
        self.as_value()
    }
}

macro_rules! into_value {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $value:expr;)*) => {$(
        impl<'a, $($generics)*> IntoValue<'a> for $type {
            #[inline]
            fn into_value(self) -> Result<Value<'a>, TensorError> {
                let $this = self;
                $value
            }
        }
    )*};
    ($($scalar:ty),*) => {
        into_value!($([] $scalar => |scalar| Ok(Value::Scalar(scalar.into()));)*);
    };
}

into_value! {
    [] Value<'a> => |value| Ok(value);
    [] Scalar => |scalar| Ok(Value::Scalar(scalar));
    [] Opaque => |opaque| Ok(Value::Opaque(opaque));
    [] Tensor<'a> => |tensor| Ok(Value::Tensor(tensor));
    [T: Element] Vec<T> => |values| Ok(Value::Tensor(values.into()));
    [T: Element, D: Dimension] Array<T, D> => |array| Ok(Value::Tensor(array.into()));
    [T: Element, D: Dimension] ArrayView<'a, T, D> => |view| Ok(Value::Tensor(view.into()));
}
into_value!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f16, bf16, f32, f64, String);
