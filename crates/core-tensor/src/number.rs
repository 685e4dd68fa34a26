//! What it means to convert one number to another. Every kernel and pad value goes through here.

use serde::{Deserialize, Serialize};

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
    ($($($type:ty)* => $of_wide:ident, $finite:expr;)*) => {$($(
        impl Convert for $type {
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
    i8 i16 i32 i64 => of_i64, |_| true;
    u8 u16 u32 u64 => of_u64, |_| true;
    f32 => of_f32, f32::is_finite;
    f64 => of_f64, f64::is_finite;
}

impl Convert for bool {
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
            conversions! {
                of_i64(value: i64) => Self::of_f32(round_to_odd(value.unsigned_abs()).copysign(value.signum() as f32));
                of_u64(value: u64) => Self::of_f32(round_to_odd(value));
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
    f16: f16::from_f32, f16::to_f32;
    bf16: narrow_to_bf16, |value: bf16| f32::from_bits(u32::from(value.to_bits()) << 16);
}

/// `bf16::from_f32` without its branches, which keep a loop from becoming vector code.
#[inline(always)]
fn narrow_to_bf16(value: f32) -> bf16 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7fff + ((bits >> 16) & 1));
    let bits = if value.is_nan() { bits | 0x0040_0000 } else { rounded };
    bf16::from_bits((bits >> 16) as u16)
}

/// Narrows toward zero, and sets the last bit if anything was lost. Rounding that to a half float
/// gives what one rounding of `value` would, where `half`'s own `from_f64` is wrong next to a tie.
#[inline(always)]
fn narrow_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let overshot = f64::from(nearest).abs() > value.abs();
    let inexact = f64::from(nearest) != value;
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | u32::from(inexact))
}

/// The same for an integer.
#[inline(always)]
fn round_to_odd(value: u64) -> f32 {
    const LOW_BITS: u64 = (1 << (u64::BITS - f64::MANTISSA_DIGITS)) - 1;
    if value < 1 << f32::MANTISSA_DIGITS {
        value as i32 as f32
    } else if value < 1 << f64::MANTISSA_DIGITS {
        narrow_to_odd(value as i64 as f64)
    } else {
        narrow_to_odd(((value | ((value & LOW_BITS) + LOW_BITS)) & !LOW_BITS) as f64)
    }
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

/// A cheaper test that passes nearly all real data, and nothing that [`survives`] refuses.
#[inline(always)]
pub(crate) fn surely_survives<S: Number, D: Number>(from: S, to: D) -> bool {
    if const { always_survives(S::DTYPE, D::DTYPE) || !D::DTYPE.is_float() } {
        survives(from, to)
    } else if const { S::DTYPE.is_float() } {
        to.finite()
    } else {
        let limit = 1 << D::DTYPE.precision();
        (from <= S::of_i64(limit)) & (!S::DTYPE.is_signed() | (from >= S::of_i64(-limit)))
    }
}
