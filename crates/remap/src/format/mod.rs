//! Vocabulary files: from bytes to text, and from a format's name to its reader.

mod json;
mod lines;
mod literal;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::vocab::Draft;
use crate::{Vocab, VocabError};

/// The size of the largest vocabulary file that is read: 1 GiB.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// The format of a vocabulary file. It is never guessed, since fairseq's and Kaldi's look alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// `vocab.txt`: one token a line, whose id is the line's number from 0.
    Lines,
    /// `vocab.json`: an object of tokens and ids.
    Json,
    /// `tokenizer.json`: `model.vocab`, as an object or a list of pieces and scores, plus
    /// `added_tokens`.
    TokenizerJson,
    /// `tokens.txt`: a token and its id, between which are ASCII spaces or tabs.
    Kaldi,
    /// `dict.txt`: a token, a space and a count. Ids go by line, after `<s>`, `<pad>`, `</s>` and
    /// `<unk>`.
    Fairseq,
    /// `.vocab`: a piece, a tab and a score. Ids go by line.
    #[serde(rename = "sentencepiece")]
    SentencePiece,
    /// `label_encoder.txt`: a Python literal, ` => ` and its id, up to a row of `=`.
    #[serde(rename = "speechbrain")]
    SpeechBrain,
}

impl Format {
    /// Every format, from the most distinctive to the least.
    pub const ALL: &[Format] = &[
        Format::TokenizerJson,
        Format::Json,
        Format::SpeechBrain,
        Format::SentencePiece,
        Format::Fairseq,
        Format::Kaldi,
        Format::Lines,
    ];

    /// How many entries the text probably has. The cap bounds what a wrong guess can waste.
    fn guess_entries(self, text: &str) -> usize {
        let separator = match self {
            Format::Json => b',',
            Format::TokenizerJson => return 0,
            _ => b'\n',
        };
        // Counts that fit a byte become vector code.
        let count = |part: &[u8]| part.iter().map(|&byte| u8::from(byte == separator)).sum::<u8>();
        let separators: usize = text.as_bytes().chunks(128).map(count).map(usize::from).sum();
        separators.min(1 << 20) + 8
    }

    fn read(self, text: &str, expected: usize) -> Result<Vocab, VocabError> {
        if !matches!(self, Format::Json | Format::TokenizerJson) {
            lines::check_breaks(text)?;
        }
        let mut draft = Draft::expecting(expected);
        let read = match self {
            Format::Lines => lines::plain,
            Format::Json => json::flat,
            Format::TokenizerJson => json::tokenizer,
            Format::Kaldi => lines::kaldi,
            Format::Fairseq => lines::fairseq,
            Format::SentencePiece => lines::sentencepiece,
            Format::SpeechBrain => lines::speechbrain,
        };
        read(text, &mut draft)?;
        Ok(draft.finish())
    }

    /// Another format that reads the text. Any text is lines, and one line is too little to go by.
    fn likelier(self, text: &str) -> Option<Format> {
        let has_lines = text.trim().contains('\n');
        Format::ALL.iter().copied().filter(|&other| other != self).find(|other| {
            let can_tell = match other {
                Format::Lines => false,
                Format::Json | Format::TokenizerJson => true,
                _ => has_lines,
            };
            can_tell && other.read(text, 0).is_ok_and(|vocab| !vocab.is_empty())
        })
    }
}

/// The spelling in messages and JSON.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Vocab {
    /// Loads a vocabulary file.
    ///
    /// # Errors
    /// If the file cannot be read or is empty, or as for [`Vocab::parse`]. The error names the path.
    pub fn load(path: impl AsRef<Path>, format: Format) -> Result<Self, VocabError> {
        let path = path.as_ref();
        let bytes = read_within_limit(path)
            .map_err(|cause| VocabError::Read { path: path.to_owned(), cause })?;
        let vocab = match bytes.as_deref() {
            None => Err(VocabError::TooLarge),
            // A failed download leaves one, and with a default id every token would then get that.
            Some([]) => Err(VocabError::EmptyFile),
            Some(bytes) => Self::parse(bytes, format),
        };
        vocab.map_err(|cause| VocabError::File { path: path.to_owned(), cause: cause.into() })
    }

    /// Reads the contents of a vocabulary file, as text or bytes.
    ///
    /// A byte-order mark, CRLF, a missing last line feed and blank lines at the end make no
    /// difference. Tokens are never trimmed.
    ///
    /// # Errors
    /// If the contents are over [`MAX_FILE_BYTES`], are not UTF-8, are not of `format`, or give a
    /// token two ids. The error names the line.
    pub fn parse(contents: impl AsRef<[u8]>, format: Format) -> Result<Self, VocabError> {
        parse(decode(contents.as_ref())?, format)
    }
}

fn parse(text: &str, named: Format) -> Result<Vocab, VocabError> {
    let read = || named.read(text, named.guess_entries(text));
    let wrong = |likely, cause| VocabError::WrongFormat { named, likely, cause: Box::new(cause) };
    if named == Format::Lines {
        // It would take any other format's lines for tokens, with no error of its own.
        let Some(likely) = named.likelier(text) else { return read() };
        let first = text.lines().next().unwrap_or_default();
        return Err(wrong(likely, VocabError::line(1, "a token alone on each line", first)));
    }
    read().map_err(|cause| match named.likelier(text) {
        Some(likely) => wrong(likely, cause),
        None => cause,
    })
}

/// `None` if the file is over the limit. A pipe or a device tells its size only by being read.
fn read_within_limit(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES as u64 {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn decode(bytes: &[u8]) -> Result<&str, VocabError> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(VocabError::TooLarge);
    }
    let text = str::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        VocabError::NotUtf8 { line, byte: rest[0] }
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}
