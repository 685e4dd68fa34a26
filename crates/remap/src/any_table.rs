//! The table for keys that are neither text nor integers.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::hash::Hash;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tensorfeed_core_tensor::Scalar;

use crate::lookup::{checked, fill_each, missing};
use crate::miss::Miss;
use crate::store::{Map, try_insert};
use crate::table::{Stored, checked_id};
use crate::{Id, RemapError};

/// Maps keys of any hashable type to ids. An error holds a key's `Debug` text.
///
/// It has no buckets, because Rust's `Hash` differs between platforms and releases.
///
/// ```
/// use tensorfeed_remap::AnyTable;
///
/// let bigrams = AnyTable::from_pairs([(('t', 'h'), 1), (('h', 'e'), 2)])?.default_id(0);
/// assert_eq!(bigrams.remap("them".chars().zip("hem".chars()))?, [1, 2, 0]);
/// # Ok::<(), tensorfeed_remap::RemapError>(())
/// ```
#[derive(Clone, Debug)]
pub struct AnyTable<K> {
    ids: Map<K>,
    default_id: Option<i64>,
}

impl<K: Hash + Eq + Debug> AnyTable<K> {
    /// An empty table, in which a miss is an error.
    pub fn new() -> Self {
        Self::default()
    }

    /// A table of keys and their ids, which may be of any integer type.
    ///
    /// # Errors
    /// If a key has two ids, or an id does not fit `i64`.
    pub fn from_pairs(
        pairs: impl IntoIterator<Item = (K, impl Into<Scalar>)>,
    ) -> Result<Self, RemapError> {
        let (mut table, pairs) = (Self::new(), pairs.into_iter());
        let entries = pairs.size_hint().0;
        table.ids.try_reserve(entries).map_err(|_| RemapError::Allocation { entries })?;
        for (key, id) in pairs {
            let second = checked_id(id.into(), || describe(&key))?;
            match table.get(&key) {
                Some(first) if first != second => {
                    return Err(RemapError::TwoIds { key: describe(&key), first, second });
                }
                _ => table.insert(key, second)?,
            };
        }
        Ok(table)
    }

    /// Gives this id to every key that is not in the table.
    #[must_use]
    pub fn default_id(self, id: i64) -> Self {
        AnyTable { default_id: Some(id), ..self }
    }

    /// Sets a key's id, and gives the one that it had.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn insert(&mut self, key: K, id: i64) -> Result<Option<i64>, RemapError> {
        try_insert(&mut self.ids, key, id)
    }

    /// Takes a key out, and gives the id that it had.
    pub fn remove(&mut self, key: &K) -> Option<i64> {
        self.ids.remove(key)
    }

    /// The id of a key that is in the table. The default id plays no part.
    pub fn get(&self, key: &K) -> Option<i64> {
        self.ids.get(key).copied()
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Every key with its id, in no set order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, i64)> {
        self.ids.iter().map(|(key, &id)| (key, id))
    }

    /// The id of each key of a slice or an iterator.
    ///
    /// # Errors
    /// If a key is missing and there is no default id.
    pub fn remap(&self, keys: impl IntoIterator<Item: Borrow<K>>) -> Result<Vec<i64>, RemapError> {
        let mut ids = Vec::new();
        self.remap_into(keys, &mut ids).map(|_| ids)
    }

    /// Replaces the contents of `ids`, of any integer type, and gives the number of misses.
    ///
    /// # Errors
    /// As for [`AnyTable::remap`], or if an id or the default id does not fit `T`. `ids` is then
    /// empty.
    pub fn remap_into<Q: Borrow<K>, T: Id>(
        &self,
        keys: impl IntoIterator<Item = Q>,
        ids: &mut Vec<T>,
    ) -> Result<usize, RemapError> {
        ids.clear();
        self.miss().check_fits::<T>()?;
        let mut misses = 0;
        let id_of = |key: Q, position| {
            let key = key.borrow();
            let id = self.get(key).or_else(|| self.default_id.inspect(|_| misses += 1));
            let id = id.ok_or_else(|| missing(describe(key), position))?;
            checked(id, position, || describe(key))
        };
        fill_each(keys.into_iter(), id_of, ids)?;
        Ok(misses)
    }

    fn miss(&self) -> Miss {
        self.default_id.map_or(Miss::Error, Miss::DefaultId)
    }
}

fn describe(key: &impl Debug) -> Scalar {
    format!("{key:?}").into()
}

impl<K> Default for AnyTable<K> {
    fn default() -> Self {
        AnyTable { ids: Map::default(), default_id: None }
    }
}

impl<K: Hash + Eq> PartialEq for AnyTable<K> {
    fn eq(&self, other: &Self) -> bool {
        self.default_id == other.default_id && self.ids == other.ids
    }
}

impl<K: Hash + Eq> Eq for AnyTable<K> {}

/// Entries are sorted by id.
impl<K: Hash + Eq + Debug + Serialize> Serialize for AnyTable<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries: Vec<_> = self.iter().collect();
        entries.sort_unstable_by_key(|&(_, id)| id);
        // Keys have no order of their own, and equal tables should be stored alike.
        for same_id in entries.chunk_by_mut(|a, b| a.1 == b.1) {
            same_id.sort_by_cached_key(|(key, _)| format!("{key:?}"));
        }
        Stored { entries, miss: self.miss() }.serialize(serializer)
    }
}

impl<'de, K: Hash + Eq + Debug + Deserialize<'de>> Deserialize<'de> for AnyTable<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { entries, miss } = Stored::deserialize(deserializer)?;
        let table = Self::from_pairs(entries).map_err(de::Error::custom)?;
        match miss {
            Miss::Error => Ok(table),
            Miss::DefaultId(id) => Ok(table.default_id(id)),
            Miss::Buckets { .. } => Err(de::Error::custom("buckets need text or integer keys")),
        }
    }
}
