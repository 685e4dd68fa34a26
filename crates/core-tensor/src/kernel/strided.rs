//! Blocks of any layout, cut into runs and tiles.

use super::block::{Block, Step};
use super::copy::{Copier, Target};
use super::fill::Pattern;
use super::memory::{LINE, Scratch, prefetch_lines};
use super::short_rows::{ROWS_AHEAD, SHORT_ROW_BYTES, copy_short_rows};
use super::{gather, vectorized};
use crate::DType;

/// A strided block goes through a tile of this size, which stays in the first-level cache.
const TILE_BYTES: usize = 16 << 10;

/// The rows of a tile in a transposition: enough to use whole cache lines of the input.
pub(super) const TILE_ROWS: usize = 64;

/// Its tiles go down this many rows before they go across, which stays in the same pages of the input.
pub(super) const BAND_ROWS: usize = 4 * TILE_ROWS;

/// Shorter rows are gathered, which spares a call of the kernel for each.
const MIN_DIRECT_RUN: usize = 8;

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
        #[cfg(target_arch = "x86_64")]
        if let Some(terms) = self.pixel_terms(to, (rows, columns)) {
            // SAFETY: the caller's plane, whose dtypes and layout have been checked.
            return unsafe {
                super::x86::split_pixels(from, (to.address.cast(), rows.pitch), columns.len, terms)
            };
        }
        let bytes = rows.len * columns.len * self.from_size;
        // Rows that fall into the same few cache sets have to be written one after the other.
        let crowded =
            transposes && rows.len >= 8 && (rows.pitch * self.to_size).is_multiple_of(1 << 10);
        let in_place = self.bitwise && to.streaming.is_none() && !crowded;
        let gathering_pays = in_place || rows.pitch == columns.len;
        let tile_rows = if transposes { TILE_ROWS } else { 1 };
        // SAFETY: the caller's plane.
        unsafe {
            let is_short = in_place && SHORT_ROW_BYTES.contains(&(columns.len * self.from_size));
            if columns.stride == 1 && columns.len >= MIN_DIRECT_RUN && is_short {
                copy_short_rows::<false>(from, to.address, rows, columns.len, self.from_size);
            } else if columns.stride == 1 && (columns.len >= MIN_DIRECT_RUN || !gathering_pays) {
                for row in 0..rows.len {
                    let from = self.step(from, row as isize * rows.stride);
                    self.run(from, self.skip(to, row * rows.pitch), columns.len);
                }
            } else if in_place && bytes <= TILE_BYTES {
                gather::kernel(self.from)(from, rows, columns, to.address, from);
            } else if in_place {
                let gather = gather::kernel(self.from);
                self.for_tiles(from, to, (rows, columns), tile_rows, |_, tile| {
                    gather(tile.from, tile.rows, tile.columns, tile.to.address, tile.next);
                });
            } else {
                self.through_tiles(from, to, (rows, columns), tile_rows);
            }
        }
    }

    /// Each channel's scale and shift, if the plane is pixels of three bytes on their way to `f32`,
    /// which need no tile.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn pixel_terms(&self, to: Target, (rows, columns): (Step, Step)) -> Option<[(f32, f32); 3]> {
        let (DType::U8, DType::F32, 3, 1, 3, super::x86::GROUP..) =
            (self.from, self.to, rows.len, rows.stride, columns.stride, columns.len)
        else {
            return None;
        };
        super::level().as_avx2()?;
        let terms = |row: usize| match &self.scaler {
            Some(scaler) => scaler.terms_of_run(to.position + row * rows.pitch, columns.len),
            None => Some((1.0, 0.0)),
        };
        Some([terms(0)?, terms(1)?, terms(2)?])
    }

    /// Gathers each tile on the stack, and converts it from there.
    #[inline(never)]
    unsafe fn through_tiles(
        &mut self,
        from: *const u8,
        to: Target,
        plane: (Step, Step),
        min_rows: usize,
    ) {
        const SCRATCH: usize = TILE_BYTES + TILE_ROWS * LINE;
        let mut scratch = Scratch::<SCRATCH>::NEW;
        let (scratch, gather, size) =
            (scratch.address(), gather::kernel(self.from), self.from_size);
        self.for_tiles(
            from,
            to,
            plane,
            min_rows,
            |this, Tile { from, to, rows, columns, next }| {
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
                    gather(from, Step { pitch, ..rows }, columns, scratch, next);
                    if this.bitwise && runs > 1 && SHORT_ROW_BYTES.contains(&(len * size)) {
                        let rows = Step { stride: pitch as isize, ..rows };
                        return copy_short_rows::<true>(scratch, to.address, rows, len, size);
                    }
                    for run in 0..runs {
                        if spread && run + ROWS_AHEAD < runs {
                            prefetch_lines(
                                this.skip(to, (run + ROWS_AHEAD) * rows.pitch).address,
                                len * this.to_size,
                            );
                        }
                        let from = this.step(scratch, (run * pitch) as isize);
                        this.run(from, this.skip(to, run * rows.pitch), len);
                    }
                }
            },
        );
    }

    /// Cuts a plane into tiles, with at least `min_rows` rows if it has them.
    #[inline(always)]
    fn for_tiles(
        &mut self,
        from: *const u8,
        to: Target,
        (rows, columns): (Step, Step),
        min_rows: usize,
        mut visit: impl FnMut(&mut Self, Tile),
    ) {
        if rows.len * columns.len * self.from_size <= TILE_BYTES {
            return visit(self, Tile { from, to, rows, columns, next: from });
        }
        let capacity = TILE_BYTES / self.from_size;
        let width = columns.len.min(capacity / rows.len.min(min_rows) / 8 * 8);
        let height = if rows.len * width <= capacity { rows.len } else { capacity / width };
        let height = if height > 8 && height < rows.len { height / 8 * 8 } else { height };
        let band = if min_rows > 1 { BAND_ROWS.next_multiple_of(height) } else { height };
        // Past the last tile there is only an address to prefetch, which may wrap.
        let offset = |top: usize, left: usize| {
            let down = (top as isize).wrapping_mul(rows.stride);
            down.wrapping_add((left as isize).wrapping_mul(columns.stride))
        };
        for first in (0..rows.len).step_by(band) {
            let end = rows.len.min(first + band);
            for left in (0..columns.len).step_by(width) {
                for top in (first..end).step_by(height) {
                    let next = if top + height < end {
                        offset(top + height, left)
                    } else {
                        offset(first, left + width)
                    };
                    let tile = Tile {
                        from: self.step(from, offset(top, left)),
                        to: self.skip(to, top * rows.pitch + left),
                        rows: Step { len: height.min(end - top), ..rows },
                        columns: Step { len: width.min(columns.len - left), ..columns },
                        next: self.step(from, next),
                    };
                    visit(self, tile);
                }
            }
        }
    }
}

struct Tile {
    from: *const u8,
    to: Target,
    rows: Step,
    columns: Step,
    /// The input of the tile after this one.
    next: *const u8,
}
