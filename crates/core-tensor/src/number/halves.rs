//! Conversions of `f16` and `bf16` without branches, which would keep a loop from becoming vector
//! code. Each narrows to the nearest value, ties to even.

use crate::{bf16, f16};

/// What moves an exponent between the biases of `f32` and `f16`.
const REBIAS: u32 = (127 - 15) << 23;
const SMALLEST_NORMAL_F16: f32 = 1.0 / 16384.0;
/// The digits that `f32` has and `f16` lacks.
const EXTRA_DIGITS: u32 = f32::MANTISSA_DIGITS - f16::MANTISSA_DIGITS;

/// Drops the low `count` bits, rounding to nearest and ties to even.
#[inline(always)]
fn round_off(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + ((bits >> count) & 1)) >> count
}

#[inline(always)]
pub(crate) fn narrow_to_bf16(value: f32) -> bf16 {
    const QUIET: u32 = 0x40;
    let bits = value.to_bits();
    bf16::from_bits(if value.is_nan() { (bits >> 16) | QUIET } else { round_off(bits, 16) } as u16)
}

#[inline(always)]
pub(crate) fn widen_bf16(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

#[inline(always)]
pub(crate) fn narrow_to_f16(value: f32) -> f16 {
    let (size, sign) = (value.abs(), (value.to_bits() >> 16) & 0x8000);
    let normal = round_off(size.to_bits().wrapping_sub(REBIAS), EXTRA_DIGITS).min(0x7c00);
    // Just above 0.5, an `f32` has the spacing of a subnormal `f16`, so the addition rounds.
    let subnormal = (size + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let nan = 0x7e00 | ((size.to_bits() >> EXTRA_DIGITS) & 0x3ff);
    let number = if size < SMALLEST_NORMAL_F16 { subnormal } else { normal };
    f16::from_bits((sign | if value.is_nan() { nan } else { number }) as u16)
}

#[inline(always)]
pub(crate) fn widen_f16(value: f16) -> f32 {
    let (size, sign) = (u32::from(value.to_bits()) & 0x7fff, u32::from(value.to_bits()) & 0x8000);
    // Infinity and NaN take the highest exponent again.
    let normal = (size << EXTRA_DIGITS) + if size >= 0x7c00 { 2 * REBIAS } else { REBIAS };
    let subnormal = size as i32 as f32 * (SMALLEST_NORMAL_F16 / 1024.0);
    f32::from_bits((sign << 16) | if size < 0x400 { subnormal.to_bits() } else { normal })
}

/// Narrows toward zero, and sets the last bit if anything was lost. Rounding that to a half float
/// gives what one rounding of `value` would, where `half`'s own `from_f64` is wrong next to a tie.
#[inline(always)]
pub(crate) fn narrow_to_odd(value: f64) -> f32 {
    // 16 digits are enough for `f16`, and few enough for the subnormal `f32` that a tie of `bf16` is.
    const LOST: u64 = (1 << (f64::MANTISSA_DIGITS - 16)) - 1;
    f64::from_bits(stick(value.to_bits(), LOST)) as f32
}

/// Does the same to an integer of this size, so that an `f64` holds it.
#[inline(always)]
pub(crate) fn round_to_odd(bits: u64, size: u64) -> u64 {
    const LOST: u64 = u64::MAX >> f64::MANTISSA_DIGITS;
    if size >> f64::MANTISSA_DIGITS == 0 { bits } else { stick(bits, LOST) }
}

/// Clears the low bits `lost`, and sets the one above them if any of them was set.
#[inline(always)]
fn stick(bits: u64, lost: u64) -> u64 {
    (bits | ((bits & lost) + lost)) & !lost
}
