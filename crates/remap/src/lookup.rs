//! Slices and iterators of keys to their ids.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};

use tensorfeed_core_tensor::kernel::{Work, Writer, vectorized};
use tensorfeed_core_tensor::{DType, Number, Scalar, Tensor};

use crate::store::code::{self, Code, NO_CODE};
use crate::{Id, Key, RemapError, Table};

/// The keys whose codes are found before their ids are written.
const BLOCK: usize = 2048;

/// Fewer keys than this do not repay setting up a block.
const MIN_BLOCK: usize = 128;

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
        if keys.len() < MIN_BLOCK { self.remap_few(keys, ids) } else { self.remap_many(keys, ids) }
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
        ids.clear();
        self.miss.check_fits::<T>()?;
        let mut misses = 0;
        fill_each(
            keys.into_iter(),
            #[inline(always)]
            |key, position| match self.store.code(key.as_key()) {
                code if code::fits::<T>(code) => Ok(code::decode(code).cast_lossy()),
                code => self.settle(&key, code, position, &mut misses),
            },
            ids,
        )?;
        Ok(misses)
    }

    /// No key checks for room or leaves the loop, so the table's form is tested only once.
    #[inline(always)]
    fn remap_few<K: Key<Via> + Sync, Via, T: Id>(
        &self,
        keys: &[K],
        ids: &mut Vec<T>,
    ) -> Result<usize, RemapError> {
        ids.clear();
        self.miss.check_fits::<T>()?;
        let mut misses = Some(0);
        ids.extend(keys.iter().map(
            #[inline(always)]
            |key| match self.store.code(key.as_key()) {
                code if code::fits::<T>(code) => code::decode(code).cast_lossy(),
                code => self.try_settle::<Via, T>(key, code, &mut misses),
            },
        ));
        // The general path names the fault.
        misses.map_or_else(|| self.remap_many(keys, ids), Ok)
    }

    /// Like `settle`, but a failure only makes `misses` `None`.
    #[inline(never)]
    fn try_settle<Via, T: Id>(
        &self,
        key: &impl Key<Via>,
        code: Code,
        misses: &mut Option<usize>,
    ) -> T {
        let id = misses.as_mut().and_then(|misses| self.settle(key, code, 0, misses).ok());
        id.unwrap_or_else(|| {
            *misses = None;
            T::default()
        })
    }

    #[inline(never)]
    fn remap_many<K: Key<Via> + Sync, Via, T: Id>(
        &self,
        keys: &[K],
        ids: &mut Vec<T>,
    ) -> Result<usize, RemapError> {
        ids.clear();
        let mut out = Tensor::from(mem::take(ids));
        let misses = self.write::<K, Via, T>(keys, &[keys.len()], &mut out);
        *ids = out.into_vec()?;
        misses
    }

    /// Writes the ids of a row-major `shape` to an empty `out`, and gives the number of misses.
    pub(crate) fn write<K: Key<Via> + Sync, Via, T: Id>(
        &self,
        keys: &[K],
        shape: &[usize],
        out: &mut Tensor<'static>,
    ) -> Result<usize, RemapError> {
        self.miss.check_fits::<T>()?;
        let misses = AtomicUsize::new(0);
        let work =
            Work::bytes(keys.len().saturating_mul(self.store.bytes_per_lookup())).unit(BLOCK);
        out.write::<T, RemapError>(shape, work, |part, writer| {
            let rest =
                part.start + self.store.write_from_array(&keys[part.clone()], writer)..part.end;
            if rest.is_empty() {
                return Ok(());
            }
            // Clearing a whole block takes longer than a few lookups do.
            let block: &mut [Code] = if rest.len() <= MIN_BLOCK {
                &mut [NO_CODE; MIN_BLOCK]
            } else {
                &mut [NO_CODE; BLOCK]
            };
            let mut missed = 0;
            for (start, keys) in rest.clone().step_by(BLOCK).zip(keys[rest].chunks(BLOCK)) {
                let codes = &mut block[..keys.len()];
                self.store.codes(keys, codes);
                if write_ids(codes, writer) {
                    continue;
                }
                let ids = &mut writer.written()[start - part.start..];
                for (first, mut unfit) in (0..).step_by(32).zip(unfit_bits::<T>(codes)) {
                    while unfit != 0 {
                        let at = first + unfit.trailing_zeros() as usize;
                        ids[at] = self.settle(&keys[at], codes[at], start + at, &mut missed)?;
                        unfit &= unfit - 1;
                    }
                }
            }
            misses.fetch_add(missed, Ordering::Relaxed);
            Ok(())
        })?;
        Ok(misses.into_inner())
    }

    /// The id of a key whose code was not enough: it is spilled, missing or too large.
    #[inline(always)]
    fn settle<Via, T: Id>(
        &self,
        key: &impl Key<Via>,
        code: Code,
        position: usize,
        misses: &mut usize,
    ) -> Result<T, RemapError> {
        let key = key.as_key();
        let found =
            if code == NO_CODE { self.store.get_spilled(key) } else { Some(code::decode(code)) };
        let id = match found {
            Some(id) => id,
            None => {
                self.store.check_kind(key)?;
                *misses += 1;
                self.miss.id(key).ok_or_else(|| missing(key.to_scalar(), position))?
            }
        };
        checked(id, position, || key.to_scalar())
    }
}

/// Writes an id for every code, and tells whether all of them are right.
fn write_ids<T: Id>(codes: &[Code], writer: &mut Writer<'_, T>) -> bool {
    vectorized(
        #[inline(always)]
        move || {
            writer.map(codes, |&code| code::decode(code).cast_lossy());
            code::all_fit::<T>(codes)
        },
    )
}

/// A bit for each code that does not fit, so that visiting those takes no branch on the others.
fn unfit_bits<T: Id>(codes: &[Code]) -> [u32; BLOCK / 32] {
    vectorized(
        #[inline(always)]
        move || {
            let mut words = [0; BLOCK / 32];
            let (whole, rest) = codes.as_chunks::<32>();
            for (word, codes) in words.iter_mut().zip(whole) {
                *word = unfit_word::<T>(codes);
            }
            if let Some(word) = words.get_mut(whole.len()) {
                *word = unfit_word::<T>(rest);
            }
            words
        },
    )
}

#[inline(always)]
fn unfit_word<T: Id>(codes: &[Code]) -> u32 {
    let mut word = 0;
    for (bit, &code) in codes.iter().enumerate() {
        word |= u32::from(!code::fits::<T>(code)) << bit;
    }
    word
}

/// Appends `id_of` each key and its position to an empty `ids`, which stays empty if that fails.
#[inline(always)]
pub(crate) fn fill_each<K, T>(
    keys: impl Iterator<Item = K>,
    mut id_of: impl FnMut(K, usize) -> Result<T, RemapError>,
    ids: &mut Vec<T>,
) -> Result<(), RemapError> {
    reserve(ids, keys.size_hint().0)?;
    for (position, key) in keys.enumerate() {
        let id = reserve(ids, 1).and_then(|()| id_of(key, position));
        match id {
            Ok(id) => ids.push(id),
            Err(error) => {
                ids.clear();
                return Err(error);
            }
        }
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), RemapError> {
    if items.capacity() - items.len() < more && items.try_reserve(more).is_err() {
        return Err(RemapError::Allocation { entries: items.len().saturating_add(more) });
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn checked<T: Id>(
    id: i64,
    position: usize,
    key: impl FnOnce() -> Scalar,
) -> Result<T, RemapError> {
    id.cast().ok_or_else(|| does_not_fit(id, key(), position, T::DTYPE))
}

#[cold]
fn does_not_fit(id: i64, key: Scalar, position: usize, dtype: DType) -> RemapError {
    RemapError::IdDoesNotFit { id, key, index: vec![position], dtype }
}

#[cold]
pub(crate) fn missing(key: Scalar, position: usize) -> RemapError {
    RemapError::Missing { key, index: vec![position] }
}
