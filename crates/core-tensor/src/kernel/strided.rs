//! Blocks of any layout, cut into runs and tiles.

use super::block::{Block, Step};
use super::copy::{Copier, Target};
use super::fill::Pattern;
use super::memory::{LINE, Scratch, prefetch_lines};
use super::{gather, vectorized};
use crate::DType;

/// A strided block goes through a tile of this size, which stays in the first-level cache.
const TILE_BYTES: usize = 16 << 10;

/// A large transposition needs longer runs, on both sides, than that tile has.
const WIDE_TILE_BYTES: usize = 64 << 10;

/// The rows of a tile in a transposition: enough to use whole cache lines of the input.
const TILE_ROWS: usize = 64;

/// Shorter rows are gathered, which spares a call of the kernel for each.
const MIN_DIRECT_RUN: usize = 8;

/// Up to this size, copying a row takes less time than calling the C library to do it.
const MAX_INLINE_BYTES: usize = 256;

/// Copies rows of `len` elements of `size` bytes, which is at least 8 bytes for each.
unsafe fn copy_short_rows(from: *const u8, to: *mut u8, rows: Step, len: usize, size: usize) {
    #[inline(always)]
    unsafe fn by<const N: usize>(
        from: *const u8,
        to: *mut u8,
        rows: Step,
        bytes: usize,
        size: usize,
    ) {
        for row in 0..rows.len {
            let from = from.wrapping_offset(row as isize * rows.stride * size as isize);
            let to = to.wrapping_add(row * rows.pitch * size);
            // The last piece may overlap the one before it.
            for piece in 0..bytes.div_ceil(N) {
                let at = (piece * N).min(bytes - N);
                // SAFETY: `at + N <= bytes`.
                unsafe { to.add(at).copy_from_nonoverlapping(from.add(at), N) };
            }
        }
    }
    // SAFETY: the caller's promise.
    vectorized(
        #[inline(always)]
        move || unsafe {
            match len * size {
                bytes @ 32.. => by::<32>(from, to, rows, bytes, size),
                bytes => by::<8>(from, to, rows, bytes, size),
            }
        },
    );
}

impl Copier<'_> {
    /// Copies a block.
    #[inline(always)]
    pub(super) unsafe fn block(&mut self, from: *const u8, to: Target, block: &Block<'_>) {
        // SAFETY: the caller's promise.
        unsafe {
            match (block.inner, block.outer) {
                (Step { len, stride: 1, pitch: 1 }, None) => self.run(from, to, len),
                (Step { len, stride: 0, pitch: 1 }, None)
                    if self.from != DType::Str && self.scaler.is_none() =>
                {
                    self.repeat(from, to, len)
                }
                _ => self.planes(from, to, block),
            }
        }
    }

    unsafe fn repeat(&mut self, from: *const u8, to: Target, len: usize) {
        // SAFETY: the caller's promise. The first element is written before it is read.
        unsafe {
            self.convert_piece(from, to, 1);
            let (pattern, rest) = (Pattern::of(to.address, self.to_size), self.skip(to, 1));
            let bytes = (len - 1) * self.to_size;
            vectorized(
                #[inline(always)]
                move || pattern.fill(rest.address, bytes, rest.streaming),
            );
        }
    }

    unsafe fn planes(&mut self, from: *const u8, to: Target, block: &Block<'_>) {
        // Columns are consecutive in the output.
        let (columns, outer) = match block.inner.pitch {
            1 => (block.inner, block.outer.unwrap_or(&Block::POINT)),
            _ => (Step::SINGLE, block),
        };
        // Rows run along the axis that is densest in the input, so that a tile reads whole lines.
        let distance = |shell: &&Block<'_>| shell.inner.stride.unsigned_abs();
        let denser = |shell: &&Block<'_>| {
            shell.inner.len > 1 && (1..columns.stride.unsigned_abs()).contains(&distance(shell))
        };
        let densest = outer.shells().filter(denser).min_by_key(distance);
        let (rows, transposes) = (densest.unwrap_or(outer), densest.is_some());
        let mut plane = |input: isize, output: usize| {
            let (from, to) = (self.step(from, input), self.skip(to, output));
            // SAFETY: one plane of the caller's block.
            unsafe { self.plane(from, to, (rows.inner, columns), transposes) };
        };
        match outer.outer {
            None => plane(0, 0),
            Some(_) => outer.for_each(Some(rows), &mut plane),
        }
    }

    unsafe fn plane(
        &mut self,
        from: *const u8,
        to: Target,
        (rows, columns): (Step, Step),
        transposes: bool,
    ) {
        let bytes = rows.len * columns.len * self.from_size;
        // Rows that fall into the same few cache sets have to be written one after the other.
        let crowded =
            transposes && rows.len >= 8 && (rows.pitch * self.to_size).is_multiple_of(1 << 10);
        let in_place = self.bitwise && to.streaming.is_none() && !crowded;
        let gathering_pays = in_place || rows.pitch == columns.len;
        let tile_rows = if transposes { TILE_ROWS } else { 1 };
        // SAFETY: the caller's plane.
        unsafe {
            let is_short = in_place && columns.len * self.from_size <= MAX_INLINE_BYTES;
            if columns.stride == 1 && columns.len >= MIN_DIRECT_RUN && is_short {
                copy_short_rows(from, to.address, rows, columns.len, self.from_size);
            } else if columns.stride == 1 && (columns.len >= MIN_DIRECT_RUN || !gathering_pays) {
                for row in 0..rows.len {
                    let from = self.step(from, row as isize * rows.stride);
                    self.run(from, self.skip(to, row * rows.pitch), columns.len);
                }
            } else if in_place && bytes <= TILE_BYTES {
                gather::kernel(self.from)(from, rows, columns, to.address);
            } else if in_place {
                let gather = gather::kernel(self.from);
                self.for_tiles(
                    from,
                    to,
                    (rows, columns),
                    (TILE_BYTES, tile_rows),
                    |_, from, to, rows, columns| {
                        gather(from, rows, columns, to.address);
                    },
                );
            } else if transposes && rows.len >= TILE_ROWS / 2 && bytes >= 16 * WIDE_TILE_BYTES {
                self.through_tiles::<{ WIDE_TILE_BYTES + TILE_ROWS * LINE }>(
                    from,
                    to,
                    (rows, columns),
                    (WIDE_TILE_BYTES, tile_rows),
                );
            } else {
                self.through_tiles::<TILE_BYTES>(
                    from,
                    to,
                    (rows, columns),
                    (TILE_BYTES, tile_rows),
                );
            }
        }
    }

    /// Gathers each tile into `SCRATCH` bytes, and converts it from there.
    #[inline(never)]
    unsafe fn through_tiles<const SCRATCH: usize>(
        &mut self,
        from: *const u8,
        to: Target,
        plane: (Step, Step),
        tile: (usize, usize),
    ) {
        let mut scratch = Scratch::<SCRATCH>::NEW;
        let (scratch, gather, size) =
            (scratch.address(), gather::kernel(self.from), self.from_size);
        self.for_tiles(from, to, plane, tile, |this, from, to, rows, columns| {
            let (height, width) = (rows.len, columns.len);
            // Whole rows of the output follow each other, and make one run.
            let (runs, len) =
                if width == rows.pitch { (1, height * width) } else { (height, width) };
            // A spare line after each row spreads the rows over the cache's sets.
            let spread = runs > 1 && height * (width * size + LINE) <= SCRATCH;
            let pitch = if spread { width + LINE / size } else { width };
            // SAFETY: a part of the caller's plane that fits the scratch memory. Its copies of
            // strings are only read, while the originals are borrowed.
            unsafe {
                gather(from, Step { pitch, ..rows }, columns, scratch);
                for run in 0..runs {
                    // Runs lie far apart, so the processor does not foresee the next ones.
                    if spread && run + 2 < runs {
                        let ahead = this.skip(to, (run + 2) * rows.pitch).address;
                        prefetch_lines(ahead, len * this.to_size);
                    }
                    let from = this.step(scratch, (run * pitch) as isize);
                    this.run(from, this.skip(to, run * rows.pitch), len);
                }
            }
        });
    }

    /// Cuts a plane into tiles of at most `bytes`, with at least `min_rows` rows if it has them.
    #[inline(always)]
    fn for_tiles(
        &mut self,
        from: *const u8,
        to: Target,
        (rows, columns): (Step, Step),
        (bytes, min_rows): (usize, usize),
        mut tile: impl FnMut(&mut Self, *const u8, Target, Step, Step),
    ) {
        if rows.len * columns.len * self.from_size <= bytes {
            return tile(self, from, to, rows, columns);
        }
        let capacity = bytes / self.from_size;
        let width = columns.len.min(capacity / rows.len.min(min_rows) / 8 * 8);
        let height = if rows.len * width <= capacity { rows.len } else { capacity / width };
        let height = if height > 8 && height < rows.len { height / 8 * 8 } else { height };
        for top in (0..rows.len).step_by(height) {
            for left in (0..columns.len).step_by(width) {
                let from =
                    self.step(from, top as isize * rows.stride + left as isize * columns.stride);
                let to = self.skip(to, top * rows.pitch + left);
                let rows = Step { len: height.min(rows.len - top), ..rows };
                tile(self, from, to, rows, Step { len: width.min(columns.len - left), ..columns });
            }
        }
    }
}
