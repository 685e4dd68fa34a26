//! Any tensor in any frame, as boxes that are each padding or a strided copy.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use super::block::{Block, Step};
use super::copy::{Copier, Target};
use super::lane::{Lane, Lanes};
use super::place::{Pad, Placer};
use super::vectorized;
use crate::{Tensor, TensorError, unravel};

impl Placer<'_> {
    /// Writes all of `range`, or fails and leaves nothing there that needs freeing.
    ///
    /// # Safety
    /// `range` lies in the frame, and `to` has room for it.
    #[inline(never)]
    pub(super) unsafe fn place_any(
        &mut self,
        tensor: &Tensor<'_>,
        range: Range<usize>,
        to: Target,
    ) -> Result<(), TensorError> {
        // What follows is only sound for a tensor that fits.
        self.frame.admit(tensor)?;
        if tensor.dtype() != self.copier.from {
            self.copier = Copier::new(tensor.dtype(), self.frame)?;
        }
        let mut lanes = Lanes::from_elem(Lane::default(), tensor.rank());
        let from = Lane::lay_out(&mut lanes, self.frame, tensor);
        // SAFETY: the lanes describe a part of the tensor, and the caller's range is in the frame.
        unsafe {
            match &lanes[..] {
                _ if range.is_empty() => {}
                [lane, rest @ ..] if range.len() == self.len => {
                    self.write_indices(from, to, &Block::POINT, (lane, 0..lane.width), rest);
                }
                lanes => self.write_range(from, to, lanes, range),
            }
        }
        self.copier.failure.map_or(Ok(()), |position| Err(self.explain(tensor, position)))
    }

    /// Writes a range of the elements under `lanes`: the whole indices of the first lane in the
    /// middle, and at each end a part of one.
    unsafe fn write_range(
        &mut self,
        from: *const u8,
        to: Target,
        lanes: &[Lane],
        range: Range<usize>,
    ) {
        let Some((lane, rest)) = lanes.split_first() else {
            // SAFETY: with no lanes left, `from` is the one element.
            return unsafe { self.copier.block(from, to, &Block::POINT) };
        };
        let mut position = range.start;
        while position < range.end {
            let to = self.copier.skip(to, position - range.start);
            let (index, skip) = (position / lane.pitch, position % lane.pitch);
            let whole = if skip == 0 { (range.end - position) / lane.pitch } else { 0 };
            if whole > 0 {
                // SAFETY: the caller's promise.
                unsafe {
                    self.write_indices(from, to, &Block::POINT, (lane, index..index + whole), rest)
                };
                position += whole * lane.pitch;
                continue;
            }
            let count = (lane.pitch - skip).min(range.end - position);
            // SAFETY: a run starts at an index that the input has.
            unsafe {
                match lane.run_at(index, self.frame.pad_mode).input {
                    Some((input, _)) => {
                        let from =
                            self.copier.step(from, (input as isize).wrapping_mul(lane.stride));
                        self.write_range(from, to, rest, skip..skip + count);
                    }
                    None => self.pad_block(to, &Block::POINT, count),
                }
            }
            position += count;
        }
    }

    /// Writes some indices of a lane, and all of the lanes under it, for each index of `outer`.
    /// Each choice of one run from every lane is a box, which is padding or a strided copy.
    unsafe fn write_indices(
        &mut self,
        from: *const u8,
        to: Target,
        outer: &Block<'_>,
        (lane, indices): (&Lane, Range<usize>),
        rest: &[Lane],
    ) {
        let mut index = indices.start;
        while index < indices.end {
            let run = lane.run_at(index, self.frame.pad_mode);
            let len = run.count.min(indices.end - index);
            let to = self.copier.skip(to, (index - indices.start) * lane.pitch);
            index += len;
            // SAFETY: a run stays among the indices that the input has.
            unsafe {
                let Some((input, step)) = run.input else {
                    self.pad_block(to, outer, len * lane.pitch);
                    continue;
                };
                // The stride of an axis with one index may be anything.
                let from = self.copier.step(from, (input as isize).wrapping_mul(lane.stride));
                let stride = step.wrapping_mul(lane.stride);
                let block = outer.with(Step { len, stride, pitch: lane.pitch });
                match rest {
                    [] => self.copier.block(from, to, &block),
                    [next, rest @ ..] => {
                        self.write_indices(from, to, &block, (next, 0..next.width), rest)
                    }
                }
            }
        }
    }

    /// Pads `count` elements at each index of `block`.
    unsafe fn pad_block(&self, to: Target, block: &Block<'_>, count: usize) {
        let Step { len, pitch, .. } = block.inner;
        let mut pad_rows = |_, start: usize| {
            vectorized(
                #[inline(always)]
                move || {
                    for row in 0..len {
                        // SAFETY: the caller's promise.
                        unsafe { self.pad(self.copier.skip(to, start + row * pitch), count) };
                    }
                },
            );
        };
        match block.outer {
            None => pad_rows(0, 0),
            Some(outer) => outer.for_each(None, &mut pad_rows),
        }
    }

    #[inline(always)]
    unsafe fn pad(&self, to: Target, count: usize) {
        // SAFETY: the caller has room for `count` elements of the frame's dtype.
        unsafe {
            match self.pad {
                _ if count == 0 => {}
                Pad::Number(pattern) => {
                    pattern.fill(to.address, count * self.copier.to_size, to.streaming);
                }
                Pad::Text(text) => {
                    pad_text(slice::from_raw_parts_mut(to.address.cast(), count), text)
                }
            }
        }
    }

    /// Finds the input element behind a position of the frame.
    #[cold]
    fn explain(&self, tensor: &Tensor<'_>, position: usize) -> TensorError {
        let (frame, dtype) = (self.frame, self.frame.dtype);
        let mut lanes = Lanes::from_elem(Lane::default(), tensor.rank());
        Lane::lay_out(&mut lanes, frame, tensor);
        let mut index = vec![0; tensor.rank()];
        for (axis, (lane, at)) in lanes.iter().zip(unravel(position, &frame.shape)).enumerate() {
            index[frame.input_axis(axis)] =
                lane.run_at(at, frame.pad_mode).input.map_or(0, |(input, _)| input);
        }
        let value = tensor.get(&index).expect("only an element of the input can fail");
        match frame.scale {
            None => TensorError::Inexact { value, index, dtype },
            Some(_) => TensorError::InexactScaled { value, index, dtype },
        }
    }
}

#[inline(never)]
fn pad_text(slots: &mut [MaybeUninit<String>], text: &str) {
    slots.fill_with(|| MaybeUninit::new(text.to_owned()));
}
