//! Casts of contiguous runs: one kernel, compiled for each pair of dtypes.

use std::mem::MaybeUninit;
use std::slice;

use super::vectorized;
use crate::number::{always_survives, surely_survives, survives};
use crate::{CastMode, DType, Number, with_number};

/// Converts `len` elements, writes all of them, and tells whether all survived.
///
/// Its types are erased so that the code that walks layouts is compiled once for each output
/// dtype, and not for each pair.
///
/// # Safety
/// The pointers are aligned and valid for `len` elements of the dtypes that the kernel was chosen
/// for, and do not overlap.
pub(super) type Convert = unsafe fn(from: *const u8, to: *mut u8, len: usize) -> bool;

/// `None` between text and numbers.
pub(super) fn kernel(from: DType, to: DType, mode: CastMode) -> Option<Convert> {
    with_number!(from,
        S => with_number!(to, D => Some(kernel_for::<S, D>(mode)), str => None),
        str => (to == DType::Str).then_some(clone::<String>),
    )
}

fn kernel_for<S: Number, D: Number>(mode: CastMode) -> Convert {
    // Constant conditions keep the kernels that a pair never needs from being compiled.
    if const { S::DTYPE as u8 == D::DTYPE as u8 } {
        clone::<S>
    } else if const { !always_survives(S::DTYPE, D::DTYPE) } && mode == CastMode::Checked {
        convert::<S, D, true>
    } else {
        convert::<S, D, false>
    }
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

unsafe fn clone<T: Clone>(from: *const u8, to: *mut u8, len: usize) -> bool {
    // SAFETY: the promise of `Convert`.
    let (from, to) = unsafe { runs::<T, T>(from, to, len) };
    to.write_clone_of_slice(from);
    true
}

unsafe fn convert<S: Number, D: Number, const CHECKED: bool>(
    from: *const u8,
    to: *mut u8,
    len: usize,
) -> bool {
    // SAFETY: the promise of `Convert`.
    let (from, to) = unsafe { runs::<S, D>(from, to, len) };
    let (done, sure_so_far) = convert_in_hardware(from, to);
    let (rest, slots) = (&from[done..], &mut to[done..]);
    let sure = vectorized(
        #[inline(always)]
        move || convert_run::<S, D, CHECKED>(rest, slots),
    );
    // SAFETY: the two calls above wrote every slot.
    !CHECKED || (sure_so_far && sure) || all_survive(from, unsafe { to.assume_init_ref() })
}

#[inline(always)]
fn convert_run<S: Number, D: Number, const CHECKED: bool>(
    from: &[S],
    to: &mut [MaybeUninit<D>],
) -> bool {
    let mut sure = true;
    for (slot, &value) in to.iter_mut().zip(from) {
        let converted = *slot.write(value.to());
        sure &= !CHECKED || surely_survives(value, converted);
    }
    sure
}

#[inline(never)]
fn all_survive<S: Number, D: Number>(from: &[S], to: &[D]) -> bool {
    from.iter().zip(to).fold(true, |all, (&from, &to)| all & survives(from, to))
}

/// The compiler never picks the instructions for `f16`. Gives the number of elements converted,
/// and whether they surely survived.
#[inline(always)]
fn convert_in_hardware<S: Number, D: Number>(
    from: &[S],
    to: &mut [MaybeUninit<D>],
) -> (usize, bool) {
    #[cfg(target_arch = "x86_64")]
    if const { matches!((S::DTYPE, D::DTYPE), (DType::F32, DType::F16) | (DType::F16, DType::F32)) }
        && super::level().as_avx2().is_some()
    {
        let len = from.len().min(to.len()) / 16 * 16;
        let (from, to) = (from.as_ptr(), to.as_mut_ptr());
        // SAFETY: the level includes F16C, the dtypes were just checked, and both runs have `len`.
        unsafe {
            if D::DTYPE == DType::F16 {
                return (len, super::x86::f32_to_f16(from.cast(), to.cast(), len));
            }
            super::x86::f16_to_f32(from.cast(), to.cast(), len);
        }
        return (len, true);
    }
    let _ = (from, to);
    (0, true)
}
