//! What can go wrong with a table or a vocabulary.

use std::fmt::{self, Write};
use std::io;
use std::path::PathBuf;

use tensorfeed_core_tensor::{DType, Scalar, TensorError};

use crate::{Format, KeyKind, MAX_FILE_BYTES};

/// Why a table could not be built or changed, or keys could not be remapped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum RemapError {
    /// A key is not in the table, and misses are errors. `index` is its place in the input.
    #[error(
        "key {} at index {index:?} is not in the table, which has no default id or buckets",
        Shown(key)
    )]
    Missing { key: Scalar, index: Vec<usize> },

    /// Text was given to a table of integers, or the reverse.
    #[error("the table has {expected} keys, found {found} keys")]
    WrongKind { expected: KeyKind, found: KeyKind },

    /// The keys are floats or booleans.
    #[error("keys must be text or integers, found {found}")]
    KeyDType { found: DType },

    /// An integer key lies outside both `i64` and `u64`.
    #[error("an integer key must fit i64 or u64, found {key}")]
    KeyRange { key: i128 },

    /// A table was built with a key that has two ids.
    #[error("key {} has two ids, {first} and {second}", Shown(key))]
    TwoIds { key: Scalar, first: i64, second: i64 },

    /// A table was built with an id that is no `i64`.
    #[error("the id of key {} must be an integer that fits i64, found {}", Shown(key), Shown(id))]
    InvalidId { key: Scalar, id: Scalar },

    /// The id of the key at `index` of the input is outside the output's dtype.
    #[error("id {id} of key {} at index {index:?} does not fit {dtype}", Shown(key))]
    IdDoesNotFit { id: i64, key: Scalar, index: Vec<usize>, dtype: DType },

    /// The default id or a bucket is outside the output's dtype, whether or not a key misses.
    #[error("id {id}, which a missing key would get, does not fit {dtype}")]
    MissDoesNotFit { id: i64, dtype: DType },

    /// There are no buckets, or their ids pass `i64::MAX`.
    #[error("expected at least 1 bucket and ids that fit i64, found {count} from id {first}")]
    Buckets { first: i64, count: u64 },

    /// Ids were asked for in a dtype that is no integer.
    #[error("ids must have an integer dtype, found {found}")]
    IdDType { found: DType },

    /// A column was chosen of a tensor that is not 2-D, or has no such column.
    #[error("expected a 2-D tensor with a column {column}, found shape {shape:?}")]
    Column { column: isize, shape: Vec<usize> },

    /// Memory ran out.
    #[error("cannot allocate room for {entries} entries")]
    Allocation { entries: usize },

    /// The input is no tensor, or the output cannot be allocated.
    #[error("{cause}")]
    Tensor { cause: TensorError },
}

impl From<TensorError> for RemapError {
    fn from(cause: TensorError) -> Self {
        RemapError::Tensor { cause }
    }
}

/// Why a vocabulary could not be loaded, built or read in reverse. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum VocabError {
    /// A file could not be opened or read.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },

    /// A file's contents were refused.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: Box<VocabError> },

    /// A file has no bytes.
    #[error("the file is empty")]
    EmptyFile,

    /// The input is longer than [`MAX_FILE_BYTES`].
    #[error("a vocabulary file may have at most {MAX_FILE_BYTES} bytes, found more")]
    TooLarge,

    /// The input is in another encoding, or is no text at all.
    #[error("line {line}: expected UTF-8 text, found byte {byte:#04x}; save the file as UTF-8")]
    NotUtf8 { line: usize, byte: u8 },

    /// A line does not have the form that its format demands.
    #[error("line {line}: expected {expected}, found {}", Quoted(found))]
    Line { line: usize, expected: &'static str, found: String },

    /// The input is not JSON, or not a vocabulary's. The cause has the line and column.
    #[error("{cause}")]
    Json { cause: serde_json::Error },

    /// Every line has the right form, but the numbers are those of another format.
    #[error("from line 1 on, the second column should hold {expected}, but {found}")]
    SecondColumn { expected: &'static str, found: &'static str },

    /// The input does not read as the named format, and does as another.
    #[error("{cause}; the file looks like the {likely} format, not {named}")]
    WrongFormat { named: Format, likely: Format, cause: Box<VocabError> },

    /// A token has two ids. `line` is that of the second, if it comes from a file.
    #[error("{}token {} has two ids, {first} and {second}", on(*line), Quoted(token))]
    TwoIds { token: String, first: i64, second: i64, line: Option<usize> },

    /// A token's count is negative or no integer.
    #[error("the count of {} must be a whole number from 0, found {}", Quoted(token), Shown(count))]
    InvalidCount { token: String, count: Scalar },

    /// The special tokens alone are over the maximum size.
    #[error("`max_size` must be at least the {specials} special tokens, found {max_size}")]
    TooManySpecials { specials: usize, max_size: usize },

    /// No token has the id at `index` of the input.
    #[error("no token has id {id}, found at index {index}")]
    UnknownId { id: Scalar, index: usize },

    /// No id is left above the largest one.
    #[error("token {} needs the id after {}, which does not fit i64", Quoted(token), i64::MAX)]
    NoNextId { token: String },

    /// The vocabulary's table refused an entry or a setting.
    #[error("{cause}")]
    Table { cause: RemapError },
}

impl From<RemapError> for VocabError {
    fn from(cause: RemapError) -> Self {
        match cause {
            RemapError::TwoIds { key: Scalar::Text(token), first, second } => {
                VocabError::TwoIds { token, first, second, line: None }
            }
            cause => VocabError::Table { cause },
        }
    }
}

impl VocabError {
    #[cold]
    pub(crate) fn line(line: usize, expected: &'static str, found: &str) -> Self {
        VocabError::Line { line, expected, found: found.chars().take(SHOWN_CHARS + 1).collect() }
    }

    /// Says on which line a token got its second id.
    #[cold]
    pub(crate) fn on_line(mut self, number: usize) -> Self {
        if let VocabError::TwoIds { line, .. } = &mut self {
            *line = Some(number);
        }
        self
    }
}

fn on(line: Option<usize>) -> String {
    line.map(|line| format!("line {line}: ")).unwrap_or_default()
}

/// A line may be a whole file long.
const SHOWN_CHARS: usize = 120;

/// Text as a reader would search for it. `Debug` would escape the vowel signs of many scripts.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut chars = self.0.chars();
        f.write_char('"')?;
        for char in chars.by_ref().take(SHOWN_CHARS) {
            if char.is_control() {
                write!(f, "{}", char.escape_debug())?;
            } else {
                f.write_char(char)?;
            }
        }
        f.write_str(if chars.next().is_some() { "…\"" } else { "\"" })
    }
}

struct Shown<'a>(&'a Scalar);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Scalar::Text(text) => Quoted(text).fmt(f),
            number => number.fmt(f),
        }
    }
}
