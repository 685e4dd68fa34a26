//! Text keys. One of up to 15 bytes is held in its bucket, and compared as two integers.

use tensorfeed_core_tensor::kernel::ShortText;
use tensorfeed_core_tensor::kernel::fearless_simd::{Level, Simd};

use super::buckets::{Buckets, Word, equal_lanes};
use super::code::{Code, NO_CODE};
use super::{Map, try_insert_text};
use crate::key::KeyRef;
use crate::{Key, RemapError};

/// For one key at a time, outside vector code.
#[inline(always)]
fn short(text: &str) -> ShortText {
    ShortText::new(Level::baseline(), text)
}

impl Word for ShortText {
    /// Three heads, and then their tails.
    type Row = [u64; 6];

    #[inline(always)]
    fn halves(self) -> [u64; 2] {
        self.0
    }

    #[inline(always)]
    fn read(row: &Self::Row, at: usize) -> Self {
        ShortText([row[at], row[at + 3]])
    }

    #[inline(always)]
    fn write(self, row: &mut Self::Row, at: usize) {
        [row[at], row[at + 3]] = self.0;
    }

    #[inline(always)]
    fn matches<S: Simd>(self, simd: S, row: &Self::Row) -> u64 {
        let [head, tail] = self.0;
        equal_lanes(simd, &row[..4], head) & equal_lanes(simd, &row[2..], tail) >> 1
    }
}

#[derive(Clone, Default)]
pub(crate) struct Texts {
    short: Buckets<ShortText, 4>,
    long: Map<Box<str>>,
}

impl Texts {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    #[inline(always)]
    pub(super) fn code(&self, text: &str) -> Code {
        if text.len() > ShortText::MAX_LEN { NO_CODE } else { self.short.code(short(text)) }
    }

    #[inline(never)]
    pub(super) fn codes<K: Key<Via>, Via>(&self, keys: &[K], codes: &mut [Code]) {
        self.short.codes(
            keys,
            #[inline(always)]
            |level, key| match key.as_key() {
                KeyRef::Text(text) => ShortText::new(level, text),
                _ => ShortText::LONG,
            },
            codes,
        );
    }

    #[inline]
    pub(super) fn get_spilled(&self, text: &str) -> Option<i64> {
        if text.len() > ShortText::MAX_LEN {
            self.long.get(text).copied()
        } else {
            self.short.get_spilled(short(text))
        }
    }

    #[inline]
    pub(super) fn insert(
        &mut self,
        text: &str,
        id: i64,
        expected: usize,
    ) -> Result<Option<i64>, RemapError> {
        if text.len() > ShortText::MAX_LEN {
            if self.long.len() == self.long.capacity() && self.long.len() > self.short.len() {
                // Most keys are long. It is only a guess, so a refusal is no error.
                _ = self.long.try_reserve(expected.saturating_sub(self.len()));
            }
            return try_insert_text(&mut self.long, text, id);
        }
        if self.short.is_full() {
            self.short.grow(expected.saturating_sub(self.long.len()))?;
        }
        self.short.insert(short(text), id)
    }

    pub(super) fn remove(&mut self, text: &str) -> Option<i64> {
        if text.len() > ShortText::MAX_LEN {
            self.long.remove(text)
        } else {
            self.short.remove(short(text))
        }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (String, i64)> {
        let long = self.long.iter().map(|(text, &id)| (text.to_string(), id));
        let text = |short: ShortText| short.to_text().expect("it was made from short text");
        self.short.entries().map(move |(short, id)| (text(short), id)).chain(long)
    }
}
