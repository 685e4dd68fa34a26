//! A cursor that fills uninitialised memory from front to back.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};

use super::memory::Streaming;
use super::vectorized;
use crate::Element;

/// One part of an output that is being written, each element once and in order.
///
/// A part that gets too few or too many elements makes [`Tensor::write`](crate::Tensor::write)
/// fail, so uninitialised memory and an earlier output's values can never be read.
pub struct Writer<'a, T> {
    slots: &'a mut [MaybeUninit<T>],
    /// The slots before this are initialised.
    filled: usize,
    /// Elements that were offered and had no room.
    excess: usize,
    pub(super) streaming: Option<Streaming>,
    /// Streamed stores have to be finished by the thread that made them.
    not_send: PhantomData<*mut T>,
}

impl<'a, T: Element> Writer<'a, T> {
    #[inline]
    pub(super) fn new(slots: &'a mut [MaybeUninit<T>], streaming: Option<Streaming>) -> Self {
        Writer { slots, filled: 0, excess: 0, streaming, not_send: PhantomData }
    }

    /// Appends one element.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        if let Some([slot]) = self.room(1) {
            slot.write(value);
            self.filled += 1;
        }
    }

    /// Appends `count` copies of `value`.
    #[inline]
    pub fn fill(&mut self, value: &T, count: usize) {
        const VECTOR_BYTES: usize = 32;
        let streaming = self.streaming_for(count);
        let Some(slots) = self.room(count) else { return };
        if let Some(streaming) = streaming {
            let line: [T; 64] = std::array::from_fn(|_| value.clone());
            let (from, to) = (line.as_ptr().cast(), slots.as_mut_ptr().cast());
            // SAFETY: `line` has at least 64 bytes, `T` is plain data or there would be no
            // streaming, and `self` finishes the stream before the slots can be read.
            unsafe { streaming.write::<true>(from, to, size_of_val(slots)) };
        } else if size_of_val(slots) < VECTOR_BYTES {
            fill(slots, value.clone());
        } else {
            let value = value.clone();
            vectorized(
                #[inline(always)]
                move || fill(slots, value),
            );
        }
        self.filled += count;
    }

    /// Appends a copy of `values`.
    #[inline]
    pub fn copy(&mut self, values: &[T]) {
        let streaming = self.streaming_for(values.len());
        let Some(slots) = self.room(values.len()) else { return };
        if let Some(streaming) = streaming {
            let (from, to) = (values.as_ptr().cast(), slots.as_mut_ptr().cast());
            // SAFETY: as in `fill`, and the two slices have one length.
            unsafe { streaming.write::<false>(from, to, size_of_val(values)) };
        } else {
            slots.write_clone_of_slice(values);
        }
        self.filled += values.len();
    }

    /// Appends `element(i)` for each `i` below `count`.
    #[inline(always)]
    pub fn generate(&mut self, count: usize, mut element: impl FnMut(usize) -> T) {
        let Some(slots) = self.room(count) else { return };
        if mem::needs_drop::<T>() {
            // Text is counted as it comes, so that a panic frees it.
            return (0..count).for_each(|index| self.push(element(index)));
        }
        for (index, slot) in slots.iter_mut().enumerate() {
            slot.write(element(index));
        }
        self.filled += count;
    }

    /// Appends `element(item)` for each of `items`. Inside [`vectorized`] it becomes vector code.
    #[inline(always)]
    pub fn map<S>(&mut self, items: &[S], mut element: impl FnMut(&S) -> T) {
        if mem::needs_drop::<T>() {
            return self.generate(items.len(), |index| element(&items[index]));
        }
        let Some(slots) = self.room(items.len()) else { return };
        for (slot, item) in slots.iter_mut().zip(items) {
            slot.write(element(item));
        }
        self.filled += items.len();
    }

    /// What this part holds so far.
    #[inline]
    pub fn written(&mut self) -> &mut [T] {
        if let Some(streaming) = self.streaming {
            streaming.finish();
        }
        // SAFETY: the slots before `filled` are initialised.
        unsafe { self.slots[..self.filled].assume_init_mut() }
    }

    /// Whether the output is so large that long calls of `fill` and `copy` go past the cache. A
    /// kernel then gains from composing blocks in a small buffer and copying those.
    #[inline]
    pub fn is_streaming(&self) -> bool {
        self.streaming.is_some()
    }

    /// The next `count` slots, which count as written once [`Self::advance`] says so.
    #[inline(always)]
    pub(super) fn room(&mut self, count: usize) -> Option<&mut [MaybeUninit<T>]> {
        let room = self.slots[self.filled..].get_mut(..count);
        if room.is_none() {
            self.excess = self.excess.saturating_add(count);
        }
        room
    }

    /// # Safety
    /// The next `count` slots exist and are initialised.
    #[inline(always)]
    pub(super) unsafe fn advance(&mut self, count: usize) {
        self.filled += count;
    }

    /// How many elements were offered, unless that is exactly the slots.
    #[inline]
    pub(super) fn miscount(&self) -> Option<usize> {
        let complete = self.filled == self.slots.len() && self.excess == 0;
        (!complete).then(|| self.filled.saturating_add(self.excess))
    }

    /// Hands the elements over to the owner of the slots.
    #[inline]
    pub(super) fn keep(mut self) {
        self.filled = 0;
    }

    #[inline(always)]
    fn streaming_for(&self, count: usize) -> Option<Streaming> {
        self.streaming.filter(|_| count >= Streaming::MIN_RUN_BYTES / size_of::<T>())
    }
}

impl<T> Drop for Writer<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(streaming) = self.streaming {
            streaming.finish();
        }
        // SAFETY: the slots before `filled` are initialised, and nobody else owns them.
        unsafe { self.slots[..self.filled].assume_init_drop() };
    }
}

#[inline(always)]
fn fill<T: Clone>(slots: &mut [MaybeUninit<T>], value: T) {
    for slot in slots {
        slot.write(value.clone());
    }
}
