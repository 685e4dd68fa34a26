//! The one kernel that cuts, casts, reorders and pads a tensor into its place.
//!
//! Element types are erased here, so that it is compiled once.

use std::any::Any;
use std::ops::Range;

use super::copy::{Copier, Target};
use super::fill::Pattern;
use super::memory::Streaming;
use super::usual::Usual;
use super::{Work, Writer, convert};
use crate::{DType, Element, Frame, PadMode, RowError, Tensor};

#[derive(Clone, Copy)]
pub(super) enum Pad<'a> {
    Number(Pattern),
    Text(&'a String),
}

/// Appends tensors, each in its frame, to a part of an output.
pub(crate) struct Placer<'a> {
    pub(super) frame: &'a Frame,
    /// The elements of the frame, and those under one index of its first axis.
    pub(super) len: usize,
    pub(super) step_len: usize,
    pub(super) pad: Pad<'a>,
    pub(super) copier: Copier<'a>,
    pub(super) streaming: Option<Streaming>,
    /// The slots that are not written yet.
    pub(super) next: *mut u8,
    pub(super) room: usize,
}

impl<'a> Placer<'a> {
    /// Lends `job` a placer over the writer's next `count` slots, set up for tensors of `from`.
    #[inline]
    pub(crate) fn lend<T: Element>(
        frame: &Frame,
        (from, work): (DType, Work),
        (writer, count): (&mut Writer<'_, T>, usize),
        job: impl FnOnce(&mut Placer<'_>) -> Result<(), RowError>,
    ) -> Result<(), RowError> {
        assert!(frame.dtype == T::DTYPE);
        let value = frame.pad_value.as_ref().map_or(Ok(T::default()), T::from_scalar)?;
        let pad = match (&value as &dyn Any).downcast_ref() {
            Some(text) => Pad::Text(text),
            // SAFETY: every element but text is a number.
            None => Pad::Number(unsafe { Pattern::of((&raw const value).cast(), size_of::<T>()) }),
        };
        let streaming = writer.streaming;
        let Some(slots) = writer.room(count) else { return Ok(()) };
        let shape = frame.shape();
        let step_len = shape.iter().skip(1).product();
        let mut placer = Placer {
            frame,
            len: step_len * shape.first().unwrap_or(&1),
            step_len,
            pad,
            copier: Copier::new(from, frame)?,
            streaming,
            next: slots.as_mut_ptr().cast(),
            room: count,
        };
        if work.bytes >= Streaming::MIN_JOB_BYTES && frame.scale.is_none() {
            placer.copier.streamed = convert::streamed(from, frame.dtype);
        }
        let result = job(&mut placer);
        // SAFETY: a placer gives up room only once it has written it.
        unsafe { writer.advance(count - placer.room) };
        result
    }

    /// Appends the elements at the row-major positions `range` of the frame around each of the
    /// rows `numbers`.
    #[inline]
    pub(crate) fn append(
        &mut self,
        rows: &[Tensor<'_>],
        numbers: Range<usize>,
        range: Range<usize>,
    ) -> Result<(), RowError> {
        assert!(numbers.len().saturating_mul(range.len()) <= self.room);
        let to = self.target(range.start);
        // SAFETY: there is room, and the writer finishes the stream.
        let placed = unsafe { self.place(rows, numbers.clone(), range.clone(), to) };
        let end = placed
            .as_ref()
            .map_or_else(|error| error.row.unwrap_or(numbers.start), |()| numbers.end);
        self.advance((numbers.start..end).len() * range.len());
        placed
    }

    /// Fills the part with the rows from number `first` on, end to end and without the first
    /// `skip` elements. They have the frame's shape but for the first axis.
    pub(crate) fn join(
        &mut self,
        rows: &[Tensor<'_>],
        first: usize,
        mut skip: usize,
    ) -> Result<(), RowError> {
        let mut number = first;
        while let Some(row) = rows.get(number) {
            if skip == 0
                && let Some(usual) = self.usual()
            {
                // SAFETY: the slots are the placer's own.
                let (count, len) = unsafe { usual.join(&rows[number..], self.next, self.room) };
                self.advance(len);
                number += count;
                if count > 0 {
                    continue;
                }
            }
            // A row lies at the start of the frame, so its positions there are its own.
            let (start, end) = (row.len().min(skip), row.len().min(skip + self.room));
            self.append(rows, number..number + 1, start..end)?;
            if end < row.len() {
                break;
            }
            (number, skip) = (number + 1, skip - start);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn target(&self, position: usize) -> Target {
        Target { address: self.next, position, streaming: self.streaming }
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, count: usize) {
        self.next = self.next.wrapping_add(count * self.copier.to_size);
        self.room -= count;
    }

    /// Writes `range` of the frame around each of the rows `numbers`, one after the other. After
    /// a failure, the rows before the one that it names are written.
    ///
    /// # Safety
    /// `to` is aligned and has room, and the caller finishes its stream.
    pub(super) unsafe fn place(
        &mut self,
        rows: &[Tensor<'_>],
        numbers: Range<usize>,
        range: Range<usize>,
        to: Target,
    ) -> Result<(), RowError> {
        assert!(range.start <= range.end && range.end <= self.len);
        let (to_size, mut number) = (self.copier.to_size, numbers.start);
        let address =
            |number| to.address.wrapping_add((number - numbers.start) * range.len() * to_size);
        while number < numbers.end {
            // SAFETY: each row gets its share of the caller's room.
            unsafe {
                if let Some(usual) = self.usual() {
                    number +=
                        usual.stack(&rows[number..numbers.end], range.clone(), address(number));
                }
                if number < numbers.end {
                    let to = Target { address: address(number), ..to };
                    self.place_any(&rows[number], range.clone(), to)
                        .map_err(RowError::at(number))?;
                    number += 1;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn usual(&self) -> Option<Usual<'a>> {
        let (frame, copier) = (self.frame, &self.copier);
        let Pad::Number(pad) = self.pad else { return None };
        let plain =
            !frame.reorders() && frame.pad_mode == PadMode::Constant && copier.scaler.is_none();
        plain.then(|| Usual {
            from: copier.from,
            shape: frame.shape(),
            step_len: self.step_len,
            len: self.len,
            side: frame.side,
            cut: frame.cut,
            sizes: (copier.from_size, copier.to_size),
            convert: copier.convert,
            longest: 2 * copier.piece,
            pad,
        })
    }
}
