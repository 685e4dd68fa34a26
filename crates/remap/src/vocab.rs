//! A table of tokens that can also be read in reverse.

use std::fmt;
use std::ops::{Deref, Range};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tensorfeed_core_tensor::Scalar;

use crate::key::KeyRef;
use crate::lookup::reserve;
use crate::table::{Stored, checked_id};
use crate::{Id, RemapError, Table, VocabError};

/// Tokens and their ids, in both directions.
///
/// It dereferences to its [`Table`], which has [`remap`](Table::remap), [`get`](Table::get) and the
/// other lookups. Ids may have gaps, and tokens may share one.
#[derive(Clone, Default)]
pub struct Vocab {
    table: Table,
    /// Every token, end to end.
    text: String,
    /// Sorted by id, and else in the order given.
    entries: Vec<Entry>,
    /// Some entry's id is not its position.
    is_irregular: bool,
}

#[derive(Clone)]
struct Entry {
    id: i64,
    token: Range<usize>,
}

impl Vocab {
    /// A vocabulary in which each token's id is its position.
    ///
    /// # Errors
    /// If a token comes twice.
    pub fn from_tokens(tokens: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, VocabError> {
        Self::from_pairs(tokens.into_iter().zip(0_i64..))
    }

    /// A vocabulary of tokens and their ids, which may be of any integer type.
    ///
    /// # Errors
    /// If a token has two ids, or an id does not fit `i64`.
    pub fn from_pairs(
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Scalar>)>,
    ) -> Result<Self, VocabError> {
        let pairs = pairs.into_iter();
        let mut draft = Draft::expecting(pairs.size_hint().0);
        for (token, id) in pairs {
            let token = token.as_ref();
            draft.define(token, checked_id(id.into(), || token.into())?)?;
        }
        Ok(draft.finish())
    }

    /// Gives this id, usually that of the unknown token, to every token that is missing.
    #[must_use]
    pub fn default_id(self, id: i64) -> Self {
        Vocab { table: self.table.default_id(id), ..self }
    }

    /// Hashes every token that is missing to one of `count` ids, as [`Table::buckets`] does.
    ///
    /// # Errors
    /// If `count` is 0, or the last id does not fit `i64`.
    pub fn buckets(self, first: i64, count: u64) -> Result<Self, RemapError> {
        Ok(Vocab { table: self.table.buckets(first, count)?, ..self })
    }

    /// The token's id. A new token gets the one after the largest, or 0 if it is the first. That
    /// may be the default id or a bucket, if you put those just above the tokens.
    ///
    /// # Errors
    /// If the largest id is `i64::MAX`, or memory runs out.
    pub fn add(&mut self, token: &str) -> Result<i64, VocabError> {
        if let Some(id) = self.get(token) {
            return Ok(id);
        }
        let next = self.entries.last().map_or(Some(0), |last| last.id.checked_add(1));
        let id = next.ok_or_else(|| VocabError::NoNextId { token: token.to_owned() })?;
        self.push(token, id, 0)?;
        Ok(id)
    }

    /// The token that has an id. Of several, it is the last that was given.
    #[inline]
    pub fn token(&self, id: i64) -> Option<&str> {
        let at = match self.is_irregular {
            true => self.search(id)?,
            false => usize::try_from(id).ok()?,
        };
        self.entries.get(at).filter(|entry| entry.id == id).map(|entry| self.token_of(entry))
    }

    /// The token of each id.
    ///
    /// # Errors
    /// If no token has one of the ids.
    pub fn tokens<T: Id>(&self, ids: &[T]) -> Result<Vec<&str>, VocabError> {
        if self.is_irregular || ids.len() / 2 < self.entries.len() {
            return each_token(ids, |id| self.token(id));
        }
        // Cutting a token out of the text reads that text, which many ids should not do at random.
        let mut by_id = Vec::new();
        reserve(&mut by_id, self.entries.len())?;
        by_id.extend(self.iter().map(|(token, _)| token));
        each_token(ids, |id| by_id.get(usize::try_from(id).ok()?).copied())
    }

    /// Every token with its id, by id.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, i64)> + ExactSizeIterator {
        self.entries.iter().map(|entry| (self.token_of(entry), entry.id))
    }

    /// The last entry whose id is at most `id`.
    fn search(&self, id: i64) -> Option<usize> {
        let id_at = |at: usize| self.entries.get(at).map(|entry| entry.id);
        match usize::try_from(id) {
            // Ids usually count from 0, up to a few special ones.
            Ok(at) if id_at(at) == Some(id) && id_at(at + 1) != Some(id) => Some(at),
            _ => self.entries.partition_point(|entry| entry.id <= id).checked_sub(1),
        }
    }

    #[inline]
    fn token_of(&self, entry: &Entry) -> &str {
        &self.text[entry.token.clone()]
    }

    #[inline]
    fn push(&mut self, token: &str, id: i64, expected: usize) -> Result<(), RemapError> {
        let entries = self.entries.len() + 1;
        self.text.try_reserve(token.len()).map_err(|_| RemapError::Allocation { entries })?;
        reserve(&mut self.entries, expected.saturating_sub(entries) + 1)?;
        if self.table.define(KeyRef::Text(token), id, expected)? {
            self.is_irregular |= usize::try_from(id) != Ok(self.entries.len());
            let start = self.text.len();
            self.text.push_str(token);
            self.entries.push(Entry { id, token: start..self.text.len() });
        }
        Ok(())
    }
}

fn each_token<'v, T: Id>(
    ids: &[T],
    token: impl Fn(i64) -> Option<&'v str>,
) -> Result<Vec<&'v str>, VocabError> {
    let (mut tokens, mut unknown) = (Vec::new(), None);
    reserve(&mut tokens, ids.len())?;
    // With no early exit, no token checks for room.
    tokens.extend(ids.iter().enumerate().map(|(index, id)| {
        id.cast().and_then(&token).unwrap_or_else(|| {
            unknown.get_or_insert(index);
            ""
        })
    }));
    unknown.map_or(Ok(tokens), |index| Err(VocabError::UnknownId { id: ids[index].into(), index }))
}

/// A vocabulary whose entries are not yet sorted.
pub(crate) struct Draft {
    vocab: Vocab,
    expected: usize,
}

impl Draft {
    pub(crate) fn expecting(expected: usize) -> Self {
        Draft { vocab: Vocab::default(), expected }
    }

    #[inline]
    pub(crate) fn define(&mut self, token: &str, id: i64) -> Result<(), VocabError> {
        Ok(self.vocab.push(token, id, self.expected)?)
    }

    pub(crate) fn finish(mut self) -> Vocab {
        let entries = &mut self.vocab.entries;
        if !entries.is_sorted_by_key(|entry| entry.id) {
            match by_position(entries) {
                Some(placed) => *entries = placed,
                None => entries.sort_by_key(|entry| entry.id),
            }
            self.vocab.is_irregular = !entries.iter().zip(0..).all(|(entry, at)| entry.id == at);
        }
        self.vocab
    }
}

/// Sorts in one pass, if no two ids are equal and all lie close above 0, as they do in most files.
fn by_position(entries: &[Entry]) -> Option<Vec<Entry>> {
    let largest = usize::try_from(entries.iter().map(|entry| entry.id).max()?).ok();
    let mut placed = Vec::new();
    let len = largest.filter(|&largest| largest / 2 < entries.len())? + 1;
    placed.try_reserve_exact(len).ok()?;
    placed.resize(len, Entry { id: -1, token: 0..0 });
    for entry in entries {
        placed[usize::try_from(entry.id).ok()?] = entry.clone();
    }
    placed.retain(|entry| entry.id >= 0);
    (placed.len() == entries.len()).then_some(placed)
}

impl Deref for Vocab {
    type Target = Table;

    #[inline]
    fn deref(&self) -> &Table {
        &self.table
    }
}

impl From<Vocab> for Table {
    fn from(vocab: Vocab) -> Self {
        vocab.table
    }
}

impl PartialEq for Vocab {
    fn eq(&self, other: &Self) -> bool {
        self.miss == other.miss && self.iter().eq(other.iter())
    }
}

impl Eq for Vocab {}

impl fmt::Debug for Vocab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocab").field("len", &self.len()).field("miss", &self.miss).finish()
    }
}

impl Serialize for Vocab {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { entries: self.iter().collect(), miss: self.miss }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Vocab {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored::<String> { entries, miss } = Stored::deserialize(deserializer)?;
        let mut vocab = Vocab::from_pairs(entries).map_err(de::Error::custom)?;
        vocab.table.miss = miss.checked().map_err(de::Error::custom)?;
        Ok(vocab)
    }
}
