//! The short way from contiguous numbers to an output, for calls whose cost is mostly fixed.
//!
//! It sets up nothing for other layouts and explains no failure. A caller that gets `false` takes
//! the general way, through a `Frame`.

use std::marker::PhantomData;
use std::ops::Range;

use super::Work;
use super::convert::{self, Convert, runs};
use super::fill::Pattern;
use super::lane::Lane;
use crate::{CastMode, DType, Element, PadMode, Scalar, Tensor, TensorError, with_number};

/// A longer run gains from being converted in pieces.
pub(super) const MAX_RUN: usize = 4096;

/// A few contiguous numbers, borrowed.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    start: *const u8,
    pub(super) len: usize,
    owner: PhantomData<&'a ()>,
}

// SAFETY: it is a shared slice of elements, which are all `Sync`.
unsafe impl Sync for Run<'_> {}

impl<'a> Run<'a> {
    /// A tensor of rank 1 that borrows its elements.
    #[inline(always)]
    pub(super) fn of_sequence(tensor: &Tensor<'a>) -> Option<Self> {
        let (&[len], Some(start)) = (tensor.shape(), tensor.data.slice_start()) else {
            return None;
        };
        (tensor.data.is_slice() && len <= MAX_RUN).then_some(Run { start, len, owner: PhantomData })
    }

    /// # Safety
    /// The run was made from elements of type `T`.
    #[inline(always)]
    pub(super) unsafe fn as_slice<T>(self) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.len) }
    }
}

/// What goes into an output.
#[derive(Clone, Copy)]
pub(super) struct Recipe<'a> {
    pub(super) from: DType,
    pub(super) to: DType,
    pub(super) mode: CastMode,
    pub(super) pad_value: Option<&'a Scalar>,
}

/// The slots of one part of an output that are not written yet.
pub(super) struct Cursor {
    next: *mut u8,
    room: usize,
    sizes: (usize, usize),
    convert: Convert,
    pad: Pattern,
}

impl Cursor {
    /// Appends a range of a run, and tells whether all of it survived.
    ///
    /// # Safety
    /// The run has the dtype that the recipe converts from.
    #[inline(always)]
    pub(super) unsafe fn copy(&mut self, run: Run<'_>, Range { start, end }: Range<usize>) -> bool {
        assert!(start <= end && end <= run.len);
        let to = self.take(end - start);
        // SAFETY: the range lies in the run, and the slots are the cursor's own.
        start == end
            || unsafe { (self.convert)(run.start.add(start * self.sizes.0), to, end - start) }
    }

    #[inline(always)]
    pub(super) fn pad(&mut self, count: usize) {
        let to = self.take(count);
        // SAFETY: the slots are the cursor's own, and the pattern is of their dtype.
        unsafe { self.pad.fill(to, count * self.sizes.1, None) };
    }

    /// Appends a run as `lane` has it, with padding that repeats its elements. After `false` the
    /// cursor must not be given back.
    ///
    /// # Safety
    /// As for [`Cursor::copy`].
    #[inline(always)]
    pub(super) unsafe fn repeat(&mut self, run: Run<'_>, lane: &Lane, mode: PadMode) -> bool {
        let (row, size) = (self.take(lane.before), self.sizes.1);
        // SAFETY: the caller's promise.
        if lane.len == 0 || !unsafe { self.copy(run, lane.start..lane.start + lane.len) } {
            return false;
        }
        self.take(lane.after());
        for Range { mut start, end } in [0..lane.before, lane.before + lane.len..lane.width] {
            while start < end {
                let stretch = lane.run_at(start, mode);
                let (input, step) = stretch.input.expect("only a constant has no input");
                let count = stretch.count.min(end - start);
                // SAFETY: the stretch reads what has just been written, and fills slots beside it.
                unsafe {
                    let from = row.add((lane.before + input - lane.start) * size);
                    copy_stretch((from, step), row.add(start * size), count, size);
                }
                start += count;
            }
        }
        true
    }

    #[inline(always)]
    fn take(&mut self, count: usize) -> *mut u8 {
        self.room = self.room.checked_sub(count).expect("the part has room");
        let slots = self.next;
        self.next = slots.wrapping_add(count * self.sizes.1);
        slots
    }
}

/// Copies `count` numbers of `size` bytes, each `step` from the one before.
#[inline(always)]
unsafe fn copy_stretch((from, step): (*const u8, isize), to: *mut u8, count: usize, size: usize) {
    #[inline(always)]
    unsafe fn backward<T: Copy>(from: *const u8, to: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        let (from, to) = unsafe { runs::<T, T>(from.cast::<T>().sub(count - 1).cast(), to, count) };
        to.iter_mut().zip(from.iter().rev()).for_each(|(slot, &value)| _ = slot.write(value));
    }
    // SAFETY: the caller has those numbers, and room for them elsewhere.
    unsafe {
        match (step, size) {
            (0, _) => Pattern::of(from, size).fill(to, count * size, None),
            (1, _) => to.copy_from_nonoverlapping(from, count * size),
            (_, 1) => backward::<u8>(from, to, count),
            (_, 2) => backward::<u16>(from, to, count),
            (_, 4) => backward::<u32>(from, to, count),
            _ => backward::<u64>(from, to, count),
        }
    }
}

struct Declined;

impl From<TensorError> for Declined {
    fn from(_: TensorError) -> Self {
        Declined
    }
}

type WritePart<'f> = dyn Fn(Range<usize>, Cursor) -> Option<Cursor> + Sync + 'f;

impl Recipe<'_> {
    /// Makes `out` a tensor of `shape`. `part` fills a cursor and gives it back, or declines.
    #[inline]
    pub(super) fn write(
        self,
        shape: &[usize],
        work: Work,
        out: &mut Tensor<'static>,
        part: &WritePart<'_>,
    ) -> bool {
        with_number!(self.to, T => self.write_as::<T>(shape, work, out, part).is_ok(), str => false)
    }

    fn write_as<T: Element>(
        self,
        shape: &[usize],
        work: Work,
        out: &mut Tensor<'static>,
        part: &WritePart<'_>,
    ) -> Result<(), Declined> {
        let convert = convert::kernel(self.from, T::DTYPE, self.mode).ok_or(Declined)?;
        let value = self.pad_value.map_or(Ok(T::default()), T::from_scalar)?;
        // SAFETY: `T` is a number.
        let pad = unsafe { Pattern::of((&raw const value).cast(), size_of::<T>()) };
        let sizes = (self.from.size(), size_of::<T>());
        out.write::<T, _>(shape, work, |range, writer| {
            let room = range.len();
            let next = writer.room(room).ok_or(Declined)?.as_mut_ptr().cast();
            let left = part(range, Cursor { next, room, sizes, convert, pad }).ok_or(Declined)?;
            // SAFETY: a cursor gives up room only as it writes it.
            unsafe { writer.advance(room - left.room) };
            Ok(())
        })
    }
}
