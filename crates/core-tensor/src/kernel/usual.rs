//! Tight loops for the usual rows, where the cost of each row counts for more than that of its
//! elements: short, contiguous numbers that are at most cut or padded on their first axis.
//!
//! Each loop stops at a row that is different or fails, and leaves that to the general path.

use std::ops::Range;

use super::convert::Convert;
use super::fill::Pattern;
use super::lane::Lane;
use super::vectorized;
use crate::{DType, Side, Tensor};

/// A copy of all that the loops need, which they can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct Usual<'a> {
    pub(super) from: DType,
    pub(super) shape: &'a [usize],
    /// The elements of the frame, and those under one index of its first axis.
    pub(super) len: usize,
    pub(super) step_len: usize,
    pub(super) side: Side,
    pub(super) cut: Option<Side>,
    /// Of an input and of an output element.
    pub(super) sizes: (usize, usize),
    pub(super) convert: Convert,
    pub(super) pad: Pattern,
    /// A longer row gains from being converted in pieces, or streamed.
    pub(super) longest: usize,
}

impl Usual<'_> {
    /// Writes `range` of the frame around each row, and gives the number of rows written.
    ///
    /// # Safety
    /// `range` lies in the frame, and `to` is aligned and has room for it once for each row.
    #[inline(always)]
    pub(super) unsafe fn stack(
        &self,
        rows: &[Tensor<'_>],
        range: Range<usize>,
        to: *mut u8,
    ) -> usize {
        let Range { start, end } = range;
        if end - start > self.longest {
            return 0;
        }
        vectorized(
            #[inline(always)]
            move || {
                // The arms do the same. Their constants spare the first some arithmetic.
                // SAFETY: the caller's promise.
                unsafe {
                    match (start, self.side) {
                        (0, Side::Right) => self.stack_from(rows, 0..end, Side::Right, to),
                        (start, side) => self.stack_from(rows, start..end, side, to),
                    }
                }
            },
        )
    }

    #[inline(always)]
    unsafe fn stack_from(
        self,
        rows: &[Tensor<'_>],
        range: Range<usize>,
        side: Side,
        mut to: *mut u8,
    ) -> usize {
        let ((from_size, to_size), count) = (self.sizes, range.end - range.start);
        for (number, row) in rows.iter().enumerate() {
            let Some((from, size)) = self.elements(row) else { return number };
            if size > self.len && self.cut.is_none() {
                return number;
            }
            let Lane { start, len, before, .. } = Lane::new(size, self.len, side, self.cut);
            let from = from.wrapping_add(start * from_size);
            let within = |position: usize| position.saturating_sub(range.start).min(count);
            let (start, end) = (within(before), within(before + len));
            // SAFETY: the three parts make up `range`, and the middle one lies within the row.
            unsafe {
                if start > 0 {
                    self.pad.fill(to, start * to_size, None);
                }
                let from = from.wrapping_add(range.start.saturating_sub(before) * from_size);
                if start < end && !(self.convert)(from, to.add(start * to_size), end - start) {
                    return number;
                }
                if end < count {
                    self.pad.fill(to.add(end * to_size), (count - end) * to_size, None);
                }
                to = to.add(count * to_size);
            }
        }
        rows.len()
    }

    /// Writes whole rows end to end, and gives the number of rows and of elements written.
    ///
    /// # Safety
    /// `to` is aligned and has room for `room` elements.
    pub(super) unsafe fn join(
        self,
        rows: &[Tensor<'_>],
        to: *mut u8,
        room: usize,
    ) -> (usize, usize) {
        let mut written = 0;
        for (number, row) in rows.iter().enumerate() {
            let Some((from, len)) = self.elements(row) else { return (number, written) };
            let fits = len <= self.longest.min(room - written);
            // SAFETY: the row has `len` elements, and there is room for them.
            if !(fits && unsafe { (self.convert)(from, to.add(written * self.sizes.1), len) }) {
                return (number, written);
            }
            written += len;
        }
        (rows.len(), written)
    }

    /// The address and number of a row's elements, if it is a usual one.
    #[inline(always)]
    fn elements(&self, row: &Tensor<'_>) -> Option<(*const u8, usize)> {
        let from = row.data.slice_start().filter(|_| row.dtype() == self.from)?;
        match (row.shape(), self.shape) {
            (&[len], [_]) => Some((from, len)),
            ([], []) => Some((from, 1)),
            ([len, rest @ ..], [_, widths @ ..]) if rest.iter().eq(widths) => {
                Some((from, len * self.step_len))
            }
            _ => None,
        }
    }
}
