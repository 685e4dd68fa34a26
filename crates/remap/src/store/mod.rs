//! Where a table's entries live.
//!
//! Nearly all are in a flat array, as a 32-bit code that a block of keys finds without a branch.
//! The few that do not suit it, such as long text, spill into an ordinary hash map.

mod buckets;
pub(crate) mod code;
mod integers;
mod text;

use std::collections::HashMap;
use std::hash::Hash;

use foldhash::fast::RandomState;
use tensorfeed_core_tensor::Scalar;
use tensorfeed_core_tensor::kernel::{Writer, prefer_huge_pages};

use self::code::{Code, NO_CODE, decode};
use self::integers::Integers;
use self::text::Texts;
use crate::key::KeyRef;
use crate::{Id, Key, KeyKind, RemapError};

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
        match self.code(key) {
            NO_CODE => self.get_spilled(key),
            code => Some(decode(code)),
        }
    }

    #[inline(always)]
    pub(crate) fn code(&self, key: KeyRef<'_>) -> Code {
        match (self, key) {
            (Store::Text(texts), KeyRef::Text(text)) => texts.code(text),
            (Store::Integer(integers), KeyRef::Integer(integer)) => integers.code(integer),
            _ => NO_CODE,
        }
    }

    /// One lookup takes about as long as moving this many bytes.
    pub(crate) fn bytes_per_lookup(&self) -> usize {
        match self {
            Store::Text(_) => 128,
            Store::Integer(integers) if integers.is_hashed() => 64,
            Store::Integer(_) => 24,
        }
    }

    /// The code of each key. The slices have one length.
    #[inline]
    pub(crate) fn codes<K: Key<Via>, Via>(&self, keys: &[K], codes: &mut [Code]) {
        match self {
            // The conditions keep a search from being compiled for keys that can never match.
            Store::Text(texts) if const { K::MAY_BE_TEXT } => texts.codes(keys, codes),
            Store::Integer(integers) if const { K::MAY_BE_INTEGER } => integers.codes(keys, codes),
            _ => codes.fill(NO_CODE),
        }
    }

    /// Appends ids for as long as an array holds them and they fit, and gives their number. Unlike
    /// a pass for codes and one for ids, this waits for the array and the output at once.
    #[inline]
    pub(crate) fn write_from_array<K: Key<Via>, Via, T: Id>(
        &self,
        keys: &[K],
        ids: &mut Writer<'_, T>,
    ) -> usize {
        match self {
            Store::Integer(integers) if const { K::MAY_BE_INTEGER } => {
                integers.write_from_array(keys, ids)
            }
            _ => 0,
        }
    }

    /// The id of a key that has no code.
    #[inline(always)]
    pub(crate) fn get_spilled(&self, key: KeyRef<'_>) -> Option<i64> {
        match (self, key) {
            (Store::Text(texts), KeyRef::Text(text)) => texts.get_spilled(text),
            (Store::Integer(integers), KeyRef::Integer(integer)) => integers.get_spilled(integer),
            _ => None,
        }
    }

    /// Gives the id that the key had. `expected` is how many entries there will likely be.
    #[inline(always)]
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
pub(crate) fn try_insert<K: Hash + Eq, V>(
    map: &mut Map<K, V>,
    key: K,
    value: V,
) -> Result<Option<V>, RemapError> {
    map.try_reserve(1).map_err(|_| RemapError::Allocation { entries: map.len() + 1 })?;
    Ok(map.insert(key, value))
}

/// Like [`try_insert`], with a copy of `text` as the key.
#[inline]
pub(crate) fn try_insert_text<V>(
    map: &mut Map<Box<str>, V>,
    text: &str,
    value: V,
) -> Result<Option<V>, RemapError> {
    let (mut key, entries) = (String::new(), map.len() + 1);
    key.try_reserve_exact(text.len()).map_err(|_| RemapError::Allocation { entries })?;
    key.push_str(text);
    try_insert(map, key.into_boxed_str(), value)
}

/// An array that will be read at random.
fn filled<T: Copy>(value: T, entries: usize) -> Result<Vec<T>, RemapError> {
    let mut array = Vec::new();
    array.try_reserve_exact(entries).map_err(|_| RemapError::Allocation { entries })?;
    prefer_huge_pages(array.spare_capacity_mut());
    array.resize(entries, value);
    Ok(array)
}
