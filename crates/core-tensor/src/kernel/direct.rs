//! The short way from contiguous numbers to an output, for calls whose cost is mostly fixed.
//!
//! It sets up nothing for other layouts and explains no failure. A caller that gets `false` takes
//! the general way, through a `Frame`.

use std::marker::PhantomData;
use std::mem;
use std::ops::Range;

use super::Work;
use super::convert::{self, Convert};
use super::fill::Pattern;
use crate::{CastMode, DType, Element, Scalar, Tensor, TensorError, with_number};

/// A longer run gains from being converted in pieces.
const MAX_RUN: usize = 4096;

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
    /// All of a tensor's elements.
    #[inline(always)]
    fn of(tensor: &'a Tensor<'_>) -> Option<Self> {
        Run::new(tensor.data.slice_start()?, tensor.len())
    }

    /// A tensor of rank 1 that borrows its elements.
    #[inline(always)]
    pub(super) fn of_sequence(tensor: Tensor<'a>) -> Option<Self> {
        let (&[len], Some(start)) = (tensor.shape(), tensor.data.slice_start()) else {
            return None;
        };
        if !tensor.is_borrowed() || tensor.shape.spilled() {
            return None;
        }
        // It has nothing to free, and without its destructor it need not be built at all.
        mem::forget(tensor);
        Run::new(start, len)
    }

    #[inline(always)]
    fn new(start: *const u8, len: usize) -> Option<Self> {
        (len <= MAX_RUN).then_some(Run { start, len, owner: PhantomData })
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

    #[inline(always)]
    fn take(&mut self, count: usize) -> *mut u8 {
        self.room = self.room.checked_sub(count).expect("the part has room");
        let slots = self.next;
        self.next = slots.wrapping_add(count * self.sizes.1);
        slots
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

/// Casts a small, contiguous tensor of numbers.
#[inline]
pub(crate) fn cast_directly(
    tensor: &Tensor<'_>,
    (to, mode): (DType, CastMode),
    out: &mut Tensor<'static>,
) -> bool {
    let Some(run) = Run::of(tensor) else { return false };
    let recipe = Recipe { from: tensor.dtype(), to, mode, pad_value: None };
    recipe.write(tensor.shape(), Work::SMALL, out, &|range, mut cursor| {
        // SAFETY: the recipe has the tensor's dtype.
        unsafe { cursor.copy(run, range) }.then_some(cursor)
    })
}
