//! A block of any layout, converted into row-major order.

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use super::convert::{self, Convert};
use super::gather::{self, Step};
use super::memory::Streaming;
use super::scale::Scaler;
use crate::{DType, Frame, TensorError};

/// A strided block goes through a tile of this size, which stays in the first-level cache.
const TILE_BYTES: usize = 16 << 10;

/// The rows of a tile in a transposition: enough to use whole cache lines of the input.
const TILE_ROWS: usize = 64;

/// Shorter rows are gathered into a tile, to share one call of the kernel.
const MIN_DIRECT_RUN: usize = 16;

/// Turns elements of one dtype into those of a frame.
pub(super) struct Copier<'a> {
    pub(super) from: DType,
    from_size: usize,
    to_size: usize,
    convert: Convert,
    scaler: Option<Scaler<'a>>,
    /// Only for a plain copy.
    streaming: Option<Streaming>,
    /// The first position in the frame whose value did not survive.
    pub(super) failure: Option<usize>,
}

/// Where a block goes: its address, and its position in the frame.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) address: *mut u8,
    pub(super) position: usize,
}

impl<'a> Copier<'a> {
    pub(super) fn new(
        from: DType,
        frame: &'a Frame,
        streaming: Option<Streaming>,
    ) -> Result<Self, TensorError> {
        let to = frame.dtype;
        let refusal = || TensorError::TextAndNumbers { from, to };
        let scaler = frame.scale.as_deref().map(|scale| {
            let period = |axis| frame.shape[frame.output_axis(axis) + 1..].iter().product();
            Scaler::new(scale, scale.axis.map_or(usize::MAX, period), from, to).ok_or_else(refusal)
        });
        Ok(Copier {
            from,
            from_size: from.size(),
            to_size: to.size(),
            convert: convert::kernel(from, to, frame.cast_mode).ok_or_else(refusal)?,
            streaming: streaming.filter(|_| from == to && scaler.is_none()),
            scaler: scaler.transpose()?,
            failure: None,
        })
    }

    /// Moves an input pointer by a number of elements.
    #[inline(always)]
    pub(super) fn step(&self, from: *const u8, index: usize, stride: isize) -> *const u8 {
        from.wrapping_offset(index as isize * stride * self.from_size as isize)
    }

    /// Copies a contiguous run.
    ///
    /// # Safety
    /// As for [`Convert`].
    #[inline(always)]
    pub(super) unsafe fn run(&mut self, from: *const u8, to: Target, len: usize) {
        // SAFETY: the caller's promise. The writer that lent `streaming` finishes it.
        unsafe {
            match self.streaming {
                Some(streaming) if len * self.to_size >= Streaming::MIN_RUN_BYTES => {
                    streaming.write::<false>(from, to.address, len * self.to_size);
                }
                _ if self.convert(from, to, len) => {}
                _ => self.locate_failure(from, to, len),
            }
        }
    }

    /// Copies a block, given as the size and stride of each axis, none of them empty.
    ///
    /// # Safety
    /// `from` is valid for every element of the block, and `to` has room for all of them.
    pub(super) unsafe fn block(
        &mut self,
        from: *const u8,
        to: Target,
        axes: impl DoubleEndedIterator<Item = (usize, isize)>,
    ) {
        const SINGLE: Step = Step { len: 1, stride: 1, pitch: 1 };
        let mut steps = merged_from_last(axes);
        let columns = if steps.is_empty() { SINGLE } else { steps.remove(0) };
        // Rows run along the axis that is densest in the input, so that a tile reads whole lines.
        let distance = |step: &Step| step.stride.unsigned_abs();
        let denser = |&axis: &usize| (1..distance(&columns)).contains(&distance(&steps[axis]));
        let densest = (0..steps.len()).filter(denser).min_by_key(|&axis| distance(&steps[axis]));
        let rows = if steps.is_empty() { SINGLE } else { steps.remove(densest.unwrap_or(0)) };
        let tile_rows = if densest.is_some() { TILE_ROWS } else { 1 };
        // SAFETY: the steps describe the caller's block.
        unsafe {
            self.planes(from, to, &steps, &|this, from, to| {
                this.plane(from, to, rows, columns, tile_rows)
            })
        };
    }

    fn planes(
        &mut self,
        from: *const u8,
        to: Target,
        steps: &[Step],
        plane: &impl Fn(&mut Self, *const u8, Target),
    ) {
        let Some((step, inner)) = steps.split_last() else { return plane(self, from, to) };
        for index in 0..step.len {
            self.planes(
                self.step(from, index, step.stride),
                self.skip(to, index * step.pitch),
                inner,
                plane,
            );
        }
    }

    unsafe fn plane(
        &mut self,
        from: *const u8,
        to: Target,
        rows: Step,
        columns: Step,
        tile_rows: usize,
    ) {
        if columns.stride == 1 && (columns.len >= MIN_DIRECT_RUN || rows.len == 1) {
            for row in 0..rows.len {
                let (from, to) =
                    (self.step(from, row, rows.stride), self.skip(to, row * rows.pitch));
                // SAFETY: one row of the caller's plane.
                unsafe { self.run(from, to, columns.len) };
            }
            return;
        }
        #[repr(align(64))]
        struct Tile([MaybeUninit<u8>; TILE_BYTES]);
        let mut tile = Tile([const { MaybeUninit::uninit() }; TILE_BYTES]);
        let tile = tile.0.as_mut_ptr().cast::<u8>();
        let (gather, capacity) = (gather::kernel(self.from), TILE_BYTES / self.from_size);
        let width = columns.len.min(capacity / rows.len.min(tile_rows) / 8 * 8);
        let height = if rows.len * width <= capacity { rows.len } else { capacity / width };
        let height = if height > 8 && height < rows.len { height / 8 * 8 } else { height };
        for top in (0..rows.len).step_by(height) {
            for left in (0..columns.len).step_by(width) {
                let (height, width) = (height.min(rows.len - top), width.min(columns.len - left));
                let from = self.step(self.step(from, top, rows.stride), left, columns.stride);
                let to = self.skip(to, top * rows.pitch + left);
                // Whole rows of the output follow each other, and make one run.
                let (runs, len) =
                    if width == rows.pitch { (1, height * width) } else { (height, width) };
                // SAFETY: a part of the caller's plane, of at most `capacity` elements. The tile's
                // copies of strings are only read, while the originals are borrowed.
                unsafe {
                    gather(
                        from,
                        Step { len: height, ..rows },
                        Step { len: width, ..columns },
                        tile,
                    );
                    for run in 0..runs {
                        self.run(
                            self.step(tile, run * len, 1),
                            self.skip(to, run * rows.pitch),
                            len,
                        );
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn skip(&self, to: Target, count: usize) -> Target {
        Target {
            address: to.address.wrapping_add(count * self.to_size),
            position: to.position + count,
        }
    }

    #[inline(always)]
    unsafe fn convert(&self, from: *const u8, to: Target, len: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            match &self.scaler {
                None => (self.convert)(from, to.address, len),
                Some(scaler) => scaler.convert(from, to.address, len, to.position),
            }
        }
    }

    /// Asks the kernel about one element at a time, so that it alone decides what survives.
    #[cold]
    unsafe fn locate_failure(&mut self, from: *const u8, to: Target, len: usize) {
        let earlier = self.failure.map_or(len, |first| len.min(first.saturating_sub(to.position)));
        // SAFETY: single elements of the caller's run. Only numbers fail, so nothing leaks.
        let failed = |&index: &usize| unsafe {
            !self.convert(self.step(from, index, 1), self.skip(to, index), 1)
        };
        if let Some(index) = (0..earlier).find(failed) {
            self.failure = Some(to.position + index);
        }
    }
}

/// The axes from last to first, without those of size 1, and joined where the input allows.
fn merged_from_last(axes: impl DoubleEndedIterator<Item = (usize, isize)>) -> SmallVec<[Step; 6]> {
    let mut steps = SmallVec::<[Step; 6]>::new();
    let mut pitch = 1;
    for (len, stride) in axes.rev().filter(|&(len, _)| len != 1) {
        match steps.last_mut() {
            Some(inner) if inner.stride.checked_mul(inner.len as isize) == Some(stride) => {
                inner.len *= len
            }
            _ => steps.push(Step { len, stride, pitch }),
        }
        pitch *= len;
    }
    steps
}
