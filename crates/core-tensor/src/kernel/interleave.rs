//! Rows side by side in time-major order.

use std::ops::Range;

use super::Placer;
use super::block::{Block, Step};
use super::copy::{Copier, Target};
use super::memory::Scratch;
use crate::{RowError, Tensor};

const TILE_BYTES: usize = 32 << 10;

/// A time step of this size is worth a call of its own for each row.
const LONG_STEP_BYTES: usize = 256;

/// A tile gives this much to each time step, so that it writes whole cache lines.
const MIN_RUN_BYTES: usize = 256;

impl Placer<'_> {
    /// Appends the indices `times` of the frame's first axis, each of them for all `rows`.
    ///
    /// The rows have been admitted, or text may leak.
    pub(crate) fn interleave(
        &mut self,
        rows: &[Tensor<'_>],
        times: Range<usize>,
    ) -> Result<(), RowError> {
        let step = self.step_len;
        if step * self.frame.dtype.size() < LONG_STEP_BYTES {
            return self.interleave_tiles(rows, times);
        }
        times
            .into_iter()
            .try_for_each(|time| self.append(rows, 0..rows.len(), time * step..(time + 1) * step))
    }

    /// Places a stretch of some rows in a tile that stays in the cache, and transposes that.
    fn interleave_tiles(
        &mut self,
        rows: &[Tensor<'_>],
        times: Range<usize>,
    ) -> Result<(), RowError> {
        let (dtype, step) = (self.frame.dtype, self.step_len);
        let (step_bytes, pitch) = (step * dtype.size(), rows.len() * step);
        let count = times.len().checked_mul(pitch).filter(|&count| count <= self.room);
        let count = count.expect("the part has room for its times");
        let height = MIN_RUN_BYTES.div_ceil(step_bytes).max(8).min(rows.len());
        let width = (TILE_BYTES / (height * step_bytes)).min(times.len());

        let mut tile = Scratch::<TILE_BYTES>::NEW;
        let tile = tile.address();
        let mut mover = Copier::moving(dtype);
        // The tile is read again at once.
        self.copier.streamed = None;
        let out = self.target(0);
        for start in times.clone().step_by(width) {
            let width = width.min(times.end - start);
            let range = start * step..(start + width) * step;
            for first in (0..rows.len()).step_by(height) {
                let height = height.min(rows.len() - first);
                let staged = Target { address: tile, position: range.start, streaming: None };
                // SAFETY: the tile has room for `height` rows of `width` steps.
                unsafe { self.place(rows, first..first + height, range.clone(), staged)? };
                let by_time = Block::POINT.with(Step { len: width, stride: step as isize, pitch });
                let by_row = by_time.with(Step {
                    len: height,
                    stride: (width * step) as isize,
                    pitch: step,
                });
                let to = mover.skip(out, (start - times.start) * pitch + first * step);
                // SAFETY: those are the elements just placed, and their slots within `count`.
                unsafe { mover.block(tile, to, &by_row.with(Step { len: step, ..Step::SINGLE })) };
            }
        }
        self.advance(count);
        Ok(())
    }
}
