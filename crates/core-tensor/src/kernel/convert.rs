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

/// The kernels of one vector level, by both dtypes and the mode.
type Kernels = [[[Option<Convert>; 2]; DType::ALL.len()]; DType::ALL.len()];

/// `None` between text and numbers.
///
/// The level is chosen here and not in each call, which would cost a short row too much.
#[inline]
pub(super) fn kernel(from: DType, to: DType, mode: CastMode) -> Option<Convert> {
    let choose = |kernels: &Kernels| kernels[from as usize][to as usize][mode as usize];
    #[cfg(target_arch = "x86_64")]
    if super::level().as_avx2().is_some() {
        static WITH_AVX2: Kernels = kernels(true);
        return choose(&WITH_AVX2);
    }
    static BASELINE: Kernels = kernels(false);
    choose(&BASELINE)
}

const fn kernels(avx2: bool) -> Kernels {
    const COUNT: usize = DType::ALL.len();
    let (mut kernels, mut pair) = ([[[None; 2]; COUNT]; COUNT], 0);
    while pair < COUNT * COUNT {
        let (from, to) = (DType::ALL[pair / COUNT], DType::ALL[pair % COUNT]);
        kernels[from as usize][to as usize] = with_number!(from,
            S => with_number!(to, D => by_mode::<S, D>(avx2), str => [None; 2]),
            str => [if let DType::Str = to { Some(clone_text as Convert) } else { None }; 2],
        );
        pair += 1;
    }
    kernels
}

/// A kernel that stores past the cache as it goes, where two dtypes have one. It takes whole cache
/// lines of the output, needs a [`fence`](super::memory::fence), and is always checked.
pub(super) fn streamed(_from: DType, _to: DType) -> Option<Convert> {
    #[cfg(target_arch = "x86_64")]
    match (_from, _to, super::level().as_avx2()) {
        (DType::F64, DType::F32, Some(_)) => return Some(super::x86::narrow_words::<true, true>),
        (DType::I64, DType::I32, Some(_)) => return Some(super::x86::narrow_words::<false, true>),
        _ => {}
    }
    None
}

/// A kernel that copies bits, even those of text.
pub(super) const fn bitwise(dtype: DType) -> Convert {
    with_dtype!(dtype, T => copy::<{ size_of::<T>() }>)
}

const fn by_mode<S: Number, D: Number>(avx2: bool) -> [Option<Convert>; 2] {
    if S::DTYPE as u8 == D::DTYPE as u8 {
        return [Some(bitwise(S::DTYPE)); 2];
    }
    let mut kernels = [Some(at_level::<S, D, false>(avx2)); 2];
    if !always_survives(S::DTYPE, D::DTYPE) {
        kernels[CastMode::Checked as usize] = Some(at_level::<S, D, true>(avx2));
    }
    kernels
}

const fn at_level<S: Number, D: Number, const CHECKED: bool>(avx2: bool) -> Convert {
    match avx2 {
        #[cfg(target_arch = "x86_64")]
        true => convert_with_avx2::<S, D, CHECKED>,
        _ => convert::<S, D, CHECKED>,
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
    use super::x86::{GROUP, f16_to_f32, f32_to_half, narrow_words};
    // SAFETY: the promise of `Convert`, with the dtypes and the length checked.
    unsafe {
        if const { matches!((S::DTYPE, D::DTYPE), (DType::F16, DType::F32)) } && len >= GROUP {
            f16_to_f32(from.cast(), to.cast(), len);
            return true;
        }
        if const { matches!((S::DTYPE, D::DTYPE), (DType::F32, DType::F16 | DType::Bf16)) }
            && len >= GROUP
            && f32_to_half::<D>(from.cast(), to.cast(), len)
        {
            return true;
        }
        match (S::DTYPE, D::DTYPE, len) {
            (DType::F64, DType::F32, GROUP..) => {
                narrow_words::<true, false>(from, to, len) || !CHECKED
            }
            (DType::I64, DType::I32, GROUP..) => {
                narrow_words::<false, false>(from, to, len) || !CHECKED
            }
            _ => convert::<S, D, CHECKED>(from, to, len),
        }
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
