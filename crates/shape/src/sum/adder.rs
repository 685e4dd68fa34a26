//! The types in which each dtype is added up.

use std::num::Wrapping;
use std::ops::{Add, AddAssign};

use tensorfeed_core_tensor::{Number, bf16, f16};

/// One way to add values of `T`.
pub(super) trait Adder<T> {
    /// Holds the sum of a thousand terms, and is as narrow as that allows.
    type Partial: Copy + Default + Add<Output = Self::Partial>;
    /// Holds the sum of all terms.
    type Total: Copy + Default + AddAssign + Send + Sync;

    /// A total of more terms may have wrapped around.
    const MAX_TERMS: usize = usize::MAX;

    fn term(value: T) -> Self::Partial;
    fn widen(partial: Self::Partial) -> Self::Total;
    /// The total as a `T`, and whether that is known to be the sum.
    fn narrow(total: Self::Total) -> (T, bool);
}

/// Fast, and unsure of any sum near the ends of the dtype's range.
pub(super) struct Quick;

/// Overflows on no input, so a sum that it does not vouch for does not fit.
pub(super) struct Careful;

macro_rules! adders {
    ($way:ty: $([$($type:ty),*] => $body:tt)*) => {
        $($(const _: () = {
            type T = $type;
            impl Adder<T> for $way $body
        };)*)*
    };
}

macro_rules! steps {
    ($partial:ty, $total:ty, $term:expr, $widen:expr, $narrow:expr) => {
        type Partial = $partial;
        type Total = $total;

        #[inline(always)]
        fn term(value: T) -> $partial {
            $term(value)
        }

        #[inline(always)]
        fn widen(partial: $partial) -> $total {
            $widen(partial)
        }

        #[inline(always)]
        fn narrow(total: $total) -> (T, bool) {
            $narrow(total)
        }
    };
}

adders! { Quick:
    [bool, i8, i16, u8, u16] => {
        steps!(i32, i64, i32::from, i64::from, from_i64);
    }
    [i32, u32] => {
        const MAX_TERMS: usize = 1 << 31;
        steps!(i64, Wrapping<i64>, i64::from, Wrapping, |Wrapping(total)| from_i64(total));
    }
    [i64, u64] => {
        steps!(i128, i128, i128::from, i128::from, from_i128);
    }
    [f16, bf16, f32] => {
        steps!(f32, f64, T::cast_lossy, f64::from, from_f64);
    }
    [f64] => {
        steps!(f64, f64, f64::from, f64::from, from_f64);
    }
}

/// Scaling by a power of two rounds nothing, and leaves room for any number of terms.
const HEADROOM: f64 = (1u128 << 64) as f64;

adders! { Careful:
    [bool, i8, i16, i32, i64, u8, u16, u32, u64] => {
        steps!(i128, i128, i128::from, i128::from, from_i128);
    }
    [f16, bf16, f32, f64] => {
        steps!(f64, f64, |value: T| value.cast_lossy::<f64>() / HEADROOM, f64::from, |total: f64| {
            let (sum, finite) = from_f64(total * HEADROOM);
            (sum, finite || !total.is_finite())
        });
    }
}

#[inline(always)]
fn from_i64<T: Number>(total: i64) -> (T, bool) {
    (total.cast_lossy(), total.cast::<T>().is_some())
}

#[inline(always)]
fn from_i128<T: Number + Into<i128>>(total: i128) -> (T, bool) {
    let sum: T = (total as i64).cast_lossy();
    (sum, Into::<i128>::into(sum) == total)
}

#[inline(always)]
fn from_f64<T: Number>(total: f64) -> (T, bool) {
    let sum: T = total.cast_lossy();
    (sum, if size_of::<T>() < 8 { sum.cast_lossy::<f32>().is_finite() } else { total.is_finite() })
}
