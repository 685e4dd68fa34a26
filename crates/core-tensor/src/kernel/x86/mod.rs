//! The few instructions that neither the compiler nor `fearless_simd` reaches. Each function
//! has a portable twin, and needs a processor with AVX2.

mod casts;

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ptr::copy_nonoverlapping;

pub(super) use self::casts::{GROUP, f16_to_f32, f32_to_half, narrow_words, split_pixels};
use super::memory::LINE;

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

/// The words of a `ShortText`. The masked load reads nothing past the text's last whole group.
///
/// # Safety
/// The processor has AVX2, and there are fewer than 16 bytes.
#[inline(always)]
pub(super) unsafe fn short_text(bytes: &[u8], ends: [u8; 3]) -> [u64; 2] {
    /// For each length, the mask of its whole groups, and the length in its place.
    const BY_LEN: &[[u128; 2]; 16] = &{
        let (mut rows, mut len) = ([[0; 2]; 16], 0);
        while len < 16 {
            rows[len] = [(1 << (len / 4 * 32)) - 1, (len as u128) << 120];
            len += 1;
        }
        rows
    };
    // SAFETY: the caller's promise.
    unsafe {
        let [mask, len] = transmute::<[u128; 2], [__m128i; 2]>(*BY_LEN.get_unchecked(bytes.len()));
        let held = _mm_or_si128(_mm_maskload_epi32(bytes.as_ptr().cast(), mask), len);
        let held = _mm_insert_epi8::<12>(held, ends[0].into());
        let held = _mm_insert_epi8::<13>(held, ends[1].into());
        transmute(_mm_insert_epi8::<14>(held, ends[2].into()))
    }
}
