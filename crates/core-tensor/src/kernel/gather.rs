//! Strided elements into consecutive ones.

use std::mem::MaybeUninit;

use super::block::Step;
use super::vectorized;
use crate::DType;

/// Copies the bits of `rows.len` × `columns.len` elements to `tile`, whose rows are
/// `rows.pitch` apart. `next` is where the next call will likely start, and may be any address.
///
/// # Safety
/// `from` is valid for all of those elements, and `tile` is aligned and has room for them.
pub(super) type Gather =
    unsafe fn(from: *const u8, rows: Step, columns: Step, tile: *mut u8, next: *const u8);

pub(super) fn kernel(dtype: DType) -> Gather {
    match dtype.size() {
        _ if dtype == DType::Str => gather::<String>,
        1 => gather::<u8>,
        2 => gather::<u16>,
        4 => gather::<u32>,
        _ => gather::<u64>,
    }
}

unsafe fn gather<T>(from: *const u8, rows: Step, columns: Step, tile: *mut u8, next: *const u8) {
    let plane = Plane::<T> { from: from.cast(), tile: tile.cast(), pitch: rows.pitch };
    let (height, width) = (rows.len, columns.len);
    vectorized(
        #[inline(always)]
        // The arms do the same. Their constants let the compiler use shuffles.
        // SAFETY: each arm copies exactly the elements that the caller vouches for.
        move || unsafe {
            match (height, rows.stride, width, columns.stride) {
                (2, 1, _, 2) => plane.by_columns((2, 1), (width, 2)),
                (3, 1, _, 3) => plane.by_columns((3, 1), (width, 3)),
                (4, 1, _, 4) => plane.by_columns((4, 1), (width, 4)),
                (_, 1, 2, stride) if rows.pitch == 2 => {
                    Plane { pitch: 2, ..plane }.by_rows((height, 1), (2, stride))
                }
                (_, 1, 3, stride) if rows.pitch == 3 => {
                    Plane { pitch: 3, ..plane }.by_rows((height, 1), (3, stride))
                }
                (_, 1, 4, stride) if rows.pitch == 4 => {
                    Plane { pitch: 4, ..plane }.by_rows((height, 1), (4, stride))
                }
                (_, down, 2, 1) => plane.by_rows((height, down), (2, 1)),
                (_, down, 3, 1) => plane.by_rows((height, down), (3, 1)),
                (_, down, 4, 1) => plane.by_rows((height, down), (4, 1)),
                (_, down, 3, -1) => plane.by_rows((height, down), (3, -1)),
                (_, down, ..8, across) => plane.by_columns((height, down), (width, across)),
                (_, down, _, -1) => plane.by_rows((height, down), (width, -1)),
                (_, down, _, 0) => plane.by_rows((height, down), (width, 0)),
                (_, down, _, 2) => plane.by_rows((height, down), (width, 2)),
                (8.., 1, _, across) => plane.transpose(height, (width, across), next),
                (_, down, _, across) => plane.by_rows((height, down), (width, across)),
            }
        },
    );
}

/// A size and an input stride.
type Extent = (usize, isize);

/// Each method needs `from` and `tile` to be valid for the extents that it is given.
struct Plane<T> {
    from: *const MaybeUninit<T>,
    tile: *mut MaybeUninit<T>,
    pitch: usize,
}

impl<T> Plane<T> {
    #[inline(always)]
    unsafe fn by_rows(&self, (height, down): Extent, (width, across): Extent) {
        for row in 0..height {
            for column in 0..width {
                // SAFETY: within the extents.
                unsafe { self.at((row, down), (column, across)).copy_first() };
            }
        }
    }

    #[inline(always)]
    unsafe fn by_columns(&self, (height, down): Extent, (width, across): Extent) {
        for column in 0..width {
            for row in 0..height {
                // SAFETY: within the extents.
                unsafe { self.at((row, down), (column, across)).copy_first() };
            }
        }
    }

    #[inline(always)]
    unsafe fn transpose(&self, height: usize, (width, across): Extent, next: *const u8) {
        let (rows, columns) = (height / 8 * 8, width / 8 * 8);
        // SAFETY: the blocks and the two margins cover the extents and no more.
        unsafe {
            self.transpose_blocks(rows, (columns, across), next);
            self.at((rows, 1), (0, across)).by_columns((height - rows, 1), (columns, across));
            self.at((0, 1), (columns, across)).by_columns((height, 1), (width - columns, across));
        }
    }

    /// Both sizes are multiples of 8.
    #[inline(always)]
    unsafe fn transpose_blocks(&self, height: usize, (width, across): Extent, next: *const u8) {
        #[cfg(target_arch = "x86_64")]
        if const { matches!(size_of::<T>(), 4 | 8) } && super::level().as_avx2().is_some() {
            let (from, to) = ((self.from, across), (self.tile, self.pitch));
            // SAFETY: the level and the element size were just checked.
            return unsafe { super::x86::transpose(from, to, (height, width), next.cast()) };
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = next;
        for column in (0..width).step_by(8) {
            // SAFETY: `column + 8 <= width`.
            unsafe { self.at((0, 1), (column, across)).by_rows((height, 1), (8, across)) };
        }
    }

    #[inline(always)]
    fn at(&self, (row, down): Extent, (column, across): Extent) -> Self {
        Plane {
            from: self.from.wrapping_offset(row as isize * down + column as isize * across),
            tile: self.tile.wrapping_add(row * self.pitch + column),
            pitch: self.pitch,
        }
    }

    #[inline(always)]
    unsafe fn copy_first(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.tile.write(self.from.read()) };
    }
}
