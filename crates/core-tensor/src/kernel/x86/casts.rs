//! Conversions, a group of values at a time.

use std::arch::x86_64::*;
use std::hint::black_box;

use crate::{DType, Number};

/// The values that a conversion takes at a time, and at least.
pub(crate) const GROUP: usize = 16;

/// Narrows `len` values, at least [`GROUP`], to `f16` or `bf16`. Tells whether all were
/// well within its range. If not, a NaN may have become a number.
///
/// # Safety
/// Both pointers are valid for `len` values.
#[target_feature(enable = "avx2,f16c")]
pub(crate) unsafe fn f32_to_half<D: Number>(from: *const f32, to: *mut D, len: usize) -> bool {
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

/// Widens `len` values, at least [`GROUP`].
///
/// # Safety
/// Both pointers are valid for `len` values.
#[target_feature(enable = "avx2,f16c")]
pub(crate) unsafe fn f16_to_f32(from: *const u16, to: *mut f32, len: usize) {
    for_groups(len, |start| {
        for at in [start, start + 8] {
            // SAFETY: `at + 8 <= len`.
            unsafe {
                _mm256_storeu_ps(to.add(at), _mm256_cvtph_ps(_mm_loadu_si128(from.add(at).cast())))
            };
        }
    });
}

/// Narrows `len` values, at least [`GROUP`], from `f64` to `f32` or from `i64` to `i32`. Tells
/// whether all survive. Checking after narrowing takes half the lanes.
///
/// # Safety
/// Both pointers are valid for `len` values. With `STREAM`, `to` is aligned to a cache line, `len`
/// is a multiple of [`GROUP`], and a fence comes before any other use of `to`.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) unsafe fn narrow_words<const FLOAT: bool, const STREAM: bool>(
    from: *const u8,
    to: *mut u8,
    len: usize,
) -> bool {
    let mut lost = _mm256_setzero_si256();
    for_groups(len, |start| {
        for at in [start, start + 8] {
            // SAFETY: `at + 8 <= len`.
            unsafe {
                let (from, to) = (from.cast::<f64>().add(at), to.add(4 * at).cast());
                if STREAM {
                    _mm_prefetch::<_MM_HINT_T0>(from.wrapping_byte_add(2 << 10).cast());
                }
                let (first, second) = (_mm256_loadu_pd(from), _mm256_loadu_pd(from.add(4)));
                let (narrow, excess) =
                    if FLOAT { round_to_f32(first, second) } else { wrap_to_i32(first, second) };
                lost = _mm256_or_si256(lost, excess);
                if STREAM {
                    _mm256_stream_si256(to, narrow)
                } else {
                    _mm256_storeu_si256(to, narrow)
                }
            }
        }
    });
    _mm256_testz_si256(lost, lost) == 1
}

/// Gives the values, and where one has become infinite that was not.
#[inline]
#[target_feature(enable = "avx2")]
fn round_to_f32(first: __m256d, second: __m256d) -> (__m256i, __m256i) {
    let bits =
        _mm256_castps_si256(_mm256_set_m128(_mm256_cvtpd_ps(second), _mm256_cvtpd_ps(first)));
    // Doubling drops the sign.
    let is = |bits, infinity: u32| {
        _mm256_cmpeq_epi32(_mm256_add_epi32(bits, bits), _mm256_set1_epi32((infinity << 1) as i32))
    };
    let infinite = is(bits, f32::INFINITY.to_bits());
    if _mm256_movemask_epi8(infinite) == 0 {
        return (bits, _mm256_setzero_si256());
    }
    let high = _mm256_shuffle_ps::<0xdd>(_mm256_castpd_ps(first), _mm256_castpd_ps(second));
    let high = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_castps_si256(high));
    (bits, _mm256_andnot_si256(is(high, (f64::INFINITY.to_bits() >> 32) as u32), infinite))
}

/// Takes the bits of integers. Gives their low halves, and where the high ones are not just the sign.
#[inline]
#[target_feature(enable = "avx2")]
fn wrap_to_i32(first: __m256d, second: __m256d) -> (__m256i, __m256i) {
    let (first, second) = (_mm256_castpd_ps(first), _mm256_castpd_ps(second));
    let low = _mm256_castps_si256(_mm256_shuffle_ps::<0x88>(first, second));
    let high = _mm256_castps_si256(_mm256_shuffle_ps::<0xdd>(first, second));
    (
        _mm256_permute4x64_epi64::<0b11_01_10_00>(low),
        _mm256_xor_si256(high, _mm256_srai_epi32::<31>(low)),
    )
}

/// Writes `x * scale + shift` for each channel of `len` pixels of three bytes, at least [`GROUP`],
/// to three planes that are `pitch` apart.
///
/// # Safety
/// Both pointers are valid for those values.
#[target_feature(enable = "avx2")]
pub(crate) unsafe fn split_pixels(
    from: *const u8,
    (to, pitch): (*mut f32, usize),
    len: usize,
    terms: [(f32, f32); 3],
) {
    // Eight pixels are loaded as bytes 0 to 15 and 8 to 23. A place with its top bit set gives zero.
    let first = _mm256_setr_epi32(0, 3, 6, 9, 4, 7, 10, 13);
    let places =
        |channel: i32| _mm256_add_epi32(first, _mm256_set1_epi32(0x8080_8000_u32 as i32 + channel));
    let places = black_box([places(0), places(1), places(2)]);
    for_groups(len, |start| {
        // SAFETY: `start + 16 <= len`.
        unsafe {
            let load = |at: usize| {
                _mm256_loadu2_m128i(from.add(3 * at + 8).cast(), from.add(3 * at).cast())
            };
            let halves = [(start, load(start)), (start + 8, load(start + 8))];
            for (channel, (scale, shift)) in terms.into_iter().enumerate() {
                for (at, pixels) in halves {
                    let values = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(pixels, places[channel]));
                    let scaled = _mm256_mul_ps(values, _mm256_set1_ps(scale));
                    _mm256_storeu_ps(
                        to.add(channel * pitch + at),
                        _mm256_add_ps(scaled, _mm256_set1_ps(shift)),
                    );
                }
            }
        }
    });
}

/// Visits the start of each group of [`GROUP`]. The last may overlap the one before it.
#[inline(always)]
fn for_groups(len: usize, mut visit: impl FnMut(usize)) {
    for group in 0..len / GROUP {
        visit(group * GROUP);
    }
    if !len.is_multiple_of(GROUP) {
        visit(len - GROUP);
    }
}
