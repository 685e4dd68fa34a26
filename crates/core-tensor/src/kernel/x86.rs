//! The few instructions that neither the compiler nor `fearless_simd` reaches. Each function
//! has a portable twin, and needs a processor with AVX2.

use std::arch::x86_64::*;
use std::hint::black_box;
use std::ptr::copy_nonoverlapping;

use super::memory::LINE;
use crate::{DType, Number};

/// The fewest values that the conversions of `f16` take.
pub(super) const HALVES: usize = 16;

/// # Safety
/// As for `Streaming::write`.
#[target_feature(enable = "avx2")]
pub(super) unsafe fn stream<const REPEAT: bool>(from: *const u8, to: *mut u8, bytes: usize) {
    let head = to.addr().next_multiple_of(LINE) - to.addr();
    let tail = head + (bytes - head) / LINE * LINE;
    // SAFETY: every offset is below `bytes`, and `to + head` is aligned to a cache line.
    unsafe {
        let source = |offset| if REPEAT { from } else { from.add(offset) };
        copy_nonoverlapping(from, to, head);
        for offset in (head..tail).step_by(LINE) {
            let (from, to) = (source(offset).cast::<__m256i>(), to.add(offset).cast::<__m256i>());
            if !REPEAT {
                _mm_prefetch::<_MM_HINT_T0>(from.wrapping_byte_add(2 << 10).cast());
            }
            _mm256_stream_si256(to, _mm256_loadu_si256(from));
            _mm256_stream_si256(to.add(1), _mm256_loadu_si256(from.add(1)));
        }
        copy_nonoverlapping(source(tail), to.add(tail), bytes - tail);
    }
}

/// Narrows `len` values, at least [`HALVES`], to `f16` or `bf16`. Tells whether all were
/// well within its range. If not, a NaN may have become a number.
///
/// # Safety
/// Both pointers are valid for `len` values.
#[target_feature(enable = "avx2,f16c")]
pub(super) unsafe fn f32_to_half<D: Number>(from: *const f32, to: *mut D, len: usize) -> bool {
    let is_f16 = D::DTYPE == DType::F16;
    // Given the constant, the compiler would turn each shuffle into three.
    let low_then_high = _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
    let low_then_high = _mm256_broadcastsi128_si256(black_box(low_then_high));
    let mut largest = _mm256_setzero_si256();
    for_groups(len, |start| {
        // SAFETY: `start + 16 <= len`.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(from.add(start).wrapping_byte_add(1 << 10).cast());
            let (first, second) =
                (_mm256_loadu_ps(from.add(start)), _mm256_loadu_ps(from.add(start + 8)));
            let (halves, sizes) = if is_f16 {
                round_to_f16(first, second)
            } else {
                round_to_bf16(first, second, low_then_high)
            };
            _mm256_storeu_si256(to.add(start).cast(), halves);
            // Doubling drops the sign.
            largest = _mm256_max_epu16(largest, _mm256_add_epi16(sizes, sizes));
        }
    });
    let limit: u16 = if is_f16 { 0x7bff } else { 0x7f7e };
    let excess = _mm256_subs_epu16(largest, _mm256_set1_epi16((limit << 1) as i16));
    _mm256_testz_si256(excess, excess) == 1
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
fn round_to_f16(first: __m256, second: __m256) -> (__m256i, __m256i) {
    let round = |values| _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(values);
    let halves = _mm256_set_m128i(round(second), round(first));
    (halves, halves)
}

/// Gives the values rounded, and in another order truncated. Working on the high and the low
/// halves apart takes half the instructions that the compiler's code does.
#[inline]
#[target_feature(enable = "avx2")]
fn round_to_bf16(first: __m256, second: __m256, low_then_high: __m256i) -> (__m256i, __m256i) {
    let split = |values| _mm256_shuffle_epi8(_mm256_castps_si256(values), low_then_high);
    let (first, second) = (split(first), split(second));
    let (low, high) = (_mm256_unpacklo_epi64(first, second), _mm256_unpackhi_epi64(first, second));
    // An even value breaks a tie downward.
    let low = _mm256_subs_epu16(low, _mm256_andnot_si256(high, _mm256_set1_epi16(1)));
    let above_half = _mm256_cmpgt_epi16(_mm256_setzero_si256(), low);
    (_mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_sub_epi16(high, above_half)), high)
}

/// Widens `len` values, at least [`HALVES`].
///
/// # Safety
/// Both pointers are valid for `len` values.
#[target_feature(enable = "avx2,f16c")]
pub(super) unsafe fn f16_to_f32(from: *const u16, to: *mut f32, len: usize) {
    for_groups(len, |start| {
        for at in [start, start + 8] {
            // SAFETY: `at + 8 <= len`.
            unsafe {
                _mm256_storeu_ps(to.add(at), _mm256_cvtph_ps(_mm_loadu_si128(from.add(at).cast())))
            };
        }
    });
}

/// Visits the start of each group of [`HALVES`]. The last may overlap the one before it.
#[inline(always)]
fn for_groups(len: usize, mut visit: impl FnMut(usize)) {
    for group in 0..len / HALVES {
        visit(group * HALVES);
    }
    if !len.is_multiple_of(HALVES) {
        visit(len - HALVES);
    }
}

/// Transposes `rows` × `columns` elements of 4 or 8 bytes, both multiples of 8. Columns are
/// contiguous in `from`, `stride` apart, and rows are contiguous in `to`, `pitch` apart. It
/// prefetches as many from `next`.
///
/// # Safety
/// Both pointers are valid for those elements.
#[target_feature(enable = "avx2")]
pub(super) unsafe fn transpose<T>(
    (from, stride): (*const T, isize),
    (to, pitch): (*mut T, usize),
    (rows, columns): (usize, usize),
    next: *const T,
) {
    // Loads that fill half a vector each save a round of shuffles.
    let half = 16 / size_of::<T>();
    for column in (0..columns).step_by(2 * half) {
        for row in (0..rows).step_by(half) {
            let at =
                |i: usize| from.wrapping_offset((column + i) as isize * stride).wrapping_add(row);
            // The processor does not foresee so many streams. Four rounds span one cache line.
            for i in 0..half / 2 {
                let later = (column + row / half % 4 * (half / 2) + i) as isize * stride;
                _mm_prefetch::<_MM_HINT_T1>(next.wrapping_offset(later).wrapping_add(row).cast());
            }
            // SAFETY: `row + half <= rows` and `column + 2 * half <= columns`.
            unsafe {
                let load = |i: usize| _mm256_loadu2_m128(at(i + half).cast(), at(i).cast());
                let store = |i: usize, values| {
                    _mm256_storeu_ps(to.add((row + i) * pitch + column).cast(), values)
                };
                let store_pairs = |i: usize, left, right| {
                    store(i, _mm256_shuffle_ps::<0x44>(left, right));
                    store(i + 1, _mm256_shuffle_ps::<0xee>(left, right));
                };
                if size_of::<T>() == 8 {
                    store_pairs(0, load(0), load(1));
                } else {
                    let (a, b, c, d) = (load(0), load(1), load(2), load(3));
                    store_pairs(0, _mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
                    store_pairs(2, _mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
                }
            }
        }
    }
}
