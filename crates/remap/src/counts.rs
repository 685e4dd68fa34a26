//! A vocabulary from how often each token occurs.

use std::cmp::Reverse;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tensorfeed_core_tensor::Scalar;

use crate::lookup::reserve;
use crate::store::{Map, try_insert_text};
use crate::{Vocab, VocabError};

/// Builds a [`Vocab`] from counts: the special tokens first, and then the others from the most
/// frequent down. Ties go by code point, so the order of the input does not matter.
///
/// ```
/// use tensorfeed_remap::Vocab;
///
/// let words = "to be or not to be".split(' ');
/// let vocab = Vocab::builder().specials(["<pad>", "<unk>"]).min_count(2).count(words)?;
/// assert_eq!(vocab.tokens(&[0, 1, 2, 3])?, ["<pad>", "<unk>", "be", "to"]);
/// # Ok::<(), tensorfeed_remap::VocabError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VocabBuilder(Settings);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    specials: Vec<String>,
    min_count: u64,
    max_size: Option<usize>,
}

impl Vocab {
    /// Starts a vocabulary from counts. By default it keeps every token.
    pub fn builder() -> VocabBuilder {
        VocabBuilder::default()
    }
}

impl VocabBuilder {
    /// Gives these tokens the first ids, whatever their counts.
    #[must_use]
    pub fn specials(self, tokens: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(Settings { specials: tokens.into_iter().map(Into::into).collect(), ..self.0 })
    }

    /// Leaves out tokens that occur less often than this.
    #[must_use]
    pub fn min_count(self, min_count: u64) -> Self {
        Self(Settings { min_count, ..self.0 })
    }

    /// Keeps at most this many tokens, the special ones included.
    #[must_use]
    pub fn max_size(self, max_size: usize) -> Self {
        Self(Settings { max_size: Some(max_size), ..self.0 })
    }

    /// Counts the tokens of a corpus, and builds the vocabulary.
    ///
    /// # Errors
    /// If a special token comes twice, or there are more of them than the maximum size.
    pub fn count(&self, tokens: impl IntoIterator<Item: AsRef<str>>) -> Result<Vocab, VocabError> {
        self.build(tokens.into_iter().map(|token| (token, 1_u64)))
    }

    /// Builds the vocabulary from counts of any integer type. A token's counts add up.
    ///
    /// # Errors
    /// As for [`VocabBuilder::count`], or if a count is negative.
    pub fn build(
        &self,
        counts: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Scalar>)>,
    ) -> Result<Vocab, VocabError> {
        self.check()?;
        let mut totals = Map::<Box<str>, u64>::default();
        for (token, count) in counts {
            let (token, count) = (token.as_ref(), count.into());
            let Ok(count) = count.to::<u64>() else {
                return Err(VocabError::InvalidCount { token: token.to_owned(), count });
            };
            match totals.get_mut(token) {
                Some(total) => *total = total.saturating_add(count),
                None => _ = try_insert_text(&mut totals, token, count)?,
            }
        }
        self.rank(totals)
    }

    fn rank(&self, mut totals: Map<Box<str>, u64>) -> Result<Vocab, VocabError> {
        let Settings { specials, min_count, max_size } = &self.0;
        for special in specials {
            totals.remove(special.as_str());
        }
        let frequent = totals.iter().filter(|&(_, count)| count >= min_count);
        let mut ranked = Vec::new();
        reserve(&mut ranked, totals.len())?;
        ranked.extend(frequent.map(|(token, &n)| (Reverse(n), &**token)));
        ranked.sort_unstable();
        let tokens = specials.iter().map(String::as_str).chain(ranked.iter().map(|entry| entry.1));
        Vocab::from_tokens(tokens.take(max_size.unwrap_or(usize::MAX)))
    }

    fn check(&self) -> Result<(), VocabError> {
        let specials = Vocab::from_tokens(&self.0.specials)?.len();
        match self.0.max_size {
            Some(max_size) if max_size < specials => {
                Err(VocabError::TooManySpecials { specials, max_size })
            }
            _ => Ok(()),
        }
    }
}

impl Serialize for VocabBuilder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for VocabBuilder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let builder = VocabBuilder(Settings::deserialize(deserializer)?);
        builder.check().map(|()| builder).map_err(de::Error::custom)
    }
}
