//! Bounds of any kind of number, narrowed exactly to one element type.

use std::cmp::Ordering;
use std::ops::{Bound, RangeBounds};

use tensorfeed_core_tensor::{Number, Scalar, bf16, f16};

use crate::order::compare;

/// The values of `T` that lie within bounds, which need not be values of `T` themselves.
///
/// The bounds are worked out once and exactly, so testing a value takes two comparisons in its own
/// type. NaN is in no interval, and a bound that is NaN or text leaves the interval empty.
///
/// ```
/// use tensorfeed_core_tensor::Scalar;
/// use tensorfeed_validate::Interval;
///
/// let bytes = Interval::<u8>::new(&Scalar::from(-1)..&Scalar::from(1.5));
/// assert!(bytes.contains(0) && bytes.contains(1) && !bytes.contains(2));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Interval<T> {
    min: T,
    max: T,
}

impl<T: Ordered> Interval<T> {
    /// The values within `bounds`. A bool counts as 0 or 1.
    #[inline]
    pub fn new(bounds: impl RangeBounds<Scalar>) -> Self {
        let min = rank_within::<T>(bounds.start_bound(), Ordering::Greater);
        let max = rank_within::<T>(bounds.end_bound(), Ordering::Less);
        Self::of_ranks(min.unwrap_or(i128::MAX), max.unwrap_or(i128::MIN))
    }

    /// Whether `value` is one of them.
    #[inline(always)]
    pub fn contains(self, value: T) -> bool {
        T::at_most(self.min, value) & T::at_most(value, self.max)
    }

    /// The least and the greatest of them, unless there are none.
    #[inline]
    pub fn ends(self) -> Option<(T, T)> {
        (self.min <= self.max).then_some((self.min, self.max))
    }

    /// Leaves out the infinities.
    #[inline]
    pub(crate) fn finite(self) -> Self {
        let step = i128::from(T::DTYPE.is_float());
        let (least, greatest) = (T::LEAST.rank() + step, T::GREATEST.rank() - step);
        Self::of_ranks(self.min.rank().max(least), self.max.rank().min(greatest))
    }

    #[inline]
    fn of_ranks(min: i128, max: i128) -> Self {
        match (min.max(T::LEAST.rank()), max.min(T::GREATEST.rank())) {
            (min, max) if min <= max => Interval { min: T::of_rank(min), max: T::of_rank(max) },
            _ => Interval { min: T::GREATEST, max: T::LEAST },
        }
    }
}

/// The rank of the outermost value that is on the side `inward` of a bound.
#[inline]
fn rank_within<T: Ordered>(bound: Bound<&Scalar>, inward: Ordering) -> Option<i128> {
    let (Bound::Included(end) | Bound::Excluded(end)) = bound else {
        return Some(if inward.is_gt() { i128::MIN } else { i128::MAX });
    };
    let (nearest, side) = match *end {
        Scalar::Bool(end) if T::DTYPE.is_float() => (end.cast_lossy::<T>().rank(), Ordering::Equal),
        Scalar::Bool(end) => (end.into(), Ordering::Equal),
        Scalar::Int(end) if T::DTYPE.is_float() => {
            nearest_float::<T>(end as f64, &Scalar::Int(end))?
        }
        Scalar::Int(end) => (end, Ordering::Equal),
        Scalar::Float(float) if T::DTYPE.is_float() => nearest_float::<T>(float, end)?,
        Scalar::Float(float) => (float as i128, compare(&Scalar::Int(float as i128), end)?),
        Scalar::Text(_) => return None,
    };
    let inside = side == inward || (side.is_eq() && matches!(bound, Bound::Included(_)));
    Some(if inside { nearest } else { nearest.saturating_add(inward as i128) })
}

/// The rank of a float next to `exact`, and the side of it on which that lies.
#[inline]
fn nearest_float<T: Ordered>(about: f64, exact: &Scalar) -> Option<(i128, Ordering)> {
    let nearest: T = about.cast_lossy();
    Some((nearest.rank(), compare(&Scalar::Float(nearest.cast_lossy()), exact)?))
}

/// Every [`Number`]: the types that an [`Interval`] can hold. The trait is sealed.
pub trait Ordered: Number + sealed::Ranked {}

impl<T: Number + sealed::Ranked> Ordered for T {}

mod sealed {
    pub trait Ranked: Copy + PartialOrd {
        const LEAST: Self;
        const GREATEST: Self;

        /// Numbers the values in their order, without gaps. Both zeros have rank 0.
        fn rank(self) -> i128;
        fn of_rank(rank: i128) -> Self;

        /// For NaN it is false on at least one side of any interval.
        #[inline(always)]
        fn at_most(self, other: Self) -> bool {
            self <= other
        }
    }
}

macro_rules! integers {
    ($($type:ty: $least:expr, $greatest:expr;)*) => {$(
        impl sealed::Ranked for $type {
            const LEAST: Self = $least;
            const GREATEST: Self = $greatest;

            #[inline(always)]
            fn rank(self) -> i128 {
                self.into()
            }

            #[inline(always)]
            fn of_rank(rank: i128) -> Self {
                (rank as i64).cast_lossy()
            }
        }
    )*};
    ($($type:ty),*) => { integers!($($type: <$type>::MIN, <$type>::MAX;)*); };
}
integers!(bool: false, true;);
integers!(i8, i16, i32, i64, u8, u16, u32, u64);

macro_rules! floats {
    ($($type:ty: $signed:ty),*) => {$(
        impl sealed::Ranked for $type {
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            #[inline(always)]
            fn rank(self) -> i128 {
                let bits = self.to_bits() as $signed;
                if bits < 0 { -(bits & <$signed>::MAX) } else { bits }.into()
            }

            #[inline(always)]
            fn of_rank(rank: i128) -> Self {
                let magnitude = Self::from_bits(rank.unsigned_abs() as _);
                if rank < 0 { -magnitude } else { magnitude }
            }

            #[inline(always)]
            fn at_most(self, other: Self) -> bool {
                // No vector instruction compares half floats, but their ranks are plain integers.
                if size_of::<Self>() == 2 { self.rank() as i16 <= other.rank() as i16 } else { self <= other }
            }
        }
    )*};
}
floats!(f16: i16, bf16: i16, f32: i32, f64: i64);
