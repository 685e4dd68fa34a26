//! The types in which each dtype is added up.

use std::num::Wrapping;
use std::ops::{Add, AddAssign, BitOr};

use tensorfeed_core_tensor::kernel::{Work, vectorized};
use tensorfeed_core_tensor::{Number, bf16, f16};

/// A quick way to add values, and a careful one for the sums that it is unsure of.
pub(super) trait Summand: Number {
    /// Holds the sum of a thousand terms, and is as narrow as that allows.
    type Partial: Copy + Default + Add<Output = Self::Partial>;
    /// Holds the sum of all terms, unless they [`may_wrap`] or overflow.
    type Total: Copy + Default + AddAssign + Send + Sync;
    /// Overflows on no input.
    type Careful: Copy + Default + AddAssign;

    fn term(self) -> Self::Partial;
    fn widen(partial: Self::Partial) -> Self::Total;
    /// The total in this type, and whether it surely fits.
    fn narrow(total: Self::Total) -> (Self, bool);

    fn careful_term(self) -> Self::Careful;
    /// `None` if it does not fit.
    fn careful_sum(total: Self::Careful) -> Option<Self>;
}

macro_rules! integers {
    ($($($type:ty)* => $partial:ty;)*) => {$($(
        impl Summand for $type {
            type Partial = Wrapping<$partial>;
            type Total = Wrapping<i64>;
            type Careful = i128;

            #[inline(always)]
            fn term(self) -> Self::Partial {
                Wrapping(self.cast_lossy())
            }

            #[inline(always)]
            fn widen(Wrapping(partial): Self::Partial) -> Self::Total {
                Wrapping(partial.cast_lossy())
            }

            #[inline(always)]
            fn narrow(Wrapping(total): Self::Total) -> (Self, bool) {
                (total.cast_lossy(), total.cast::<Self>().is_some())
            }

            fn careful_term(self) -> i128 {
                self.into()
            }

            fn careful_sum(total: i128) -> Option<Self> {
                Some((total as i64).cast_lossy()).filter(|&sum: &Self| i128::from(sum) == total)
            }
        }
    )*)*};
}

integers! {
    bool i8 i16 u8 u16 => i32;
    i32 i64 u32 u64 => i64;
}

/// Scaling by a power of two rounds only the tiniest values, and leaves room for any number of terms.
const HEADROOM: f64 = (1u128 << 64) as f64;

macro_rules! floats {
    ($($($type:ty)* => $partial:ty;)*) => {$($(
        impl Summand for $type {
            type Partial = $partial;
            type Total = f64;
            type Careful = f64;

            #[inline(always)]
            fn term(self) -> $partial {
                self.cast_lossy()
            }

            #[inline(always)]
            fn widen(partial: $partial) -> f64 {
                partial.cast_lossy()
            }

            #[inline(always)]
            fn narrow(total: f64) -> (Self, bool) {
                let sum: Self = total.cast_lossy();
                (sum, sum.is_finite())
            }

            fn careful_term(self) -> f64 {
                self.cast_lossy::<f64>() / HEADROOM
            }

            fn careful_sum(total: f64) -> Option<Self> {
                let (sum, finite) = Self::narrow(total * HEADROOM);
                (finite || !total.is_finite()).then_some(sum)
            }
        }
    )*)*};
}

floats! {
    f16 bf16 f32 => f32;
    f64 => f64;
}

/// Whether a total of these values might wrap around. For 64-bit integers it reads them all, which
/// with vectors is still faster than adding in 128 bits.
#[inline]
pub(super) fn may_wrap<T: Number>(values: &[T]) -> bool {
    let magnitudes = |values: &[T]| {
        let magnitude = |&value: &T| match value.cast_lossy::<i64>() {
            bits if T::DTYPE.is_signed() => (bits ^ (bits >> 63)) as u64,
            bits => bits as u64,
        };
        vectorized(
            #[inline(always)]
            || values.iter().map(magnitude).fold(0, BitOr::bitor),
        )
    };
    let work = Work::bytes(size_of_val(values));
    let bound: u64 = match size_of::<T>() {
        _ if T::DTYPE.is_float() => return false,
        ..8 => u64::MAX >> (64 - 8 * size_of::<T>()),
        _ if !work.is_large() => magnitudes(values),
        _ => work
            .map(values.len(), |part| magnitudes(&values[part]))
            .into_iter()
            .fold(0, BitOr::bitor),
    };
    bound.saturating_add(1).saturating_mul(values.len() as u64) > i64::MAX as u64
}
