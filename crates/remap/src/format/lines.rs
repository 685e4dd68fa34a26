//! The formats that have one entry on each line.

use super::literal;
use crate::VocabError;
use crate::vocab::Draft;

const BLANKS: [char; 2] = [' ', '\t'];

/// Refuses text that would be read as one long line, or with a stray byte in every token.
pub(super) fn check_breaks(text: &str) -> Result<(), VocabError> {
    let expected = match text.split_once('\n') {
        None if text.matches('\r').nth(1).is_some() => {
            "line feeds, not carriage returns, between tokens"
        }
        // ASCII saved as UTF-16 with no byte-order mark is valid UTF-8.
        Some((first, rest)) if first.ends_with('\0') && rest.starts_with('\0') => {
            "UTF-8 text, not UTF-16"
        }
        _ => return Ok(()),
    };
    Err(VocabError::line(1, expected, text))
}

pub(super) fn plain(text: &str, draft: &mut Draft) -> Result<(), VocabError> {
    // An empty line among the tokens is one too, since it takes an id.
    let mut lines = lines(without_last(text, str::is_empty));
    lines.try_for_each(|line| line.define(draft, line.text, line.position()))
}

pub(super) fn kaldi(text: &str, draft: &mut Draft) -> Result<(), VocabError> {
    let mut trend = Trend::default();
    for line in lines(text).filter(|line| !is_blank(line.text)) {
        let mut columns = line.text.split(BLANKS).filter(|column| !column.is_empty());
        let (token, id) = match [columns.next(), columns.next(), columns.next()] {
            [Some(token), Some(id), None] => (token, id),
            // Character models list the space itself, before the one that parts the columns.
            [Some(id), None, _] if matches!(line.text.strip_suffix(id), Some("  " | " \t")) => {
                (" ", id)
            }
            _ => return Err(line.unlike("a token and its id")),
        };
        let id: i64 = id.parse().map_err(|_| line.unlike("a token and an integer id"))?;
        trend.note(id as f64);
        line.define(draft, token, id)?;
    }
    trend.refuse_ranking()
}

pub(super) fn fairseq(text: &str, draft: &mut Draft) -> Result<(), VocabError> {
    const SPECIALS: [&str; 4] = ["<s>", "<pad>", "</s>", "<unk>"];
    SPECIALS.into_iter().zip(0..).try_for_each(|(token, id)| draft.define(token, id))?;
    let mut trend = Trend::default();
    for line in lines(without_last(text, is_blank)) {
        let entry = line.text.trim_end_matches(BLANKS);
        let entry = entry.strip_suffix(" #fairseq:overwrite").unwrap_or(entry);
        let columns = entry.rsplit_once(' ');
        let (token, count) = columns
            .and_then(|(token, count)| Some((token, count.parse::<u64>().ok()?)))
            .ok_or_else(|| line.unlike("a token, a space and a count"))?;
        trend.note(count as f64);
        line.define(draft, token, line.position() + SPECIALS.len() as i64)?;
    }
    trend.refuse_ids("counts")
}

pub(super) fn sentencepiece(text: &str, draft: &mut Draft) -> Result<(), VocabError> {
    let mut trend = Trend::default();
    for line in lines(without_last(text, is_blank)) {
        let columns = line.text.trim_end_matches(BLANKS).rsplit_once('\t');
        let (piece, score) = columns
            .and_then(|(piece, score)| Some((piece, score.parse().ok()?)))
            .ok_or_else(|| line.unlike("a piece, a tab and a score"))?;
        trend.note(score);
        line.define(draft, piece, line.position())?;
    }
    trend.refuse_ids("scores")
}

pub(super) fn speechbrain(text: &str, draft: &mut Draft) -> Result<(), VocabError> {
    for line in lines(text).filter(|line| !is_blank(line.text)) {
        let entry = line.text.trim_matches(BLANKS);
        if entry.bytes().all(|byte| byte == b'=') {
            break;
        }
        let (label, id) = entry
            .rsplit_once(" => ")
            .and_then(|(label, id)| Some((label, id.trim_matches(BLANKS).parse().ok()?)))
            .ok_or_else(|| line.unlike("a label, ` => ` and an integer id"))?;
        let label = literal::parse(label.trim_matches(BLANKS))
            .ok_or_else(|| line.unlike("a Python string or integer as the label"))?;
        line.define(draft, &label, id)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

impl Line<'_> {
    fn position(self) -> i64 {
        self.number as i64 - 1
    }

    #[inline]
    fn define(self, draft: &mut Draft, token: &str, id: i64) -> Result<(), VocabError> {
        draft.define(token, id).map_err(|error| error.on_line(self.number))
    }

    fn unlike(self, expected: &'static str) -> VocabError {
        VocabError::line(self.number, expected, self.text)
    }
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    (1..).zip(text.lines()).map(|(number, text)| Line { number, text })
}

fn is_blank(line: &str) -> bool {
    line.trim_start_matches(BLANKS).is_empty()
}

/// The text without the lines at its end that are `blank`.
fn without_last(text: &str, blank: fn(&str) -> bool) -> &str {
    let last = text.split_inclusive('\n').rev().take_while(|line| line.lines().all(blank));
    &text[..text.len() - last.map(str::len).sum::<usize>()]
}

/// This many steps in one direction are no coincidence.
const LONG_RUN: usize = 16;

/// How the second column runs, which is all that tells ids from counts and scores.
#[derive(Default)]
struct Trend {
    first: f64,
    last: Option<f64>,
    rises: usize,
    repeats: usize,
    falls: usize,
}

impl Trend {
    fn note(&mut self, value: f64) {
        let Some(last) = self.last.replace(value) else { return self.first = value };
        self.rises += usize::from(value > last);
        self.repeats += usize::from(value == last);
        self.falls += usize::from(value < last);
    }

    /// Counts and scores are sorted from the top, and tie. A few tokens may have been appended.
    fn refuse_ranking(self) -> Result<(), VocabError> {
        let Trend { first, rises, repeats, falls, .. } = self;
        let steps = rises + repeats + falls;
        let found = if steps > 1 && repeats > 0 && rises == 0 {
            "it repeats and never rises, as counts and scores do"
        } else if falls / LONG_RUN > rises && first > 2.0 * steps as f64 {
            "it falls from far above the number of lines, as counts do"
        } else {
            return Ok(());
        };
        Err(VocabError::SecondColumn { expected: "ids", found })
    }

    fn refuse_ids(self, expected: &'static str) -> Result<(), VocabError> {
        let found = match self {
            Trend { rises: 0, .. } | Trend { repeats: 1.., .. } | Trend { falls: 1.., .. } => {
                return Ok(());
            }
            Trend { first: 0.0, .. } => "it rises from 0, as ids do",
            Trend { rises: LONG_RUN.., .. } => "it rises on every line, as ids do",
            _ => return Ok(()),
        };
        Err(VocabError::SecondColumn { expected, found })
    }
}
