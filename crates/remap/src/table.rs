//! The table of text or integer keys: building, changing and storing it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tensorfeed_core_tensor::Scalar;

use crate::key::KeyRef;
use crate::miss::Miss;
use crate::store::Store;
use crate::{Key, KeyKind, RemapError};

/// Maps text or integers to ids.
///
/// The first key decides which of the two. Integers match by value, so `5_u8` finds `5_i64`, and
/// `-1` does not find `u64::MAX`. Several keys may share an id.
///
/// ```
/// use tensorfeed_remap::Table;
///
/// let mut table = Table::from_pairs([(u64::MAX, 7), (3, -1)])?.default_id(0);
/// table.insert(-1, 8)?;
/// assert_eq!(table.remap(&[3, -1, 4])?, [-1, 8, 0]);
/// assert!(table.remap(&["3"]).is_err());
/// # Ok::<(), tensorfeed_remap::RemapError>(())
/// ```
#[derive(Clone, Default)]
pub struct Table {
    pub(crate) store: Store,
    pub(crate) miss: Miss,
}

impl Table {
    /// An empty table, in which a miss is an error.
    pub fn new() -> Self {
        Self::default()
    }

    /// A table of keys and their ids, which may be of any integer type.
    ///
    /// # Errors
    /// If a key has two ids, the keys are of mixed kinds, or an id does not fit `i64`.
    pub fn from_pairs<K: Key<Via>, Via>(
        pairs: impl IntoIterator<Item = (K, impl Into<Scalar>)>,
    ) -> Result<Self, RemapError> {
        let pairs = pairs.into_iter();
        let (mut table, expected) = (Table::new(), pairs.size_hint().0);
        for (key, id) in pairs {
            let key = key.as_key();
            table.define(key, checked_id(id.into(), || key.to_scalar())?, expected)?;
        }
        Ok(table)
    }

    /// A table in which each key's id is its position.
    ///
    /// # Errors
    /// If a key comes twice, or the keys are of mixed kinds.
    pub fn from_keys<K: Key<Via>, Via>(
        keys: impl IntoIterator<Item = K>,
    ) -> Result<Self, RemapError> {
        Self::from_pairs(keys.into_iter().zip(0_i64..))
    }

    /// Gives this id to every key that is not in the table.
    #[must_use]
    pub fn default_id(self, id: i64) -> Self {
        Table { miss: Miss::DefaultId(id), ..self }
    }

    /// Gives every key that is not in the table the id `first + hash % count`.
    ///
    /// The hash is the 64-bit XXH3, with no seed, of text's UTF-8 or of an integer's value as 16
    /// little-endian bytes. It is the same on every platform and in every later release.
    ///
    /// # Errors
    /// If `count` is 0, or the last id does not fit `i64`.
    pub fn buckets(self, first: i64, count: u64) -> Result<Self, RemapError> {
        Ok(Table { miss: Miss::Buckets { first, count }.checked()?, ..self })
    }

    /// Sets a key's id, and gives the one that it had.
    ///
    /// # Errors
    /// If the key is of the wrong kind, or memory runs out. The table is then as it was.
    pub fn insert<Via>(&mut self, key: impl Key<Via>, id: i64) -> Result<Option<i64>, RemapError> {
        self.store.insert(key.as_key(), id, 0)
    }

    /// Takes a key out, and gives the id that it had.
    pub fn remove<Via>(&mut self, key: impl Key<Via>) -> Option<i64> {
        self.store.remove(key.as_key())
    }

    /// The id of a key that is in the table. The default id and buckets play no part.
    #[inline]
    pub fn get<Via>(&self, key: impl Key<Via>) -> Option<i64> {
        self.store.get(key.as_key())
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.store.len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The kind of the keys. An empty table has none, and takes either.
    pub fn kind(&self) -> Option<KeyKind> {
        self.store.kind()
    }

    /// A copy of every key with its id, sorted by key.
    pub fn entries(&self) -> Vec<(Scalar, i64)> {
        self.store.sorted_entries()
    }

    /// Adds an entry to a table that is being built, and tells whether it is new.
    #[inline(always)]
    pub(crate) fn define(
        &mut self,
        key: KeyRef<'_>,
        id: i64,
        expected: usize,
    ) -> Result<bool, RemapError> {
        match self.store.insert(key, id, expected)? {
            Some(first) if first != id => {
                Err(RemapError::TwoIds { key: key.to_scalar(), first, second: id })
            }
            previous => Ok(previous.is_none()),
        }
    }
}

#[inline]
pub(crate) fn checked_id(id: Scalar, key: impl FnOnce() -> Scalar) -> Result<i64, RemapError> {
    match id {
        Scalar::Int(id) if id as i64 as i128 == id => Ok(id as i64),
        id => Err(RemapError::InvalidId { key: key(), id }),
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.miss == other.miss && self.len() == other.len() && self.entries() == other.entries()
    }
}

impl Eq for Table {}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = f.debug_struct("Table");
        table.field("kind", &self.kind()).field("len", &self.len()).field("miss", &self.miss);
        table.finish()
    }
}

/// The stored form of every table. It has pairs, since a JSON object's keys can only be text.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stored<K> {
    pub(crate) entries: Vec<(K, i64)>,
    #[serde(default)]
    pub(crate) miss: Miss,
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { entries: self.entries(), miss: self.miss }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored::<Scalar> { entries, miss } = Stored::deserialize(deserializer)?;
        let load = || Ok(Table { miss: miss.checked()?, ..Table::from_pairs(entries)? });
        load().map_err(de::Error::custom::<RemapError>)
    }
}
