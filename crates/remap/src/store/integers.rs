//! Integer keys: an array indexed by the key while they are small and close, and else hashed.

use std::mem;

use tensorfeed_core_tensor::Number;
use tensorfeed_core_tensor::kernel::Writer;

use super::buckets::Buckets;
use super::code::{Code, NO_CODE, decode, encode, fits};
use super::{Map, filled, try_insert};
use crate::key::KeyRef;
use crate::{Id, Key, RemapError};

#[derive(Clone, Default)]
pub(crate) struct Integers {
    words: Words,
    /// Whether a word with its top bit set is negative or above `i64::MAX`. The first such key
    /// decides, and keys of the other sort spill.
    signed: Option<bool>,
    spill: Map<i128>,
}

impl Integers {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.words.len() + self.spill.len()
    }

    pub(super) fn is_hashed(&self) -> bool {
        matches!(self.words, Words::Hashed(_))
    }

    #[inline(always)]
    pub(super) fn code(&self, key: i128) -> Code {
        match &self.words {
            Words::Hashed(buckets) if self.has_word(key) => buckets.code(key as u64),
            Words::Hashed(_) => NO_CODE,
            Words::Narrow(dense) => dense.code(key),
            Words::Wide(dense) => dense.code(key),
        }
    }

    #[inline(never)]
    pub(super) fn codes<K: Key<Via>, Via>(&self, keys: &[K], codes: &mut [Code]) {
        match &self.words {
            Words::Narrow(dense) => dense.codes(keys, codes),
            Words::Wide(dense) => dense.codes(keys, codes),
            Words::Hashed(buckets) => {
                buckets.codes(keys, |_, key| integer(key) as u64, codes);
                if self.signed == Some(true) {
                    clear_unless::<i64, _>(keys, codes);
                } else {
                    clear_unless::<u64, _>(keys, codes);
                }
            }
        }
    }

    /// See [`Store::write_from_array`](super::Store::write_from_array).
    #[inline]
    pub(super) fn write_from_array<K: Key<Via>, Via, T: Id>(
        &self,
        keys: &[K],
        ids: &mut Writer<'_, T>,
    ) -> usize {
        match &self.words {
            Words::Narrow(dense) => dense.write(keys, ids),
            Words::Wide(dense) => dense.write(keys, ids),
            Words::Hashed(_) => 0,
        }
    }

    #[inline]
    pub(super) fn get_spilled(&self, key: i128) -> Option<i64> {
        match &self.words {
            Words::Hashed(buckets) if self.has_word(key) => buckets.get_spilled(key as u64),
            _ => self.spill.get(&key).copied(),
        }
    }

    #[inline(always)]
    pub(super) fn insert(
        &mut self,
        key: i128,
        id: i64,
        expected: usize,
    ) -> Result<Option<i64>, RemapError> {
        if self.signed.is_none() && !(0..=i64::MAX.into()).contains(&key) {
            self.signed = Some(key < 0);
        }
        if self.has_word(key) {
            self.words.insert(key as u64, id, expected)
        } else if (i64::MIN.into()..=u64::MAX.into()).contains(&key) {
            try_insert(&mut self.spill, key, id)
        } else {
            Err(RemapError::KeyRange { key })
        }
    }

    pub(super) fn remove(&mut self, key: i128) -> Option<i64> {
        if self.has_word(key) { self.words.remove(key as u64) } else { self.spill.remove(&key) }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (i128, i64)> {
        let spilled = self.spill.iter().map(|(&key, &id)| (key, id));
        self.words.entries().map(|(word, id)| (self.key_of(word), id)).chain(spilled)
    }

    #[inline(always)]
    fn key_of(&self, word: u64) -> i128 {
        if self.signed == Some(true) { (word as i64).into() } else { word.into() }
    }

    #[inline(always)]
    fn has_word(&self, key: i128) -> bool {
        self.key_of(key as u64) == key
    }
}

/// Takes back the codes of keys that are no `W`, and only share their bits with one. It compiles
/// to nothing if the keys' type rules that out.
#[inline(always)]
fn clear_unless<W: TryFrom<i128>, Via>(keys: &[impl Key<Via>], codes: &mut [Code]) {
    for (code, key) in codes.iter_mut().zip(keys) {
        if W::try_from(integer(key)).is_err() {
            *code = NO_CODE;
        }
    }
}

/// What is no integer becomes one that no table has.
#[inline(always)]
fn integer<Via>(key: &impl Key<Via>) -> i128 {
    match key.as_key() {
        KeyRef::Integer(key) => key,
        _ => i128::MAX,
    }
}

#[derive(Clone)]
enum Words {
    /// With 16-bit codes, most of a tokenizer's ids stay in the first-level cache.
    Narrow(Dense<u16>),
    Wide(Dense<Code>),
    Hashed(Buckets<u64, 6>),
}

impl Default for Words {
    fn default() -> Self {
        Words::Narrow(Dense { cells: Vec::new(), len: 0 })
    }
}

impl Words {
    #[inline]
    fn len(&self) -> usize {
        match self {
            Words::Narrow(dense) => dense.len,
            Words::Wide(dense) => dense.len,
            Words::Hashed(buckets) => buckets.len(),
        }
    }

    #[inline(always)]
    fn insert(&mut self, word: u64, id: i64, expected: usize) -> Result<Option<i64>, RemapError> {
        loop {
            let placed = match self {
                Words::Narrow(dense) => dense.insert(word, id),
                Words::Wide(dense) => dense.insert(word, id),
                Words::Hashed(buckets) if buckets.is_full() => None,
                Words::Hashed(buckets) => return buckets.insert(word, id),
            };
            match placed {
                Some(previous) => return Ok(previous),
                None => self.rebuild(word, id, expected)?,
            }
        }
    }

    fn remove(&mut self, word: u64) -> Option<i64> {
        match self {
            Words::Narrow(dense) => dense.remove(word),
            Words::Wide(dense) => dense.remove(word),
            Words::Hashed(buckets) => buckets.remove(word),
        }
    }

    fn entries(&self) -> Box<dyn Iterator<Item = (u64, i64)> + '_> {
        match self {
            Words::Narrow(dense) => Box::new(dense.entries()),
            Words::Wide(dense) => Box::new(dense.entries()),
            Words::Hashed(buckets) => Box::new(buckets.entries()),
        }
    }

    /// Makes room for one more entry, in the fastest form that suits them all. Each form leaves
    /// room to double, so that a series of changes takes linear time.
    #[cold]
    fn rebuild(&mut self, word: u64, id: i64, expected: usize) -> Result<(), RemapError> {
        let room = expected.max(self.len().saturating_mul(2));
        // Up to this size an array takes about as much memory as buckets would.
        let limit = room.saturating_mul(4).saturating_add(1024) as u64;
        let largest = self.entries().chain([(word, id)]).try_fold((0, 0), |largest, (word, id)| {
            (word < limit).then_some((word.max(largest.0), encode(id)?.max(largest.1)))
        });
        let cells = |word: u64| room.max(2 * (word as usize + 1));
        *self = match (largest, &mut *self) {
            (Some((word, code)), _) if code <= u16::MAX.into() => {
                Words::Narrow(Dense::new(cells(word), self.entries())?)
            }
            (Some((word, _)), _) => Words::Wide(Dense::new(cells(word), self.entries())?),
            (None, Words::Hashed(buckets)) => return buckets.grow(expected),
            (None, _) => {
                let mut buckets = Buckets::default();
                buckets.grow(room)?;
                self.entries().try_for_each(|(word, id)| buckets.insert(word, id).map(drop))?;
                Words::Hashed(buckets)
            }
        };
        Ok(())
    }
}

#[derive(Clone)]
struct Dense<C> {
    cells: Vec<C>,
    len: usize,
}

impl<C: Copy + Default + Into<Code> + TryFrom<Code>> Dense<C> {
    /// Every entry must have a cell, and a code that fits it.
    fn new(cells: usize, entries: impl Iterator<Item = (u64, i64)>) -> Result<Self, RemapError> {
        let mut dense = Dense { cells: filled(C::default(), cells)?, len: 0 };
        entries.for_each(|(word, id)| _ = dense.insert(word, id));
        Ok(dense)
    }

    #[inline(always)]
    fn code(&self, key: i128) -> Code {
        let cell = usize::try_from(key).ok().and_then(|key| self.cells.get(key));
        cell.map_or(NO_CODE, |&cell| cell.into())
    }

    fn codes<K: Key<Via>, Via>(&self, keys: &[K], codes: &mut [Code]) {
        for (code, key) in codes.iter_mut().zip(keys) {
            *code = self.code(integer(key));
        }
    }

    #[inline(never)]
    fn write<K: Key<Via>, Via, T: Id>(&self, keys: &[K], ids: &mut Writer<'_, T>) -> usize {
        let cells = &self.cells[..];
        ids.map_while(
            keys,
            #[inline(always)]
            move |key| {
                let code = (*cells.get(usize::try_from(integer(key)).ok()?)?).into();
                fits::<T>(code).then(|| decode(code).cast_lossy())
            },
        )
    }

    /// Gives the id that the word had, or `None` if the entry does not suit this array.
    #[inline(always)]
    fn insert(&mut self, word: u64, id: i64) -> Option<Option<i64>> {
        let previous = self.replace(word, C::try_from(encode(id)?).ok()?)?;
        self.len += usize::from(previous.is_none());
        Some(previous)
    }

    fn remove(&mut self, word: u64) -> Option<i64> {
        let id = self.replace(word, C::default())??;
        self.len -= 1;
        Some(id)
    }

    #[inline(always)]
    fn replace(&mut self, word: u64, cell: C) -> Option<Option<i64>> {
        let code = mem::replace(self.cells.get_mut(usize::try_from(word).ok()?)?, cell).into();
        Some((code != NO_CODE).then(|| decode(code)))
    }

    fn entries(&self) -> impl Iterator<Item = (u64, i64)> {
        let codes = (0..).zip(&self.cells).map(|(word, &cell)| (word, cell.into()));
        codes.filter(|&(_, code)| code != NO_CODE).map(|(word, code)| (word, decode(code)))
    }
}
