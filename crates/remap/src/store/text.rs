//! Text keys. One of up to 15 bytes is held in its bucket, and compared as two integers.

use std::hash::{Hash, Hasher};
use std::hint::select_unpredictable;

use tensorfeed_core_tensor::kernel::fearless_simd::Simd;

use super::buckets::{Buckets, Word, equal_lanes};
use super::code::{Code, NO_CODE};
use super::{Map, try_insert_text};
use crate::key::KeyRef;
use crate::{Key, RemapError};

const MAX_SHORT: usize = 15;

/// Short text and its length, in a form that can be made without a branch.
///
/// Text of 4 bytes or more is read as four overlapping groups of 4. One byte is then always there
/// twice, and gives way to the length. Shorter text is its first, middle and last byte.
#[derive(Clone, Copy, Default, Eq)]
struct Short {
    head: u64,
    tail: u64,
}

impl Short {
    /// Stands for all long text, and is never stored.
    const LONG: Self = Short { head: 0, tail: MAX_SHORT as u64 + 1 };

    #[inline(always)]
    fn new(text: &str) -> Self {
        let (bytes, len) = (text.as_bytes(), text.len());
        if !(1..=MAX_SHORT).contains(&len) {
            cold();
            return if len == 0 { Self::default() } else { Self::LONG };
        }
        let three = [bytes[0], bytes[len / 2], bytes[len - 1]].map(u64::from);
        let four: &[u8] = select_unpredictable(len >= 4, bytes, &[0; 4]);
        let (front, back) = (&four[..four.len() - step(len)], &four[step(len)..]);
        let [a, b, c, d] = [first(four), first(back), last(front), last(four)];
        Short {
            head: select_unpredictable(
                len >= 4,
                a | b << 32,
                three[0] | three[1] << 8 | three[2] << 16,
            ),
            tail: (c & !0xff) | d << 32 | len as u64,
        }
    }

    fn to_text(self) -> String {
        let (head, tail) = (self.head.to_le_bytes(), self.tail.to_le_bytes());
        let len = usize::from(tail[0]);
        let mut bytes = vec![0; len];
        if len >= 4 {
            // The group that holds the length goes first, for the others to overwrite that byte.
            let (c, d) = ((len - 4 - step(len), &tail[..4]), (len - 4, &tail[4..]));
            for (start, group) in [c, d, (0, &head[..4]), (step(len), &head[4..])] {
                bytes[start..start + 4].copy_from_slice(group);
            }
        } else if len > 0 {
            [bytes[0], bytes[len / 2], bytes[len - 1]] = [head[0], head[1], head[2]];
        }
        String::from_utf8(bytes).expect("the bytes came from text")
    }
}

/// Marks the branch that calls it as rare.
#[cold]
#[inline(always)]
fn cold() {}

/// How far the two inner groups lie from the ends.
#[inline(always)]
fn step(len: usize) -> usize {
    (len & 8) / 2
}

#[inline(always)]
fn first(bytes: &[u8]) -> u64 {
    u32::from_le_bytes(*bytes.first_chunk().expect("a group has four bytes")).into()
}

#[inline(always)]
fn last(bytes: &[u8]) -> u64 {
    first(&bytes[bytes.len() - 4..])
}

/// The derived one would branch.
impl PartialEq for Short {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.head ^ other.head) | (self.tail ^ other.tail) == 0
    }
}

impl Hash for Short {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.head, self.tail).hash(state);
    }
}

impl Word for Short {
    /// Three heads, and then their tails.
    type Row = [u64; 6];

    #[inline(always)]
    fn halves(self) -> [u64; 2] {
        [self.head, self.tail]
    }

    #[inline(always)]
    fn read(row: &Self::Row, at: usize) -> Self {
        Short { head: row[at], tail: row[at + 3] }
    }

    #[inline(always)]
    fn write(self, row: &mut Self::Row, at: usize) {
        (row[at], row[at + 3]) = (self.head, self.tail);
    }

    #[inline(always)]
    fn matches<S: Simd>(self, simd: S, row: &Self::Row) -> u64 {
        equal_lanes(simd, &row[..4], self.head) & equal_lanes(simd, &row[2..], self.tail) >> 1
    }
}

#[derive(Clone, Default)]
pub(crate) struct Texts {
    short: Buckets<Short, 4>,
    long: Map<Box<str>>,
}

impl Texts {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    #[inline(always)]
    pub(super) fn code(&self, text: &str) -> Code {
        if text.len() > MAX_SHORT { NO_CODE } else { self.short.code(Short::new(text)) }
    }

    #[inline(never)]
    pub(super) fn codes<K: Key<Via>, Via>(&self, keys: &[K], codes: &mut [Code]) {
        self.short.codes(
            keys,
            #[inline(always)]
            |key| match key.as_key() {
                KeyRef::Text(text) => Short::new(text),
                _ => Short::LONG,
            },
            codes,
        );
    }

    #[inline]
    pub(super) fn get_spilled(&self, text: &str) -> Option<i64> {
        if text.len() > MAX_SHORT {
            self.long.get(text).copied()
        } else {
            self.short.get_spilled(Short::new(text))
        }
    }

    #[inline]
    pub(super) fn insert(
        &mut self,
        text: &str,
        id: i64,
        expected: usize,
    ) -> Result<Option<i64>, RemapError> {
        if text.len() > MAX_SHORT {
            if self.long.len() == self.long.capacity() && self.long.len() > self.short.len() {
                // Most keys are long. It is only a guess, so a refusal is no error.
                _ = self.long.try_reserve(expected.saturating_sub(self.len()));
            }
            return try_insert_text(&mut self.long, text, id);
        }
        if self.short.is_full() {
            self.short.grow(expected.saturating_sub(self.long.len()))?;
        }
        self.short.insert(Short::new(text), id)
    }

    pub(super) fn remove(&mut self, text: &str) -> Option<i64> {
        if text.len() > MAX_SHORT {
            self.long.remove(text)
        } else {
            self.short.remove(Short::new(text))
        }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (String, i64)> {
        let long = self.long.iter().map(|(text, &id)| (text.to_string(), id));
        self.short.entries().map(|(short, id)| (short.to_text(), id)).chain(long)
    }
}
