//! Rows that take less time to copy than a call of the C library does.

use std::ops::RangeInclusive;

use super::block::Step;
use super::memory::prefetch_lines;
use super::vectorized;

pub(super) const SHORT_ROW_BYTES: RangeInclusive<usize> = 8..=256;

/// The processor does not foresee rows that lie far apart, so they are fetched this many ahead.
pub(super) const ROWS_AHEAD: usize = 6;

/// Copies rows of `len` elements of `size` bytes. `FAR` says that their places lie far apart.
///
/// # Safety
/// A row's bytes are within [`SHORT_ROW_BYTES`], and both pointers are valid for all rows.
pub(super) unsafe fn copy_short_rows<const FAR: bool>(
    from: *const u8,
    to: *mut u8,
    rows: Step,
    len: usize,
    size: usize,
) {
    let (bytes, stride, pitch) =
        (len * size, rows.stride.wrapping_mul(size as isize), rows.pitch * size);
    vectorized(
        #[inline(always)]
        move || {
            for row in 0..rows.len {
                let (from, to) =
                    (from.wrapping_offset(row as isize * stride), to.wrapping_add(row * pitch));
                if FAR {
                    prefetch_lines(to.wrapping_add(ROWS_AHEAD * pitch), bytes);
                }
                // SAFETY: the caller's promise.
                unsafe {
                    match bytes {
                        129.. => both_ends::<128>(from, to, bytes),
                        65.. => both_ends::<64>(from, to, bytes),
                        33.. => both_ends::<32>(from, to, bytes),
                        17.. => both_ends::<16>(from, to, bytes),
                        _ => both_ends::<8>(from, to, bytes),
                    }
                }
            }
        },
    );
}

/// Copies from `N` to twice as many bytes, as two pieces that may overlap.
#[inline(always)]
unsafe fn both_ends<const N: usize>(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: both pieces lie within `bytes`.
    unsafe {
        to.copy_from_nonoverlapping(from, N);
        to.add(bytes - N).copy_from_nonoverlapping(from.add(bytes - N), N);
    }
}
