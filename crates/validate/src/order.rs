//! The exact order of numbers of either kind.

use std::cmp::Ordering;

use tensorfeed_core_tensor::Scalar;

/// `None` if either is NaN, a bool or text.
pub(crate) fn compare(a: &Scalar, b: &Scalar) -> Option<Ordering> {
    match (a, b) {
        (Scalar::Int(a), Scalar::Int(b)) => Some(a.cmp(b)),
        (Scalar::Float(a), Scalar::Float(b)) => a.partial_cmp(b),
        (Scalar::Int(a), Scalar::Float(b)) => {
            let fraction = if b.is_infinite() { *b } else { b.fract() };
            Some(a.cmp(&(*b as i128)).then(0f64.partial_cmp(&fraction)?))
        }
        (Scalar::Float(_), Scalar::Int(_)) => compare(b, a).map(Ordering::reverse),
        _ => None,
    }
}
