//! Casts of contiguous runs: one kernel, compiled for each pair of dtypes.

use std::mem::MaybeUninit;
use std::slice;

use super::memory::copy_bytes;
use super::quick::{quickly, sure};
use crate::number::{always_survives, survives};
use crate::{CastMode, DType, Number, with_dtype, with_number};

/// Converts `len` elements, writes all of them, and tells whether all survived.
///
/// Its types are erased so that the code that walks layouts is compiled once.
///
/// # Safety
/// The pointers are aligned and valid for `len` elements of the dtypes that the kernel was chosen
/// for, and do not overlap.
pub(super) type Convert = unsafe fn(from: *const u8, to: *mut u8, len: usize) -> bool;

/// `None` between text and numbers.
pub(super) fn kernel(from: DType, to: DType, mode: CastMode) -> Option<Convert> {
    with_number!(from,
        S => with_number!(to, D => Some(kernel_for::<S, D>(mode)), str => None),
        str => (to == DType::Str).then_some(clone_text),
    )
}

/// A kernel that copies bits, even those of text.
pub(super) fn bitwise(dtype: DType) -> Convert {
    with_dtype!(dtype, T => copy::<{ size_of::<T>() }>)
}

fn kernel_for<S: Number, D: Number>(mode: CastMode) -> Convert {
    // Constant conditions keep the kernels that a pair never needs from being compiled.
    if const { S::DTYPE as u8 == D::DTYPE as u8 } {
        bitwise(S::DTYPE)
    } else if const { !always_survives(S::DTYPE, D::DTYPE) } && mode == CastMode::Checked {
        at_best_level::<S, D, true>()
    } else {
        at_best_level::<S, D, false>()
    }
}

/// The level is chosen here and not in each call, which would cost a short row too much.
fn at_best_level<S: Number, D: Number, const CHECKED: bool>() -> Convert {
    #[cfg(target_arch = "x86_64")]
    if super::level().as_avx2().is_some() {
        return convert_with_avx2::<S, D, CHECKED>;
    }
    convert::<S, D, CHECKED>
}

/// # Safety
/// As for [`Convert`].
#[inline(always)]
pub(super) unsafe fn runs<'a, S, D>(
    from: *const u8,
    to: *mut u8,
    len: usize,
) -> (&'a [S], &'a mut [MaybeUninit<D>]) {
    // SAFETY: the caller's promise.
    unsafe { (slice::from_raw_parts(from.cast(), len), slice::from_raw_parts_mut(to.cast(), len)) }
}

unsafe fn copy<const SIZE: usize>(from: *const u8, to: *mut u8, len: usize) -> bool {
    // SAFETY: the promise of `Convert`.
    unsafe { copy_bytes(from, to, len * SIZE) };
    true
}

unsafe fn clone_text(from: *const u8, to: *mut u8, len: usize) -> bool {
    // SAFETY: the promise of `Convert`.
    let (from, to) = unsafe { runs::<String, String>(from, to, len) };
    to.write_clone_of_slice(from);
    true
}

#[inline(always)]
unsafe fn convert<S: Number, D: Number, const CHECKED: bool>(
    from: *const u8,
    to: *mut u8,
    len: usize,
) -> bool {
    // SAFETY: the promise of `Convert`.
    let (from, to) = unsafe { runs::<S, D>(from, to, len) };
    convert_quickly::<S, D, CHECKED>(from, to) || convert_exactly::<S, D, CHECKED>(from, to)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,f16c,lzcnt")]
unsafe fn convert_with_avx2<S: Number, D: Number, const CHECKED: bool>(
    from: *const u8,
    to: *mut u8,
    len: usize,
) -> bool {
    use super::x86::{HALVES, f16_to_f32, f32_to_half};
    // SAFETY: the promise of `Convert`, with the dtypes and the length checked.
    unsafe {
        if const { matches!((S::DTYPE, D::DTYPE), (DType::F16, DType::F32)) } && len >= HALVES {
            f16_to_f32(from.cast(), to.cast(), len);
            return true;
        }
        if const { matches!((S::DTYPE, D::DTYPE), (DType::F32, DType::F16 | DType::Bf16)) }
            && len >= HALVES
            && f32_to_half::<D>(from.cast(), to.cast(), len)
        {
            return true;
        }
        convert::<S, D, CHECKED>(from, to, len)
    }
}

/// Whether it is sure of every result.
#[inline(always)]
fn convert_quickly<S: Number, D: Number, const CHECKED: bool>(
    from: &[S],
    to: &mut [MaybeUninit<D>],
) -> bool {
    // Values that raise doubt seldom come alone, and then this pass would be wasted.
    if from.first().is_some_and(|&first| !sure::<S>(quickly::<S, D, CHECKED>(first).1)) {
        return false;
    }
    let mut doubts = S::Bits::default();
    for (slot, &value) in to.iter_mut().zip(from) {
        let (converted, doubt) = quickly::<S, D, CHECKED>(value);
        slot.write(converted);
        doubts |= doubt;
    }
    sure::<S>(doubts)
}

/// Compiled for one level only, because ordinary data does not get here.
#[inline(never)]
fn convert_exactly<S: Number, D: Number, const CHECKED: bool>(
    from: &[S],
    to: &mut [MaybeUninit<D>],
) -> bool {
    let mut survived = true;
    for (slot, &value) in to.iter_mut().zip(from) {
        let converted = *slot.write(value.to());
        survived &= !CHECKED || survives(value, converted);
    }
    survived
}
