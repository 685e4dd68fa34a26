//! Where a table's entries live.
//!
//! Nearly all are in a flat array that a block of keys can search without a branch. The few that
//! do not suit it, such as long text, spill into an ordinary hash map.

mod integers;
mod slots;
mod text;

use std::collections::HashMap;
use std::hash::Hash;

use foldhash::fast::RandomState;
use tensorfeed_core_tensor::Scalar;
use tensorfeed_core_tensor::kernel::prefer_huge_pages;

use self::integers::Integers;
use self::text::Texts;
use crate::key::KeyRef;
use crate::{Key, KeyKind, RemapError};

/// The keys that are looked up together. A byte indexes them.
pub(crate) const BLOCK: usize = 256;

/// Stands for "not in the array". An entry that really has this id spills.
pub(crate) const ABSENT: i64 = i64::MIN;

pub(crate) type Map<K, V = i64> = HashMap<K, V, RandomState>;

#[derive(Clone)]
pub(crate) enum Store {
    Text(Texts),
    Integer(Integers),
}

impl Default for Store {
    fn default() -> Self {
        Store::Text(Texts::default())
    }
}

impl Store {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        match self {
            Store::Text(texts) => texts.len(),
            Store::Integer(integers) => integers.len(),
        }
    }

    #[inline]
    pub(crate) fn kind(&self) -> Option<KeyKind> {
        (self.len() > 0).then_some(match self {
            Store::Text(_) => KeyKind::Text,
            Store::Integer(_) => KeyKind::Integer,
        })
    }

    #[inline]
    pub(crate) fn check_kind(&self, key: KeyRef<'_>) -> Result<(), RemapError> {
        let found = match key {
            KeyRef::Text(_) => KeyKind::Text,
            KeyRef::Integer(_) => KeyKind::Integer,
            KeyRef::Other(found) => return Err(RemapError::KeyDType { found }),
        };
        match self.kind() {
            Some(expected) if expected != found => Err(RemapError::WrongKind { expected, found }),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, key: KeyRef<'_>) -> Option<i64> {
        match (self, key) {
            (Store::Text(texts), KeyRef::Text(text)) => texts.get(text),
            (Store::Integer(integers), KeyRef::Integer(integer)) => integers.get(integer),
            _ => None,
        }
    }

    /// Gives each of at most [`BLOCK`] keys its id, or [`ABSENT`] if it is spilled or missing.
    #[inline]
    pub(crate) fn get_block<K: Key<Via>, Via>(&self, keys: &[K], ids: &mut [i64; BLOCK]) {
        match self {
            Store::Text(texts) => texts.get_block(keys, ids),
            Store::Integer(integers) => integers.get_block(keys, ids),
        }
    }

    #[inline]
    pub(crate) fn get_spilled(&self, key: KeyRef<'_>) -> Option<i64> {
        match (self, key) {
            (Store::Text(texts), KeyRef::Text(text)) => texts.spill.get(text).copied(),
            (Store::Integer(integers), KeyRef::Integer(key)) => integers.spill.get(&key).copied(),
            _ => None,
        }
    }

    /// Gives the id that the key had. `expected` is how many entries there will likely be.
    #[inline]
    pub(crate) fn insert(
        &mut self,
        key: KeyRef<'_>,
        id: i64,
        expected: usize,
    ) -> Result<Option<i64>, RemapError> {
        loop {
            match (&mut *self, key) {
                (Store::Text(texts), KeyRef::Text(text)) => {
                    return texts.insert(text, id, expected);
                }
                (Store::Integer(integers), KeyRef::Integer(integer)) => {
                    return integers.insert(integer, id, expected);
                }
                _ => self.check_kind(key)?,
            }
            // An empty table takes the kind of its first key.
            *self = match self {
                Store::Text(_) => Store::Integer(Integers::default()),
                Store::Integer(_) => Store::Text(Texts::default()),
            };
        }
    }

    pub(crate) fn remove(&mut self, key: KeyRef<'_>) -> Option<i64> {
        match (self, key) {
            (Store::Text(texts), KeyRef::Text(text)) => texts.remove(text),
            (Store::Integer(integers), KeyRef::Integer(integer)) => integers.remove(integer),
            _ => None,
        }
    }

    pub(crate) fn sorted_entries(&self) -> Vec<(Scalar, i64)> {
        fn sorted<K: Ord>(mut entries: Vec<(K, i64)>, wrap: fn(K) -> Scalar) -> Vec<(Scalar, i64)> {
            entries.sort_unstable();
            entries.into_iter().map(|(key, id)| (wrap(key), id)).collect()
        }
        match self {
            Store::Text(texts) => sorted(texts.entries().collect(), Scalar::Text),
            Store::Integer(integers) => sorted(integers.entries().collect(), Scalar::Int),
        }
    }
}

#[inline]
pub(crate) fn try_insert<K: Hash + Eq>(
    map: &mut Map<K>,
    key: K,
    id: i64,
) -> Result<Option<i64>, RemapError> {
    map.try_reserve(1).map_err(|_| RemapError::Allocation { entries: map.len() + 1 })?;
    Ok(map.insert(key, id))
}

/// An array that will be read at random.
fn filled<T: Copy>(value: T, entries: usize) -> Result<Vec<T>, RemapError> {
    let mut array = Vec::new();
    array.try_reserve_exact(entries).map_err(|_| RemapError::Allocation { entries })?;
    prefer_huge_pages(array.spare_capacity_mut());
    array.resize(entries, value);
    Ok(array)
}
