//! The exact order of numbers of either kind.

use std::cmp::Ordering;

use tensorfeed_core_tensor::Scalar;

/// False if either is NaN, a bool or text.
pub(crate) fn at_most(a: &Scalar, b: &Scalar) -> bool {
    compare(a, b).is_some_and(Ordering::is_le)
}

/// `None` if either is NaN, a bool or text.
#[inline]
pub(crate) fn compare(a: &Scalar, b: &Scalar) -> Option<Ordering> {
    match (a, b) {
        (Scalar::Int(a), Scalar::Int(b)) => Some(a.cmp(b)),
        (Scalar::Float(a), Scalar::Float(b)) => a.partial_cmp(b),
        (Scalar::Int(a), Scalar::Float(b)) => compare_mixed(*a, *b),
        (Scalar::Float(a), Scalar::Int(b)) => compare_mixed(*b, *a).map(Ordering::reverse),
        _ => None,
    }
}

#[inline]
fn compare_mixed(integer: i128, float: f64) -> Option<Ordering> {
    if let Ok(small) = i32::try_from(integer) {
        return f64::from(small).partial_cmp(&float);
    }
    // Rounding keeps the order, and a float that an integer rounds to is whole.
    Some((integer as f64).partial_cmp(&float)?.then_with(|| integer.cmp(&(float as i128))))
}
