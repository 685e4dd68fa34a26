//! What it means to convert one number to another. Every kernel and pad value goes through here.

mod halves;

use serde::{Deserialize, Serialize};

use self::halves::{
    narrow_to_bf16, narrow_to_f16, narrow_to_odd, round_to_odd, widen_bf16, widen_f16,
};
use crate::{DType, Element, bf16, f16};

/// What a conversion does with a value that its target cannot hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CastMode {
    /// A float may round to the nearest value of a narrower float. Any other change is an error.
    #[default]
    Checked,
    /// Integers wrap. Floats truncate and saturate to an integer, where NaN gives 0, and round to
    /// the nearest value or infinity of a float. Anything but zero is true.
    Lossy,
}

/// Every [`Element`] but text.
pub trait Number: Element + Convert {
    /// Converts under [`CastMode::Checked`].
    #[inline(always)]
    fn cast<D: Number>(self) -> Option<D> {
        let converted = self.to();
        survives(self, converted).then_some(converted)
    }

    /// Converts under [`CastMode::Lossy`].
    #[inline(always)]
    fn cast_lossy<D: Number>(self) -> D {
        self.to()
    }
}

impl<T: Element + Convert> Number for T {}

pub(crate) use sealed::Convert;

mod sealed {
    /// Lossy conversion by way of the four widest types, so that 169 pairs take 13 short
    /// implementations. The optimiser removes the detour.
    pub trait Convert: Copy {
        /// The unsigned integer of the same size.
        type Bits: super::Number + std::ops::BitOrAssign;

        fn of_i64(value: i64) -> Self;
        fn of_u64(value: u64) -> Self;
        fn of_f32(value: f32) -> Self;
        fn of_f64(value: f64) -> Self;
        fn to<D: Convert>(self) -> D;

        #[inline(always)]
        fn finite(self) -> bool {
            true
        }
    }
}

macro_rules! conversions {
    ($($method:ident($value:ident: $from:ty) => $body:expr;)*) => {$(
        #[inline(always)]
        fn $method($value: $from) -> Self {
            $body
        }
    )*};
}

macro_rules! primitives {
    ($($($type:ty: $bits:ty),* => $of_wide:ident, $finite:expr;)*) => {$($(
        impl Convert for $type {
            type Bits = $bits;

            conversions! {
                of_i64(value: i64) => value as Self;
                of_u64(value: u64) => value as Self;
                of_f32(value: f32) => value as Self;
                of_f64(value: f64) => value as Self;
            }

            #[inline(always)]
            fn to<D: Convert>(self) -> D {
                D::$of_wide(self as _)
            }

            #[inline(always)]
            fn finite(self) -> bool {
                $finite(self)
            }
        }
    )*)*};
}

primitives! {
    i8: u8, i16: u16, i32: u32, i64: u64 => of_i64, |_| true;
    u8: u8, u16: u16, u32: u32, u64: u64 => of_u64, |_| true;
    f32: u32 => of_f32, f32::is_finite;
    f64: u64 => of_f64, f64::is_finite;
}

impl Convert for bool {
    type Bits = u8;

    conversions! {
        of_i64(value: i64) => value != 0;
        of_u64(value: u64) => value != 0;
        of_f32(value: f32) => value != 0.0;
        of_f64(value: f64) => value != 0.0;
    }

    #[inline(always)]
    fn to<D: Convert>(self) -> D {
        D::of_u64(self.into())
    }
}

macro_rules! half_floats {
    ($($type:ty: $narrow:expr, $widen:expr;)*) => {$(
        impl Convert for $type {
            type Bits = u16;

            conversions! {
                of_i64(value: i64) => Self::of_f64(round_to_odd(value as u64, value.unsigned_abs()) as i64 as f64);
                of_u64(value: u64) => Self::of_f64(round_to_odd(value, value) as f64);
                of_f32(value: f32) => $narrow(value);
                of_f64(value: f64) => Self::of_f32(narrow_to_odd(value));
            }

            #[inline(always)]
            fn to<D: Convert>(self) -> D {
                D::of_f32($widen(self))
            }

            #[inline(always)]
            fn finite(self) -> bool {
                self.is_finite()
            }
        }
    )*};
}

half_floats! {
    f16: narrow_to_f16, widen_f16;
    bf16: narrow_to_bf16, widen_bf16;
}

/// Whether no value of `from` fails a checked conversion.
pub(crate) const fn always_survives(from: DType, to: DType) -> bool {
    if from.is_float() {
        from as u8 == to as u8 || (to.is_float() && to.size() > from.size())
    } else {
        (to.is_signed() || !from.is_signed()) && from.precision() <= to.precision()
    }
}

/// Whether `to`, the lossy conversion of `from`, is also its checked one.
#[inline(always)]
pub(crate) fn survives<S: Number, D: Number>(from: S, to: D) -> bool {
    // Saturation makes the largest integer look like the power of two just above it.
    let below_top_of = |dtype: DType, value: f64| value < (1u128 << dtype.precision()) as f64;
    if const { always_survives(S::DTYPE, D::DTYPE) } {
        true
    } else if const { S::DTYPE.is_float() && D::DTYPE.is_float() } {
        to.finite() | !from.finite()
    } else if const { S::DTYPE.is_float() } {
        (to.to::<f64>() == from.to::<f64>()) & below_top_of(D::DTYPE, from.to())
    } else if const { D::DTYPE.is_float() } {
        (to.to::<S>() == from) & to.finite() & below_top_of(S::DTYPE, to.to())
    } else {
        (to.to::<S>() == from) & ((from < S::of_u64(0)) == (to < D::of_u64(0)))
    }
}
