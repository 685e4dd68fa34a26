//! A cursor that fills uninitialised memory from front to back.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};

use super::fill::Pattern;
use super::memory::{MIN_STREAMS_BYTES, Streaming, copy_bytes, fence};
use crate::{Element, Number};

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

    /// Appends `count` copies of `value`. Inside [`vectorized`](super::vectorized) its stores
    /// are wider.
    #[inline(always)]
    pub fn fill(&mut self, value: &T, count: usize) {
        let streaming = self.streaming;
        let Some(slots) = self.room(count) else { return };
        if mem::needs_drop::<T>() {
            slots.fill_with(|| MaybeUninit::new(value.clone()));
        } else {
            let (to, bytes) = (slots.as_mut_ptr().cast(), size_of_val(slots));
            // SAFETY: `T` is a number, and `self` finishes the stream before the slots are read.
            unsafe {
                let pattern = Pattern::of(std::ptr::from_ref(value).cast(), size_of::<T>());
                pattern.fill(to, bytes, streaming);
            }
        }
        self.filled += count;
    }

    /// Appends a copy of `values`.
    #[inline]
    pub fn copy(&mut self, values: &[T]) {
        let streaming = Streaming::for_run(self.streaming, size_of_val(values));
        let Some(slots) = self.room(values.len()) else { return };
        if mem::needs_drop::<T>() {
            slots.write_clone_of_slice(values);
        } else {
            let (from, to) = (values.as_ptr().cast(), slots.as_mut_ptr().cast());
            // SAFETY: `T` is a number, the two slices have one length, and `self` finishes the
            // stream before the slots are read.
            unsafe {
                match streaming {
                    Some(streaming) => streaming.write::<false>(from, to, size_of_val(values)),
                    None => copy_bytes(from, to, size_of_val(values)),
                }
            }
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

    /// Appends `element(item)` for each of `items`. Inside [`vectorized`](super::vectorized)
    /// it becomes vector code.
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

    /// As [`map`](Self::map), in no set order. It reads a long input from two places at once, since
    /// one stream leaves the prefetchers idle.
    #[inline(always)]
    pub fn map_unordered<S>(&mut self, items: &[S], element: impl Fn(&S) -> T)
    where
        T: Number,
    {
        const GROUP: usize = 64;
        let half =
            if size_of_val(items) < MIN_STREAMS_BYTES { 0 } else { items.len() / (2 * GROUP) };
        let (items, rest) = items.split_at(2 * half * GROUP);
        let Some(slots) = self.room(items.len()) else { return };
        let (slots, items) = (slots.as_chunks_mut::<GROUP>().0, items.as_chunks::<GROUP>().0);
        for first in 0..half {
            for group in [first, half + first] {
                let (slots, items) = (&mut slots[group], &items[group]);
                for at in 0..GROUP {
                    slots[at].write(element(&items[at]));
                }
            }
        }
        self.filled += 2 * half * GROUP;
        self.map(rest, element);
    }

    /// Appends `element(item)` for each of `items` until that is `None`, and gives how many it was.
    /// The part needs room for all of them.
    #[inline(always)]
    pub fn map_while<S>(&mut self, items: &[S], mut element: impl FnMut(&S) -> Option<T>) -> usize
    where
        T: Number,
    {
        // The compiler does not unroll a loop that has several exits.
        const GROUP: usize = 8;
        let Some(slots) = self.room(items.len()) else { return 0 };
        let mut done = 0;
        let mut map = |slots: &mut [MaybeUninit<T>], items: &[S]| {
            for at in 0..items.len() {
                slots[at].write(element(&items[at])?);
                done += 1;
            }
            Some(())
        };
        let ((groups, rest), (slots, last_slots)) =
            (items.as_chunks::<GROUP>(), slots.as_chunks_mut::<GROUP>());
        if slots.iter_mut().zip(groups).all(|(slots, group)| map(slots, group).is_some()) {
            map(last_slots, rest);
        }
        self.filled += done;
        done
    }

    /// What this part holds so far.
    #[inline]
    pub fn written(&mut self) -> &mut [T] {
        if self.is_streaming() {
            fence();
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
}

impl<T> Drop for Writer<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.streaming.is_some() {
            fence();
        }
        // SAFETY: the slots before `filled` are initialised, and nobody else owns them.
        unsafe { self.slots[..self.filled].assume_init_drop() };
    }
}
