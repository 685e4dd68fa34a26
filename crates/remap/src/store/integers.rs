//! Integer keys: an array indexed by the key while they are small and close, and else hashed.

use std::mem;

use super::slots::Slots;
use super::{ABSENT, BLOCK, Map, filled, try_insert};
use crate::key::KeyRef;
use crate::{Key, RemapError};

/// A place in the dense array that no key has.
const HOLE: i32 = i32::MIN;

#[derive(Clone, Default)]
pub(crate) struct Integers {
    /// At most one of `dense` and `slots` holds entries.
    dense: Vec<i32>,
    dense_len: usize,
    slots: Slots<u64>,
    /// Whether a word with its top bit set is negative or above `i64::MAX`. The first such key
    /// decides, and keys of the other sort spill.
    signed: Option<bool>,
    pub(super) spill: Map<i128>,
}

impl Integers {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.dense_len + self.slots.len() + self.spill.len()
    }

    #[inline(always)]
    pub(super) fn get(&self, key: i128) -> Option<i64> {
        let found = match self.get_dense(key) {
            HOLE if self.has_word(key) => self.slots.get(key as u64),
            HOLE => None,
            id => Some(id.into()),
        };
        found.or_else(|| self.spill.get(&key).copied())
    }

    pub(super) fn get_block<K: Key<Via>, Via>(&self, keys: &[K], ids: &mut [i64; BLOCK]) {
        let integer = |key: &K| match key.as_key() {
            KeyRef::Integer(key) => key,
            _ => i128::MAX,
        };
        if self.dense.is_empty() {
            let word_of = |key: &K| (integer(key) as u64, self.has_word(integer(key)));
            return self.slots.get_block(keys, word_of, ids);
        }
        for (id, key) in ids.iter_mut().zip(keys) {
            *id = match self.get_dense(integer(key)) {
                HOLE => ABSENT,
                id => id.into(),
            };
        }
    }

    #[inline]
    pub(super) fn insert(
        &mut self,
        key: i128,
        id: i64,
        expected: usize,
    ) -> Result<Option<i64>, RemapError> {
        if !(i64::MIN.into()..=u64::MAX.into()).contains(&key) {
            return Err(RemapError::KeyRange { key });
        }
        if self.signed.is_none() && !(0..=i64::MAX.into()).contains(&key) {
            self.signed = Some(key < 0);
        }
        if id == ABSENT || !self.has_word(key) {
            let spilled = try_insert(&mut self.spill, key, id)?;
            return Ok(spilled.or_else(|| self.remove_word(key)));
        }
        let word = key as u64;
        let is_dense = |this: &Self| suits_dense(word, id, this.dense.len());
        if self.slots.is_full() && !is_dense(self) {
            self.rebuild(word, id, expected)?;
        }
        let previous = if is_dense(self) {
            let previous = mem::replace(&mut self.dense[word as usize], id as i32);
            self.dense_len += usize::from(previous == HOLE);
            (previous != HOLE).then_some(previous.into())
        } else {
            self.slots.insert(word, id)
        };
        Ok(previous.or_else(|| self.remove_spilled(key)))
    }

    pub(super) fn remove(&mut self, key: i128) -> Option<i64> {
        self.remove_word(key).or_else(|| self.remove_spilled(key))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (i128, i64)> {
        let spilled = self.spill.iter().map(|(&key, &id)| (key, id));
        self.words().map(|(word, id)| (self.key_of(word), id)).chain(spilled)
    }

    #[inline(always)]
    fn get_dense(&self, key: i128) -> i32 {
        usize::try_from(key).ok().and_then(|key| self.dense.get(key)).copied().unwrap_or(HOLE)
    }

    #[inline(always)]
    fn key_of(&self, word: u64) -> i128 {
        if self.signed == Some(true) { (word as i64).into() } else { word.into() }
    }

    #[inline(always)]
    fn has_word(&self, key: i128) -> bool {
        self.key_of(key as u64) == key
    }

    fn words(&self) -> impl Iterator<Item = (u64, i64)> {
        let dense = (0..).zip(&self.dense).filter(|&(_, &id)| id != HOLE);
        dense.map(|(word, &id)| (word, id.into())).chain(self.slots.entries())
    }

    fn remove_word(&mut self, key: i128) -> Option<i64> {
        if self.get_dense(key) != HOLE {
            self.dense_len -= 1;
            return Some(mem::replace(&mut self.dense[key as usize], HOLE).into());
        }
        self.has_word(key).then(|| self.slots.remove(key as u64))?
    }

    #[inline]
    fn remove_spilled(&mut self, key: i128) -> Option<i64> {
        if self.spill.is_empty() { None } else { self.spill.remove(&key) }
    }

    /// Makes room for one more entry, in whichever form suits them all. Either form at least
    /// doubles, so that a series of changes takes linear time.
    #[cold]
    fn rebuild(&mut self, word: u64, id: i64, expected: usize) -> Result<(), RemapError> {
        let len = self.dense_len + self.slots.len();
        // Up to this size the dense array takes no more memory than slots would.
        let limit = expected.max(len).saturating_mul(8).saturating_add(1024);
        let largest = self.words().chain([(word, id)]).try_fold(0, |largest, (word, id)| {
            suits_dense(word, id, limit).then_some(largest.max(word as usize))
        });
        if let Some(largest) = largest {
            let mut dense = filled(HOLE, (largest + 1).max(2 * self.dense.len()).max(expected))?;
            self.words().for_each(|(word, id)| dense[word as usize] = id as i32);
            (self.dense, self.dense_len, self.slots) = (dense, len, Slots::default());
        } else {
            self.slots.grow(expected.max(2 * len))?;
            let dense = (0..).zip(mem::take(&mut self.dense));
            for (word, id) in dense.filter(|&(_, id)| id != HOLE) {
                self.slots.insert(word, id.into());
            }
            self.dense_len = 0;
        }
        Ok(())
    }
}

#[inline(always)]
fn suits_dense(word: u64, id: i64, len: usize) -> bool {
    word < len as u64 && i32::try_from(id).is_ok_and(|id| id != HOLE)
}
