//! Text keys. One of up to 15 bytes is held in its slot, and compared as two integers.

use std::hash::{Hash, Hasher};
use std::hint::select_unpredictable;

use super::slots::Slots;
use super::{ABSENT, BLOCK, Map, try_insert};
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
    /// Means nothing for text over [`MAX_SHORT`].
    #[inline(always)]
    fn new(text: &str) -> Self {
        let (bytes, len) = (text.as_bytes(), text.len());
        let long: &[u8] = select_unpredictable(len >= 4, bytes, &[0; 4]);
        let [a, b, c, d] = group_starts(long.len()).map(|start| {
            let group = long.get(start..).and_then(<[u8]>::first_chunk);
            u64::from(group.map_or(0, |group| u32::from_le_bytes(*group)))
        });
        let tiny: &[u8] = select_unpredictable(len >= 1, bytes, &[0]);
        let byte = |at: usize| u64::from(tiny.get(at).copied().unwrap_or(0));
        let three = byte(0) | byte(tiny.len() / 2) << 8 | byte(tiny.len().wrapping_sub(1)) << 16;
        Short {
            head: select_unpredictable(len >= 4, a | b << 32, three),
            tail: (c & !0xff) | d << 32 | len as u64,
        }
    }

    fn to_text(self) -> String {
        let (head, tail) = (self.head.to_le_bytes(), self.tail.to_le_bytes());
        let len = usize::from(tail[0]);
        let mut bytes = vec![0; len];
        if len >= 4 {
            // Backwards, so that the length is overwritten by the byte that it stands in for.
            let [a, b, c, d] = group_starts(len);
            let groups = [(c, &tail[..4]), (d, &tail[4..]), (b, &head[4..]), (a, &head[..4])];
            for (start, group) in groups {
                bytes[start..start + 4].copy_from_slice(group);
            }
        } else if len > 0 {
            [bytes[0], bytes[len / 2], bytes[len - 1]] = [head[0], head[1], head[2]];
        }
        String::from_utf8(bytes).expect("the bytes came from text")
    }
}

#[inline(always)]
fn group_starts(len: usize) -> [usize; 4] {
    let (step, last) = ((len & 8) / 2, len.wrapping_sub(4));
    [0, step, last.wrapping_sub(step), last]
}

impl PartialEq for Short {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.head ^ other.head) | (self.tail ^ other.tail) == 0
    }
}

impl Hash for Short {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(u128::from(self.head) | u128::from(self.tail) << 64);
    }
}

#[derive(Clone, Default)]
pub(crate) struct Texts {
    slots: Slots<Short>,
    pub(super) spill: Map<Box<str>>,
}

impl Texts {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.slots.len() + self.spill.len()
    }

    #[inline(always)]
    pub(super) fn get(&self, text: &str) -> Option<i64> {
        if text.len() <= MAX_SHORT
            && let Some(id) = self.slots.get(Short::new(text))
        {
            return Some(id);
        }
        self.spill.get(text).copied()
    }

    pub(super) fn get_block<K: Key<Via>, Via>(&self, keys: &[K], ids: &mut [i64; BLOCK]) {
        self.slots.get_block(
            keys,
            #[inline(always)]
            |key| match key.as_key() {
                KeyRef::Text(text) => (Short::new(text), text.len() <= MAX_SHORT),
                _ => (Short::default(), false),
            },
            ids,
        );
    }

    pub(super) fn insert(
        &mut self,
        text: &str,
        id: i64,
        expected: usize,
    ) -> Result<Option<i64>, RemapError> {
        if text.len() > MAX_SHORT {
            return try_insert(&mut self.spill, text.into(), id);
        }
        if id == ABSENT {
            let spilled = try_insert(&mut self.spill, text.into(), id)?;
            return Ok(spilled.or(self.slots.remove(Short::new(text))));
        }
        if self.slots.is_full() {
            self.slots.grow(expected.saturating_sub(self.spill.len()))?;
        }
        Ok(self.slots.insert(Short::new(text), id).or_else(|| self.spill.remove(text)))
    }

    pub(super) fn remove(&mut self, text: &str) -> Option<i64> {
        let short = (text.len() <= MAX_SHORT).then(|| Short::new(text));
        short.and_then(|short| self.slots.remove(short)).or_else(|| self.spill.remove(text))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (String, i64)> {
        let spilled = self.spill.iter().map(|(text, &id)| (text.to_string(), id));
        self.slots.entries().map(|(short, id)| (short.to_text(), id)).chain(spilled)
    }
}
