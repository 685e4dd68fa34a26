//! A hash table of fixed-size keys in which a lookup reads one cache line and takes no branch.
//!
//! A general map has two dependent loads, no way to prefetch, and branches that depend on the key,
//! each of which costs more than a whole lookup here when it is mispredicted.

use std::hash::{BuildHasher, Hash};
use std::hint::select_unpredictable;
use std::mem;

use foldhash::quality::RandomState;
use tensorfeed_core_tensor::kernel::fearless_simd::{Level, dispatch, prelude::*, u64x4};
use tensorfeed_core_tensor::kernel::prefetch;

use super::code::{Code, NO_CODE, decode, encode};
use super::{Map, filled, try_insert};
use crate::RemapError;

/// Keys between a prefetch and its read: enough to hide a trip to main memory.
const AHEAD: usize = 64;

/// A key of fixed size.
pub(super) trait Word: Copy + Default + Eq + Hash {
    /// The words of one bucket, laid out for [`Word::matches`].
    type Row: Copy + Default;

    fn halves(self) -> [u64; 2];

    fn read(row: &Self::Row, at: usize) -> Self;

    fn write(self, row: &mut Self::Row, at: usize);

    /// A bit for each place of the row that holds this word. Bits past the row mean nothing.
    fn matches<S: Simd>(self, simd: S, row: &Self::Row) -> u64;
}

impl Word for u64 {
    type Row = [u64; 5];

    #[inline(always)]
    fn halves(self) -> [u64; 2] {
        [self, 0]
    }

    #[inline(always)]
    fn read(row: &Self::Row, at: usize) -> Self {
        row[at]
    }

    #[inline(always)]
    fn write(self, row: &mut Self::Row, at: usize) {
        row[at] = self;
    }

    #[inline(always)]
    fn matches<S: Simd>(self, simd: S, row: &Self::Row) -> u64 {
        equal_lanes(simd, &row[..4], self) | u64::from(row[4] == self) << 4
    }
}

/// A bit for each of four lanes that equals `value`.
#[inline(always)]
pub(super) fn equal_lanes<S: Simd>(simd: S, lanes: &[u64], value: u64) -> u64 {
    u64x4::from_slice(simd, lanes).simd_eq(value).to_bitmask()
}

/// The taken places come first. There is one more code than there are places, which stays
/// [`NO_CODE`] and is what a word with no match reads.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Bucket<W: Word, const CODES: usize> {
    words: W::Row,
    codes: [Code; CODES],
}

impl<W: Word, const CODES: usize> Bucket<W, CODES> {
    const PLACES: usize = CODES - 1;

    fn len(&self) -> usize {
        self.codes.iter().filter(|&&code| code != NO_CODE).count()
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.codes[Self::PLACES - 1] != NO_CODE
    }

    /// The first place that holds `word`, which may be a free one.
    #[inline(always)]
    fn place(&self, word: W) -> Option<usize> {
        (0..Self::PLACES).find(|&at| W::read(&self.words, at) == word)
    }

    #[inline(always)]
    fn code(&self, word: W) -> Code {
        // Backwards, so that a taken place wins over a free one with the same word.
        let mut code = NO_CODE;
        for at in (0..Self::PLACES).rev() {
            code = select_unpredictable(W::read(&self.words, at) == word, self.codes[at], code);
        }
        code
    }

    #[inline(always)]
    fn code_by_vector<S: Simd>(&self, simd: S, word: W) -> Code {
        let places = word.matches(simd, &self.words) | 1 << Self::PLACES;
        self.codes[places.trailing_zeros() as usize]
    }

    /// Adds a word that is not here, unless there is no room or its id has no code.
    #[inline(always)]
    fn push(&mut self, word: W, id: i64) -> bool {
        let Some(code) = encode(id).filter(|_| !self.is_full()) else { return false };
        // At the front, since stores to fixed places do not hold up the next insertion's loads.
        for at in (1..Self::PLACES).rev() {
            W::read(&self.words, at - 1).write(&mut self.words, at);
            self.codes[at] = self.codes[at - 1];
        }
        word.write(&mut self.words, 0);
        self.codes[0] = code;
        true
    }

    fn remove(&mut self, word: W) -> Option<i64> {
        let last = self.len().checked_sub(1)?;
        let at = self.place(word).filter(|&at| at <= last)?;
        W::read(&self.words, last).write(&mut self.words, at);
        self.codes.swap(at, last);
        Some(decode(mem::replace(&mut self.codes[last], NO_CODE)))
    }
}

#[derive(Clone, Default)]
pub(super) struct Buckets<W: Word, const CODES: usize> {
    buckets: Vec<Bucket<W, CODES>>,
    /// The few entries in a hundred whose bucket was full, and those whose id has no code.
    overflow: Map<W>,
    /// Whether a word may be in the overflow even though its bucket has room.
    strays: bool,
    len: usize,
    seed: Seed,
}

impl<W: Word, const CODES: usize> Buckets<W, CODES> {
    /// The mean entries of a bucket in a new table, which grows at one and a half times that.
    const LOAD: usize = (CODES - 1) / 2;

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        2 * self.len >= 3 * Self::LOAD * self.buckets.len()
    }

    /// Doubles the table, or sizes it for `expected` entries if that is more.
    #[cold]
    pub(super) fn grow(&mut self, expected: usize) -> Result<(), RemapError> {
        let count = expected.div_ceil(Self::LOAD).max(2 * self.buckets.len()).max(4);
        let buckets = filled(Bucket { words: W::Row::default(), codes: [NO_CODE; CODES] }, count)?;
        // With the same seed buckets keep their order, so this writes from front to back.
        let mut grown = Buckets { buckets, seed: self.seed, ..Self::default() };
        self.entries().try_for_each(|(word, id)| grown.insert(word, id).map(drop))?;
        *self = grown;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn code(&self, word: W) -> Code {
        self.buckets.get(self.home(word)).map_or(NO_CODE, |bucket| bucket.code(word))
    }

    /// The code of each key's word. The slices have one length.
    #[inline(always)]
    pub(super) fn codes<K>(
        &self,
        keys: &[K],
        word_of: impl Fn(Level, &K) -> W,
        codes: &mut [Code],
    ) {
        // AVX-512 is slower here, since its masks take long to reach an ordinary register.
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = tensorfeed_core_tensor::kernel::level().as_avx2() {
            return avx2.vectorize(
                #[inline(always)]
                move || self.codes_with(avx2, keys, word_of, codes),
            );
        }
        dispatch!(Level::baseline(), simd => self.codes_with(simd, keys, word_of, codes));
    }

    /// Each step reads one bucket and prefetches a later one. With two passes, memory would idle
    /// during the second.
    #[inline(always)]
    fn codes_with<K>(
        &self,
        simd: impl Simd,
        keys: &[K],
        word_of: impl Fn(Level, &K) -> W,
        codes: &mut [Code],
    ) {
        let (buckets, seed) = (self.buckets.as_slice(), self.seed);
        let (groups, rest) = keys.as_chunks::<AHEAD>();
        let (group_codes, rest_codes) = codes.as_chunks_mut::<AHEAD>();
        let (Some(any), Some((first, later)), Some((last, earlier))) =
            (buckets.first(), groups.split_first(), group_codes.split_last_mut())
        else {
            return self.codes_one_by_one(keys, &word_of, codes);
        };
        let fetch = |word: W| {
            let bucket = &buckets[seed.home(word, buckets.len())];
            prefetch(bucket);
            bucket
        };
        let (mut words, mut homes) = ([W::default(); AHEAD], [any; AHEAD]);
        for at in 0..AHEAD {
            words[at] = word_of(simd.level(), &first[at]);
            homes[at] = fetch(words[at]);
        }
        for (codes, keys) in earlier.iter_mut().zip(later) {
            for at in 0..AHEAD {
                codes[at] = homes[at].code_by_vector(simd, words[at]);
                words[at] = word_of(simd.level(), &keys[at]);
                homes[at] = fetch(words[at]);
            }
        }
        for at in 0..AHEAD {
            last[at] = homes[at].code_by_vector(simd, words[at]);
        }
        self.codes_one_by_one(rest, &word_of, rest_codes);
    }

    #[inline(never)]
    fn codes_one_by_one<K>(
        &self,
        keys: &[K],
        word_of: &impl Fn(Level, &K) -> W,
        codes: &mut [Code],
    ) {
        if self.len == 0 {
            return codes.fill(NO_CODE);
        }
        for (code, key) in codes.iter_mut().zip(keys) {
            *code = self.code(word_of(Level::baseline(), key));
        }
    }

    /// The id of a word that has no code.
    #[inline]
    pub(super) fn get_spilled(&self, word: W) -> Option<i64> {
        self.buckets.get(self.home(word)).filter(|bucket| bucket.is_full() || self.strays)?;
        self.overflow.get(&word).copied()
    }

    /// The table must have buckets.
    #[inline(always)]
    pub(super) fn insert(&mut self, word: W, id: i64) -> Result<Option<i64>, RemapError> {
        let home = self.home(word);
        let bucket = &mut self.buckets[home];
        if !self.strays && bucket.place(word).is_none() && bucket.push(word, id) {
            self.len += 1;
            return Ok(None);
        }
        self.replace_or_overflow(home, word, id)
    }

    #[inline(never)]
    fn replace_or_overflow(
        &mut self,
        home: usize,
        word: W,
        id: i64,
    ) -> Result<Option<i64>, RemapError> {
        // The only step that can fail comes before anything else is changed.
        let spilled = try_insert(&mut self.overflow, word, id)?;
        let bucket = &mut self.buckets[home];
        let previous = spilled.or_else(|| bucket.remove(word));
        if bucket.push(word, id) {
            self.overflow.remove(&word);
        } else {
            self.strays |= !bucket.is_full();
        }
        self.len += usize::from(previous.is_none());
        Ok(previous)
    }

    pub(super) fn remove(&mut self, word: W) -> Option<i64> {
        let home = self.home(word);
        let bucket = self.buckets.get_mut(home)?;
        let was_full = bucket.is_full();
        let id = bucket.remove(word).or_else(|| self.overflow.remove(&word))?;
        self.strays |= was_full && !bucket.is_full();
        self.len -= 1;
        Some(id)
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (W, i64)> {
        let held = self.buckets.iter().flat_map(|bucket| {
            (0..bucket.len()).map(|at| (W::read(&bucket.words, at), decode(bucket.codes[at])))
        });
        held.chain(self.overflow.iter().map(|(&word, &id)| (word, id)))
    }

    #[inline(always)]
    fn home(&self, word: W) -> usize {
        self.seed.home(word, self.buckets.len())
    }
}

/// Drawn for each table, so that no set of keys is bad for all of them.
#[derive(Clone, Copy)]
struct Seed([u64; 2]);

impl Seed {
    /// A folded multiplication, as in foldhash, whose own state costs the hot loop two more loads.
    #[inline(always)]
    fn home(self, word: impl Word, buckets: usize) -> usize {
        let [low, high] = word.halves();
        let product = u128::from(low ^ self.0[0]) * u128::from(high ^ self.0[1]);
        let hash = product as u64 ^ (product >> 64) as u64;
        ((u128::from(hash) * buckets as u128) >> 64) as usize
    }
}

impl Default for Seed {
    fn default() -> Self {
        let random = RandomState::default();
        Seed([0_u8, 1].map(|index| random.hash_one(index)))
    }
}
