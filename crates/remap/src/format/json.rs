//! The JSON formats, read straight into the vocabulary. A map in between would hide a token that
//! comes twice.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::VocabError;
use crate::vocab::Draft;

pub(super) fn flat(text: &str, draft: &mut Draft) -> Result<(), VocabError> {
    read(text, Part::Ids, draft)
}

pub(super) fn tokenizer(text: &str, draft: &mut Draft) -> Result<(), VocabError> {
    read(text, Part::Tokenizer, draft)
}

fn read(text: &str, part: Part, draft: &mut Draft) -> Result<(), VocabError> {
    let mut sink = Sink { draft, refusal: None };
    let mut json = serde_json::Deserializer::from_str(text);
    let read = Reader { part, sink: &mut sink }.deserialize(&mut json).and_then(|()| json.end());
    read.map_err(|cause| match sink.refusal {
        Some(refusal) => refusal.on_line(cause.line()),
        None => VocabError::Json { cause },
    })
}

struct Sink<'a> {
    draft: &'a mut Draft,
    /// Kept here, because only a message can pass through serde.
    refusal: Option<VocabError>,
}

impl Sink<'_> {
    #[inline]
    fn define<E: de::Error>(&mut self, token: &str, id: i64) -> Result<(), E> {
        self.draft.define(token, id).map_err(|refusal| E::custom(self.refusal.insert(refusal)))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Ids,
    Tokenizer,
    Model,
    IdsOrPieces,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Token<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Added {
    id: i64,
    content: String,
}

struct Reader<'s, 'a> {
    part: Part,
    sink: &'s mut Sink<'a>,
}

impl<'de> DeserializeSeed<'de> for Reader<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.part {
            Part::Ids => "an object of tokens and ids",
            Part::Tokenizer => "an object with a `model`",
            Part::Model => "an object with a `vocab`",
            Part::IdsOrPieces => "an object of tokens and ids, or a list of pieces and scores",
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (member, part) = match self.part {
            Part::Tokenizer => ("model", Part::Model),
            Part::Model => ("vocab", Part::IdsOrPieces),
            Part::Ids | Part::IdsOrPieces => {
                while let Some((Token(token), id)) = map.next_entry()? {
                    self.sink.define(&token, id)?;
                }
                return Ok(());
            }
        };
        let (mut found, mut added) = (false, Vec::new());
        while let Some(Token(key)) = map.next_key()? {
            if key == member {
                if std::mem::replace(&mut found, true) {
                    return Err(de::Error::duplicate_field(member));
                }
                map.next_value_seed(Reader { part, sink: self.sink })?;
            } else if key == "added_tokens" && self.part == Part::Tokenizer {
                added.extend(map.next_value::<Option<Vec<Added>>>()?.into_iter().flatten());
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        if !found {
            return Err(de::Error::missing_field(member));
        }
        // Last, so that an added token is the one that its id gives in reverse.
        added.iter().try_for_each(|token| self.sink.define(&token.content, token.id))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pieces: A) -> Result<(), A::Error> {
        if self.part != Part::IdsOrPieces {
            return Err(de::Error::invalid_type(de::Unexpected::Seq, &self));
        }
        let mut id = 0;
        while let Some((Token(piece), _score)) = pieces.next_element::<(_, f64)>()? {
            self.sink.define(&piece, id)?;
            id += 1;
        }
        Ok(())
    }
}
