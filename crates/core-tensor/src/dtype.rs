//! The dtype table, and everything that is generated from it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::storage::Stored;
use crate::{AsTensor, Scalar, TensorError};

/// Calls a macro with every numeric dtype: its variant, element type, name and kind.
#[doc(hidden)]
#[macro_export]
macro_rules! number_table {
    ($($callback:ident)::+ ! $arguments:tt $($more:tt)*) => {
        $($callback)::+! { $arguments
            (Bool, bool, "bool", Bool)
            (I8, i8, "i8", Signed)
            (I16, i16, "i16", Signed)
            (I32, i32, "i32", Signed)
            (I64, i64, "i64", Signed)
            (U8, u8, "u8", Unsigned)
            (U16, u16, "u16", Unsigned)
            (U32, u32, "u32", Unsigned)
            (U64, u64, "u64", Unsigned)
            (F16, $crate::f16, "f16", Float)
            (Bf16, $crate::bf16, "bf16", Float)
            (F32, f32, "f32", Float)
            (F64, f64, "f64", Float)
            $($more)*
        }
    };
}

/// Calls a macro with every dtype.
#[doc(hidden)]
#[macro_export]
macro_rules! dtype_table {
    ($($callback:ident)::+ ! $arguments:tt) => {
        $crate::number_table! { $($callback)::+ ! $arguments (Str, ::std::string::String, "str", Text) }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! bind_element {
    (($dtype:expr, $T:ident, $body:expr $(, $text:expr)?) $(($variant:ident, $type:ty, $name:tt, $kind:tt))*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $type;
                $body
            })*
            $($crate::DType::Str => $text,)?
        }
    };
}

/// Evaluates an expression with a type name bound to the [`Element`] of a dtype.
///
/// ```
/// use tensorfeed_core_tensor::{DType, with_dtype};
///
/// assert_eq!(with_dtype!(DType::I16, T => size_of::<T>()), 2);
/// ```
#[macro_export]
macro_rules! with_dtype {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype_table!($crate::bind_element!($dtype, $T, $body))
    };
}

/// Like [`with_dtype`], but binds a [`Number`](crate::Number), and text has an arm of its own.
///
/// ```
/// use tensorfeed_core_tensor::{DType, Number, with_number};
///
/// let holds_300 = |dtype| with_number!(dtype, T => 300.cast::<T>().is_some(), str => false);
/// assert!(holds_300(DType::F16) && !holds_300(DType::U8));
/// ```
#[macro_export]
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr, str => $text:expr $(,)?) => {
        $crate::number_table!($crate::bind_element!($dtype, $T, $body, $text))
    };
}

enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Text,
}

macro_rules! define_dtypes {
    (() $(($variant:ident, $type:ty, $name:tt, $kind:tt))*) => {
        /// The type of a tensor's elements. Messages and JSON spell it as Rust does, and text as `str`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum DType {
            $(#[doc = concat!("`", $name, "`")] #[serde(rename = $name)] $variant,)*
        }

        impl DType {
            /// Every dtype.
            pub const ALL: [DType; 14] = [$(DType::$variant),*];

            /// The spelling in messages and JSON.
            pub const fn name(self) -> &'static str {
                match self { $(DType::$variant => $name,)* }
            }

            /// The bytes that one element takes in a tensor.
            #[inline]
            pub const fn size(self) -> usize {
                match self { $(DType::$variant => size_of::<$type>(),)* }
            }

            #[inline]
            const fn kind(self) -> Kind {
                match self { $(DType::$variant => Kind::$kind,)* }
            }
        }
    };
}
dtype_table!(define_dtypes!());

impl DType {
    /// Whether this is one of the four float types.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), Kind::Float)
    }

    /// Whether this is one of the eight integer types. `bool` is not.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    /// Whether it holds negative values.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Float)
    }

    /// The dtype holds every whole number from 0 to just below two to this power.
    #[inline]
    pub(crate) const fn precision(self) -> u32 {
        match self {
            DType::Bool | DType::Str => 1,
            DType::F16 => crate::f16::MANTISSA_DIGITS,
            DType::Bf16 => crate::bf16::MANTISSA_DIGITS,
            DType::F32 => f32::MANTISSA_DIGITS,
            DType::F64 => f64::MANTISSA_DIGITS,
            _ => 8 * self.size() as u32 - self.is_signed() as u32,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A Rust type that a tensor can hold: one for each [`DType`]. The trait is sealed.
pub trait Element:
    Stored + AsTensor + Into<Scalar> + Clone + Default + PartialOrd + fmt::Debug + Send + Sync + 'static
{
    /// The dtype of a tensor of this type.
    const DTYPE: DType;

    /// Converts a scalar under the checked rule.
    ///
    /// # Errors
    /// If the value does not survive, or one of the two is text and the other is not.
    fn from_scalar(scalar: &Scalar) -> Result<Self, TensorError>;
}

macro_rules! define_elements {
    (() $(($variant:ident, $type:ty, $name:tt, $kind:tt))*) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$variant;

            #[inline]
            fn from_scalar(scalar: &Scalar) -> Result<Self, TensorError> {
                scalar.number().ok_or_else(|| TensorError::inexact(scalar.clone(), Self::DTYPE))
            }
        }
    )*};
}
number_table!(define_elements!());

impl Element for String {
    const DTYPE: DType = DType::Str;

    fn from_scalar(scalar: &Scalar) -> Result<Self, TensorError> {
        match scalar {
            Scalar::Text(text) => Ok(text.clone()),
            _ => Err(TensorError::inexact(scalar.clone(), Self::DTYPE)),
        }
    }
}
