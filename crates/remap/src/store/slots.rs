//! A hash table of fixed-size keys, made for looking up many at once.
//!
//! It probes linearly and holds each id beside its key, so a lookup touches one cache line whose
//! address the hash alone gives. A general map has two dependent loads and no way to prefetch.

use std::hash::{BuildHasher, Hash};
use std::hint::select_unpredictable;
use std::mem;

use foldhash::quality::RandomState;
use tensorfeed_core_tensor::kernel::prefetch;

use super::{ABSENT, BLOCK, filled};
use crate::RemapError;

const SLOTS_PER_ENTRY: usize = 2;
const MIN_ENTRIES: usize = 8;

#[derive(Clone, Copy)]
struct Slot<W> {
    word: W,
    /// [`ABSENT`] in a free slot.
    id: i64,
}

#[derive(Clone, Default)]
pub(super) struct Slots<W> {
    /// Empty, or with one more at the end that stays free, where hopeless searches are sent.
    slots: Vec<Slot<W>>,
    len: usize,
    /// Seeded for each table, so no set of keys is bad for all of them.
    hasher: RandomState,
}

impl<W: Copy + Default + Eq + Hash> Slots<W> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        (self.len + 1) * SLOTS_PER_ENTRY >= self.slots.len()
    }

    /// Makes room for twice as many entries, or for `expected` if that is more.
    #[cold]
    pub(super) fn grow(&mut self, expected: usize) -> Result<(), RemapError> {
        let entries = expected.max(2 * self.len).max(MIN_ENTRIES);
        let free = Slot { word: W::default(), id: ABSENT };
        let slots = filled(free, entries.saturating_mul(SLOTS_PER_ENTRY).saturating_add(1))?;
        // Homes keep their order when the table grows, so this writes from front to back.
        for slot in mem::replace(&mut self.slots, slots) {
            if slot.id != ABSENT {
                let at = self.find(slot.word);
                self.slots[at] = slot;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn get(&self, word: W) -> Option<i64> {
        if self.slots.is_empty() {
            return None;
        }
        present(self.slots[self.find(word)].id)
    }

    /// Looks up the words of at most [`BLOCK`] keys. `word_of` also tells whether its word counts.
    ///
    /// No branch here depends on a key: a mispredicted one costs more than a whole lookup. Keys
    /// that meet another in their slot are noted, and go one slot further in each later round.
    #[inline(always)]
    pub(super) fn get_block<K>(
        &self,
        keys: &[K],
        word_of: impl Fn(&K) -> (W, bool),
        ids: &mut [i64; BLOCK],
    ) {
        let slots = self.slots.as_slice();
        let Some(end) = slots.len().checked_sub(1) else { return ids.fill(ABSENT) };
        let mut words = [W::default(); BLOCK];
        let mut places = [0; BLOCK];
        for ((key, word), place) in keys.iter().zip(&mut words).zip(&mut places) {
            let counts;
            (*word, counts) = word_of(key);
            *place = select_unpredictable(counts, self.home(*word), end);
            prefetch(&slots[*place].word);
            if !size_of::<Slot<W>>().is_power_of_two() {
                prefetch(&slots[*place].id);
            }
        }

        let mut unsettled = [0_u8; BLOCK];
        let mut probe = |key: usize, place: usize| {
            let slot = &slots[place];
            ids[key] = slot.id;
            usize::from((slot.word != words[key]) & (slot.id != ABSENT))
        };
        let mut count = 0;
        for (key, &place) in places.iter().enumerate().take(keys.len()) {
            unsettled[count % BLOCK] = key as u8;
            count += probe(key, place);
        }
        while count > 0 {
            for turn in 0..mem::take(&mut count) {
                let key = usize::from(unsettled[turn % BLOCK]);
                places[key] = self.next(places[key]);
                unsettled[count % BLOCK] = key as u8;
                count += probe(key, places[key]);
            }
        }
    }

    /// The table must not be full, and `id` not [`ABSENT`].
    #[inline]
    pub(super) fn insert(&mut self, word: W, id: i64) -> Option<i64> {
        let at = self.find(word);
        let previous = present(mem::replace(&mut self.slots[at], Slot { word, id }).id);
        self.len += usize::from(previous.is_none());
        previous
    }

    pub(super) fn remove(&mut self, word: W) -> Option<i64> {
        let id = self.get(word)?;
        let mut at = self.find(word);
        self.slots[at].id = ABSENT;
        self.len -= 1;
        // A search stops at a free slot, so the rest of the run finds its places again.
        loop {
            at = self.next(at);
            let Some(moved) = present(mem::replace(&mut self.slots[at].id, ABSENT)) else {
                return Some(id);
            };
            let word = self.slots[at].word;
            let place = self.find(word);
            self.slots[place] = Slot { word, id: moved };
        }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (W, i64)> {
        self.slots.iter().filter_map(|slot| Some((slot.word, present(slot.id)?)))
    }

    /// The slot that holds `word`, or else the free one that would.
    #[inline(always)]
    fn find(&self, word: W) -> usize {
        let mut at = self.home(word);
        while self.slots[at].word != word && self.slots[at].id != ABSENT {
            at = self.next(at);
        }
        at
    }

    #[inline(always)]
    fn home(&self, word: W) -> usize {
        ((u128::from(self.hasher.hash_one(word)) * (self.slots.len() - 1) as u128) >> 64) as usize
    }

    #[inline(always)]
    fn next(&self, at: usize) -> usize {
        select_unpredictable(at + 2 == self.slots.len(), 0, at + 1)
    }
}

#[inline(always)]
fn present(id: i64) -> Option<i64> {
    (id != ABSENT).then_some(id)
}
