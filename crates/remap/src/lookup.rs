//! Slices and iterators of keys to their ids.

use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use tensorfeed_core_tensor::kernel::{Work, vectorized};
use tensorfeed_core_tensor::{Number, Scalar, Tensor};

use crate::key::KeyRef;
use crate::store::{ABSENT, BLOCK};
use crate::{Id, Key, RemapError, Table};

/// Fewer keys than this do not repay setting up a block.
const MIN_BLOCK: usize = 48;

/// One lookup takes about as long as moving this many bytes.
const BYTES_PER_KEY: usize = 32;

impl Table {
    /// The id of each key. A large input is shared with rayon's current pool.
    ///
    /// # Errors
    /// If the keys are of the wrong kind, or one is missing and there is no default id or bucket
    /// for it. The error names the first.
    #[inline]
    pub fn remap<K: Key<Via> + Sync, Via>(&self, keys: &[K]) -> Result<Vec<i64>, RemapError> {
        let mut ids = Vec::with_capacity(if keys.len() < MIN_BLOCK { keys.len() } else { 0 });
        self.remap_into(keys, &mut ids)?;
        Ok(ids)
    }

    /// Replaces the contents of `ids`, of any integer type, and gives the number of misses.
    ///
    /// # Errors
    /// As for [`Table::remap`], or if an id does not fit `T`. The default id and the buckets must
    /// fit even if no key misses. `ids` is then empty.
    #[inline]
    pub fn remap_into<K: Key<Via> + Sync, Via, T: Id>(
        &self,
        keys: &[K],
        ids: &mut Vec<T>,
    ) -> Result<usize, RemapError> {
        if keys.len() < MIN_BLOCK {
            return self.remap_each(keys.iter(), |key| K::as_key(key), ids);
        }
        self.remap_blocks(keys, ids)
    }

    /// Like [`Table::remap`], for any iterator. It takes one key at a time on the calling thread,
    /// so a large slice is faster.
    ///
    /// # Errors
    /// As for [`Table::remap`].
    pub fn remap_iter<K: Key<Via>, Via>(
        &self,
        keys: impl IntoIterator<Item = K>,
    ) -> Result<Vec<i64>, RemapError> {
        let mut ids = Vec::new();
        self.remap_iter_into(keys, &mut ids)?;
        Ok(ids)
    }

    /// Like [`Table::remap_into`], for any iterator.
    ///
    /// # Errors
    /// As for [`Table::remap_into`].
    pub fn remap_iter_into<K: Key<Via>, Via, T: Id>(
        &self,
        keys: impl IntoIterator<Item = K>,
        ids: &mut Vec<T>,
    ) -> Result<usize, RemapError> {
        self.remap_each(keys.into_iter(), K::as_key, ids)
    }

    #[inline(always)]
    fn remap_each<K, T: Id>(
        &self,
        keys: impl Iterator<Item = K>,
        as_key: impl Fn(&K) -> KeyRef<'_>,
        ids: &mut Vec<T>,
    ) -> Result<usize, RemapError> {
        ids.clear();
        self.miss.check_fits::<T>()?;
        fill_each(
            keys,
            #[inline(always)]
            |key| self.store.get(as_key(key)),
            |key, position| self.id_of_missing(as_key(key), position),
            |key| as_key(key).to_scalar(),
            ids,
        )
    }

    fn remap_blocks<K: Key<Via> + Sync, Via, T: Id>(
        &self,
        keys: &[K],
        ids: &mut Vec<T>,
    ) -> Result<usize, RemapError> {
        let mut out = Tensor::from(mem::take(ids));
        let misses = self.write::<T>(&Lookup::new(self, keys), &[keys.len()], &mut out);
        *ids = out.into_vec()?;
        misses
    }

    /// Writes the ids of a row-major `shape`, and gives the number of misses.
    pub(crate) fn write<T: Id>(
        &self,
        lookup: &dyn Find,
        shape: &[usize],
        out: &mut Tensor<'static>,
    ) -> Result<usize, RemapError> {
        self.miss.check_fits::<T>().inspect_err(|_| out.clear())?;
        let misses = AtomicUsize::new(0);
        let work = Work::bytes(lookup.len().saturating_mul(BYTES_PER_KEY)).unit(BLOCK);
        out.write::<T, RemapError>(shape, work, |part, writer| {
            let (mut block, mut missed) = ([0; BLOCK], 0);
            for start in part.clone().step_by(BLOCK) {
                let len = BLOCK.min(part.end - start);
                let found = lookup.find(start..start + len, &mut block);
                // An id that does not fit may come before the key that failed.
                let ids = &block[..found.as_ref().map_or_else(|(at, _)| *at, |_| len)];
                let mut all_fit = true;
                vectorized(
                    #[inline(always)]
                    || {
                        writer.map(ids, |id| {
                            all_fit &= id.cast::<T>().is_some();
                            id.cast_lossy()
                        });
                    },
                );
                if !all_fit && let Some(at) = ids.iter().position(|id| id.cast::<T>().is_none()) {
                    return Err(does_not_fit::<T>(ids[at], lookup.key(start + at), start + at));
                }
                missed += found.map_err(|(_, error)| error)?;
            }
            misses.fetch_add(missed, Ordering::Relaxed);
            Ok(())
        })?;
        Ok(misses.into_inner())
    }

    #[inline]
    fn id_of_missing(&self, key: KeyRef<'_>, position: usize) -> Result<i64, RemapError> {
        self.store.check_kind(key)?;
        let missing = || RemapError::Missing { key: key.to_scalar(), index: vec![position] };
        self.miss.id(key).ok_or_else(missing)
    }
}

/// Keys and their table. It hides the keys' type, so that the search is compiled once for each
/// type of key and the writing once for each type of id.
pub(crate) trait Find: Sync {
    fn len(&self) -> usize;

    fn key(&self, position: usize) -> Scalar;

    /// Gives the number of misses, or else the place in `ids` of the first key that has no id.
    fn find(
        &self,
        keys: Range<usize>,
        ids: &mut [i64; BLOCK],
    ) -> Result<usize, (usize, RemapError)>;
}

pub(crate) struct Lookup<'a, K, Via> {
    table: &'a Table,
    keys: &'a [K],
    via: std::marker::PhantomData<fn(Via)>,
}

impl<'a, K, Via> Lookup<'a, K, Via> {
    pub(crate) fn new(table: &'a Table, keys: &'a [K]) -> Self {
        Lookup { table, keys, via: std::marker::PhantomData }
    }
}

impl<K: Key<Via> + Sync, Via> Find for Lookup<'_, K, Via> {
    fn len(&self) -> usize {
        self.keys.len()
    }

    fn key(&self, position: usize) -> Scalar {
        self.keys[position].as_key().to_scalar()
    }

    fn find(
        &self,
        range: Range<usize>,
        ids: &mut [i64; BLOCK],
    ) -> Result<usize, (usize, RemapError)> {
        let (table, start, keys) = (self.table, range.start, &self.keys[range]);
        table.store.get_block(keys, ids);
        let mut misses = 0;
        for (first, mut absent) in (0..keys.len()).step_by(64).zip(absent_bits(ids)) {
            while let at = first + absent.trailing_zeros() as usize
                && absent != 0
                && let Some(key) = keys.get(at).map(K::as_key)
            {
                absent &= absent - 1;
                ids[at] = match table.store.get_spilled(key) {
                    Some(id) => id,
                    None => {
                        misses += 1;
                        table.id_of_missing(key, start + at).map_err(|error| (at, error))?
                    }
                };
            }
        }
        Ok(misses)
    }
}

/// A bit for each id, so that visiting the absent ones takes no branch on the others.
fn absent_bits(ids: &[i64; BLOCK]) -> [u64; BLOCK / 64] {
    vectorized(
        #[inline(always)]
        || {
            let mut words = [0; BLOCK / 64];
            for (word, ids) in words.iter_mut().zip(ids.as_chunks::<64>().0) {
                for (bit, &id) in ids.iter().enumerate() {
                    *word |= u64::from(id == ABSENT) << bit;
                }
            }
            words
        },
    )
}

/// Appends ids to an empty `ids`, one key at a time, and gives the number of misses.
#[inline(always)]
pub(crate) fn fill_each<K, T: Id>(
    keys: impl Iterator<Item = K>,
    get: impl Fn(&K) -> Option<i64>,
    id_of_missing: impl Fn(&K, usize) -> Result<i64, RemapError>,
    describe: impl Fn(&K) -> Scalar,
    ids: &mut Vec<T>,
) -> Result<usize, RemapError> {
    // Moved out, so that its length stays in a register and a failure leaves `ids` empty.
    let mut out = mem::take(ids);
    let mut misses = 0;
    let fill = || {
        reserve(&mut out, keys.size_hint().0)?;
        for key in keys {
            let id = match get(&key) {
                Some(id) => id,
                None => {
                    misses += 1;
                    id_of_missing(&key, out.len())?
                }
            };
            let id = id.cast().ok_or_else(|| does_not_fit::<T>(id, describe(&key), out.len()))?;
            reserve(&mut out, 1)?;
            out.push(id);
        }
        Ok(())
    };
    let filled = fill().inspect_err(|_| out.clear());
    *ids = out;
    filled.map(|()| misses)
}

#[inline(always)]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), RemapError> {
    if items.capacity() - items.len() < more && items.try_reserve(more).is_err() {
        return Err(RemapError::Allocation { entries: items.len().saturating_add(more) });
    }
    Ok(())
}

#[cold]
fn does_not_fit<T: Id>(id: i64, key: Scalar, position: usize) -> RemapError {
    RemapError::IdDoesNotFit { id, key, index: vec![position], dtype: T::DTYPE }
}
