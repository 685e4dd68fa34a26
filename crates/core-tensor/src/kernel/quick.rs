//! Conversions that become vector code, and are right for ordinary values.
//!
//! Between integers and floats they go through `i32`, the one integer that every vector unit
//! converts. With each result comes a *doubt*: bits that are zero only if the result is what
//! [`Number::cast_lossy`] gives and, where that is asked, survives. Doubts are as wide as the
//! input, so that a loop gathers them with one `or`.

use crate::number::always_survives;
use crate::{DType, Number, bf16, f16};

#[inline(always)]
pub(super) fn sure<S: Number>(doubt: S::Bits) -> bool {
    doubt == S::Bits::default()
}

#[inline(always)]
pub(super) fn quickly<S: Number, D: Number, const CHECKED: bool>(value: S) -> (D, S::Bits) {
    let (converted, doubt) = if const { !S::DTYPE.is_float() } {
        from_integer::<S, D, CHECKED>(value)
    } else if const { D::DTYPE.is_integer() && S::DTYPE.size() == 8 } {
        f64_to_integer::<D, CHECKED>(value.to())
    } else if const { D::DTYPE.is_integer() } {
        f32_to_integer::<D, CHECKED>(value.to())
    } else if const { S::DTYPE.size() == 2 && matches!(D::DTYPE, DType::Bool) } {
        half_to_bool::<S, D, CHECKED>(value)
    } else if const { S::DTYPE.size() == 8 } {
        f64_to_float_or_bool::<D, CHECKED>(value.to())
    } else {
        f32_to_float_or_bool::<D, CHECKED>(value.to())
    };
    (converted, doubt.cast_lossy())
}

#[inline(always)]
fn from_integer<S: Number, D: Number, const CHECKED: bool>(value: S) -> (D, u64) {
    // The bits that are set if the value is not within ±2^digits, or 0..2^digits without a sign.
    let outside = |digits: u32| {
        let (digits, signed) =
            (digits.min(S::DTYPE.precision()), S::DTYPE.is_signed() && D::DTYPE.is_signed());
        let lifted = value.to::<u64>().wrapping_add(u64::from(signed) << digits.min(63));
        lifted & u64::MAX.unbounded_shl(digits + u32::from(signed))
    };
    if const { always_survives(S::DTYPE, D::DTYPE) && (D::DTYPE.size() != 2 || !D::DTYPE.is_float()) }
    {
        (value.to(), 0)
    } else if const { !D::DTYPE.is_float() } {
        (value.to(), if CHECKED { outside(D::DTYPE.precision()) } else { 0 })
    } else if const { D::DTYPE.size() == 2 && (CHECKED || S::DTYPE.size() != 4) } {
        let digits = if CHECKED { D::DTYPE.precision() } else { f32::MANTISSA_DIGITS };
        (D::of_f32(value.to::<i32>() as f32), outside(digits))
    } else if const { CHECKED } {
        (value.to::<i32>().cast_lossy(), outside(D::DTYPE.precision().min(31)))
    } else {
        (value.to(), 0)
    }
}

/// Zero and one are told by their bits, which spares widening.
#[inline(always)]
fn half_to_bool<S: Number, D: Number, const CHECKED: bool>(value: S) -> (D, u64) {
    // SAFETY: it is only called for `f16` and `bf16`, which are 16 bits.
    let bits = |value: S| unsafe { std::mem::transmute_copy::<S, u16>(&value) };
    let is_true = bits(value) << 1 != 0;
    (is_true.cast_lossy(), u64::from(CHECKED & is_true & (bits(value) != bits(1u8.cast_lossy()))))
}

macro_rules! from_float {
    ($float:ty, $to_integer:ident, $to_float_or_bool:ident) => {
        #[inline(always)]
        fn $to_integer<D: Number, const CHECKED: bool>(value: $float) -> (D, u64) {
            // The range that `D` shares with `i32`, ending at a value that this float holds.
            let digits = D::DTYPE.precision().min(31);
            let top = (1u64 << digits) as $float;
            let (low, high) = (if D::DTYPE.is_signed() { -top } else { 0.0 }, top.next_down());
            // NaN fails the first comparison, and so becomes `low`.
            let clamped = if value > low { value } else { low };
            let clamped = if clamped < high { clamped } else { high };
            // SAFETY: it lies within `low..=high`, which is finite and truncates into `i32`.
            let whole: i32 = unsafe { clamped.to_int_unchecked() };
            if CHECKED {
                return (whole.cast_lossy(), u64::from(whole as $float != value));
            }
            let saturates_alike = D::DTYPE.precision() < <$float>::MANTISSA_DIGITS.min(32);
            let whole = if value.is_nan() { 0 } else { whole };
            (whole.cast_lossy(), u64::from(!saturates_alike & (value.abs() >= top)))
        }

        #[inline(always)]
        fn $to_float_or_bool<D: Number, const CHECKED: bool>(value: $float) -> (D, u64) {
            // The sign of each difference tells one comparison.
            let size = value.abs().to_bits();
            let finite = size.wrapping_sub(<$float>::INFINITY.to_bits());
            let overflows = |largest: f32| {
                let above = (largest as $float).to_bits().wrapping_sub(size);
                u64::from((above & finite) >> (8 * size_of::<$float>() - 1))
            };
            let doubt = match D::DTYPE {
                DType::Bool => u64::from((value != 0.0) & (value != 1.0)),
                DType::F16 => overflows(f16::MAX.to_f32_const()),
                DType::Bf16 => overflows(bf16::MAX.to_f32_const()),
                _ => overflows(f32::MAX),
            };
            (value.cast_lossy(), if CHECKED { doubt } else { 0 })
        }
    };
}
from_float!(f32, f32_to_integer, f32_to_float_or_bool);
from_float!(f64, f64_to_integer, f64_to_float_or_bool);
