//! The types that keys and ids can have.

use std::fmt;

use tensorfeed_core_tensor::{DType, Number, Scalar};

/// What a [`Table`](crate::Table) is keyed by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// Text, compared byte for byte.
    Text,
    /// Integers, compared by value whatever their type.
    Integer,
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            KeyKind::Text => "text",
            KeyKind::Integer => "integer",
        })
    }
}

/// A key of a [`Table`](crate::Table): any `AsRef<str>`, an integer of up to 64 bits, or a
/// [`Scalar`] that holds one of those.
///
/// The compiler infers `Via`, which only keeps the implementation for text apart from the others.
pub trait Key<Via> {
    #[doc(hidden)]
    const MAY_BE_TEXT: bool = true;

    #[doc(hidden)]
    const MAY_BE_INTEGER: bool = true;

    #[doc(hidden)]
    fn as_key(&self) -> KeyRef<'_>;
}

/// An integer type that ids can be written in.
pub trait Id: Number {}

pub(crate) use sealed::KeyRef;
use sealed::{ViaText, ViaValue};

mod sealed {
    /// The variant is known at compile time for all but a `Scalar`, so matching on it is free.
    #[derive(Clone, Copy)]
    pub enum KeyRef<'a> {
        Text(&'a str),
        Integer(i128),
        Other(super::DType),
    }

    pub enum ViaText {}
    pub enum ViaValue {}
}

impl KeyRef<'_> {
    /// The key as an error holds it. What is no key has been refused before.
    #[cold]
    pub(crate) fn to_scalar(self) -> Scalar {
        match self {
            KeyRef::Text(text) => text.into(),
            KeyRef::Integer(integer) => Scalar::Int(integer),
            KeyRef::Other(dtype) => dtype.name().into(),
        }
    }
}

impl<S: AsRef<str>> Key<ViaText> for S {
    const MAY_BE_INTEGER: bool = false;

    #[inline(always)]
    fn as_key(&self) -> KeyRef<'_> {
        KeyRef::Text(self.as_ref())
    }
}

impl<K: Key<ViaValue>> Key<ViaValue> for &K {
    #[inline(always)]
    fn as_key(&self) -> KeyRef<'_> {
        K::as_key(self)
    }
}

impl Key<ViaValue> for Scalar {
    #[inline]
    fn as_key(&self) -> KeyRef<'_> {
        match self {
            Scalar::Text(text) => KeyRef::Text(text),
            Scalar::Int(integer) => KeyRef::Integer(*integer),
            other => KeyRef::Other(other.dtype()),
        }
    }
}

macro_rules! integers {
    ($($id:ty)*; $($only_key:ty)*) => {
        $(impl Id for $id {})*
        integers!($($id)* $($only_key)*);
    };
    ($($key:ty)*) => {$(
        impl Key<ViaValue> for $key {
            const MAY_BE_TEXT: bool = false;

            #[inline(always)]
            fn as_key(&self) -> KeyRef<'_> {
                KeyRef::Integer(*self as i128)
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 u8 u16 u32 u64; isize usize);

/// Like `with_dtype!`, for the integer dtypes alone, so that no lookup is compiled for the rest.
macro_rules! with_integer {
    ($dtype:expr, $T:ident => $body:expr, _ => $other:expr) => {
        with_integer!($dtype, $T, $body, $other; I8 i8 I16 i16 I32 i32 I64 i64 U8 u8 U16 u16 U32 u32 U64 u64)
    };
    ($dtype:expr, $T:ident, $body:expr, $other:expr; $($variant:ident $type:ident)*) => {
        match $dtype {
            $(DType::$variant => {
                type $T = $type;
                $body
            })*
            _ => $other,
        }
    };
}
pub(crate) use with_integer;
