//! Ids in the 32 bits that the fast arrays hold. The rare id outside them spills.

use tensorfeed_core_tensor::DType;

use crate::Id;

/// An id plus [`BIAS`], or [`NO_CODE`].
pub(crate) type Code = u32;

/// Stands for a key that is spilled or missing.
pub(crate) const NO_CODE: Code = 0;

/// Makes room for the negative ids that are in use, such as -1 and -100.
const BIAS: i64 = 256;

#[inline(always)]
pub(super) fn encode(id: i64) -> Option<Code> {
    Code::try_from(id.wrapping_add(BIAS)).ok().filter(|&code| code != NO_CODE)
}

#[inline(always)]
pub(crate) fn decode(code: Code) -> i64 {
    i64::from(code) - BIAS
}

/// Whether a code stands for an id that fits `T`.
#[inline(always)]
pub(crate) fn fits<T: Id>(code: Code) -> bool {
    let (lowest, span) = const { fitting(T::DTYPE) };
    code.wrapping_sub(lowest) <= span
}

#[inline(always)]
pub(crate) fn all_fit<T: Id>(codes: &[Code]) -> bool {
    let (lowest, span) = const { fitting(T::DTYPE) };
    codes.iter().fold(0, |furthest, code| code.wrapping_sub(lowest).max(furthest)) <= span
}

/// The lowest code that fits an integer dtype, and how far the highest lies above it.
const fn fitting(dtype: DType) -> (Code, Code) {
    let above = 1_i128 << (8 * dtype.size() - dtype.is_signed() as usize);
    let lowest = BIAS as i128 - if dtype.is_signed() { above } else { 0 };
    let highest = BIAS as i128 + above - 1;
    let lowest = if lowest < 1 { 1 } else { lowest as Code };
    let highest = if highest > Code::MAX as i128 { Code::MAX } else { highest as Code };
    (lowest, highest - lowest)
}
