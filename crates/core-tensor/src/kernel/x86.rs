//! The few instructions that neither the compiler nor `fearless_simd` reaches. Each function
//! has a portable twin, and needs a processor with AVX2.

use std::arch::x86_64::*;
use std::ptr::copy_nonoverlapping;

const LINE: usize = 64;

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
            _mm256_stream_si256(to, _mm256_loadu_si256(from));
            _mm256_stream_si256(to.add(1), _mm256_loadu_si256(from.add(1)));
        }
        copy_nonoverlapping(source(tail), to.add(tail), bytes - tail);
    }
}

/// Narrows `len` values, a multiple of 16, and tells whether all results are finite.
///
/// # Safety
/// Both pointers are valid for `len` values.
#[target_feature(enable = "avx2,f16c")]
pub(super) unsafe fn f32_to_f16(from: *const f32, to: *mut u16, len: usize) -> bool {
    let mut largest = _mm256_setzero_si256();
    for start in (0..len).step_by(16) {
        // SAFETY: `start + 16 <= len`.
        unsafe {
            let narrow =
                |at| _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm256_loadu_ps(from.add(at)));
            let halves = _mm256_set_m128i(narrow(start + 8), narrow(start));
            _mm256_storeu_si256(to.add(start).cast(), halves);
            // Doubling drops the sign.
            largest = _mm256_max_epu16(largest, _mm256_add_epi16(halves, halves));
        }
    }
    let excess = _mm256_subs_epu16(largest, _mm256_set1_epi16((0x7bff_u16 << 1) as i16));
    _mm256_testz_si256(excess, excess) == 1
}

/// Widens `len` values, a multiple of 16.
///
/// # Safety
/// Both pointers are valid for `len` values.
#[target_feature(enable = "avx2,f16c")]
pub(super) unsafe fn f16_to_f32(from: *const u16, to: *mut f32, len: usize) {
    for start in (0..len).step_by(8) {
        // SAFETY: `start + 8 <= len`.
        unsafe {
            _mm256_storeu_ps(
                to.add(start),
                _mm256_cvtph_ps(_mm_loadu_si128(from.add(start).cast())),
            );
        }
    }
}

/// Transposes `rows` × `columns` four-byte elements, both multiples of 8. Columns are contiguous
/// in `from`, `stride` apart, and rows are contiguous in `to`, `pitch` apart.
///
/// # Safety
/// Both pointers are valid for those elements.
#[target_feature(enable = "avx2")]
pub(super) unsafe fn transpose(
    (from, stride): (*const f32, isize),
    (to, pitch): (*mut f32, usize),
    rows: usize,
    columns: usize,
) {
    for column in (0..columns).step_by(8) {
        // Half a block at a time, because loads that fill one lane each save a round of shuffles.
        for row in (0..rows).step_by(4) {
            // SAFETY: `row + 4 <= rows` and `column + 8 <= columns`.
            unsafe {
                let at = |offset: usize| from.offset((column + offset) as isize * stride).add(row);
                let [a, b, c, d] = [0, 1, 2, 3].map(|i| _mm256_loadu2_m128(at(i + 4), at(i)));
                let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                let store =
                    |i: usize, values| _mm256_storeu_ps(to.add((row + i) * pitch + column), values);
                store(0, _mm256_shuffle_ps::<0x44>(ab_low, cd_low));
                store(1, _mm256_shuffle_ps::<0xee>(ab_low, cd_low));
                store(2, _mm256_shuffle_ps::<0x44>(ab_high, cd_high));
                store(3, _mm256_shuffle_ps::<0xee>(ab_high, cd_high));
            }
        }
    }
}
