//! One value of any dtype.

use std::fmt;

use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::ser::{self, Serializer};
use serde::{Deserialize, Serialize};

use crate::{DType, Element, Number, TensorError, bf16, f16, with_dtype};

/// Any `i64`, `u64`, `f64`, `bool` or text, held exactly.
///
/// `2` and `2.0` are different scalars, and NaN equals NaN. In JSON a float that is not finite is
/// `{"float": "nan"}`, `{"float": "inf"}` or `{"float": "-inf"}`.
#[derive(Clone, Debug)]
pub enum Scalar {
    /// True or false.
    Bool(bool),
    /// An integer. One outside both `i64` and `u64` converts to no dtype.
    Int(i128),
    /// A float.
    Float(f64),
    /// Text.
    Text(String),
}

impl Scalar {
    /// The value as a `T`, under the checked rule.
    ///
    /// # Errors
    /// If the value does not survive, or one of the two is text and the other is not.
    #[inline]
    pub fn to<T: Element>(&self) -> Result<T, TensorError> {
        T::from_scalar(self)
    }

    /// The value as a tensor of `dtype` would hold it.
    ///
    /// # Errors
    /// As for [`Scalar::to`].
    pub fn cast(&self, dtype: DType) -> Result<Scalar, TensorError> {
        with_dtype!(dtype, T => self.to::<T>().map(Into::into))
    }

    /// The widest dtype of the value's kind: `bool`, `i64` (`u64` above its range), `f64` or `str`.
    pub fn dtype(&self) -> DType {
        match self {
            Scalar::Bool(_) => DType::Bool,
            Scalar::Int(value) if *value > i64::MAX.into() => DType::U64,
            Scalar::Int(_) => DType::I64,
            Scalar::Float(_) => DType::F64,
            Scalar::Text(_) => DType::Str,
        }
    }

    #[inline]
    pub(crate) fn number<T: Number>(&self) -> Option<T> {
        match *self {
            Scalar::Bool(value) => value.cast(),
            Scalar::Int(value) if value < 0 => i64::try_from(value).ok()?.cast(),
            Scalar::Int(value) => u64::try_from(value).ok()?.cast(),
            Scalar::Float(value) => value.cast(),
            Scalar::Text(_) => None,
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Scalar::Bool(a), Scalar::Bool(b)) => a == b,
            (Scalar::Int(a), Scalar::Int(b)) => a == b,
            (Scalar::Float(a), Scalar::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Scalar::Text(a), Scalar::Text(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Scalar {}

macro_rules! scalar_from {
    ($($($type:ty),* => |$value:ident| $scalar:expr;)*) => {$($(
        impl From<$type> for Scalar {
            #[inline]
            fn from($value: $type) -> Self {
                $scalar
            }
        }
    )*)*};
}

scalar_from! {
    bool => |value| Scalar::Bool(value);
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |value| Scalar::Int(value as i128);
    f16, bf16, f32, f64 => |value| Scalar::Float(value.cast_lossy());
    String => |value| Scalar::Text(value);
    &str => |value| Scalar::Text(value.to_owned());
}

/// Bytes are text if they are UTF-8.
impl TryFrom<&[u8]> for Scalar {
    type Error = TensorError;

    fn try_from(bytes: &[u8]) -> Result<Self, TensorError> {
        let text = str::from_utf8(bytes);
        text.map(Scalar::from).map_err(|error| TensorError::NotUtf8 { offset: error.valid_up_to() })
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Bool(value) => write!(f, "{value}"),
            Scalar::Int(value) => write!(f, "{value}"),
            Scalar::Float(value) => write!(f, "{value:?}"),
            Scalar::Text(value) => write!(f, "{value:?}"),
        }
    }
}

/// JSON has no spelling of its own for these.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NonFinite {
    float: NonFiniteName,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum NonFiniteName {
    Nan,
    Inf,
    #[serde(rename = "-inf")]
    NegativeInf,
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let float = match *self {
            Scalar::Bool(value) => return value.serialize(serializer),
            Scalar::Text(ref value) => return value.serialize(serializer),
            Scalar::Int(value) if value < 0 => {
                return self.to::<i64>().map_err(ser::Error::custom)?.serialize(serializer);
            }
            Scalar::Int(_) => {
                return self.to::<u64>().map_err(ser::Error::custom)?.serialize(serializer);
            }
            Scalar::Float(value) if value.is_finite() => return value.serialize(serializer),
            Scalar::Float(f64::INFINITY) => NonFiniteName::Inf,
            Scalar::Float(f64::NEG_INFINITY) => NonFiniteName::NegativeInf,
            Scalar::Float(_) => NonFiniteName::Nan,
        };
        NonFinite { float }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

macro_rules! visit {
    ($($method:ident($type:ty)),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Scalar, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for ScalarVisitor {
    type Value = Scalar;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a number, a bool, text or {"float": "nan"}"#)
    }

    visit!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Scalar, E> {
        Scalar::try_from(bytes).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Scalar, A::Error> {
        let NonFinite { float } =
            NonFinite::deserialize(de::value::MapAccessDeserializer::new(map))?;
        Ok(Scalar::Float(match float {
            NonFiniteName::Nan => f64::NAN,
            NonFiniteName::Inf => f64::INFINITY,
            NonFiniteName::NegativeInf => f64::NEG_INFINITY,
        }))
    }
}
