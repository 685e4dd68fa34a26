//! Patterns as text.

use std::fmt;
use std::str::FromStr;

use tensorfeed_core_tensor::MAX_RANK;

use crate::{AxisPattern, Pattern, ShapeError};

impl FromStr for Pattern {
    type Err = ShapeError;

    fn from_str(text: &str) -> Result<Self, ShapeError> {
        let mut quoted = false;
        let words = text.split(|letter: char| {
            quoted ^= letter == '\'';
            letter.is_whitespace() && !quoted
        });
        let (mut axes, mut ellipsis) = (Vec::new(), None);
        for word in words.filter(|word| !word.is_empty()).take(MAX_RANK + 2) {
            match word {
                "..." if ellipsis.is_none() => ellipsis = Some(axes.len()),
                _ => axes.push(parse_axis(word)?),
            }
        }
        Ok(Pattern { ellipsis, ..Pattern::new(axes)? })
    }
}

fn parse_axis(word: &str) -> Result<AxisPattern, ShapeError> {
    let parts = match word.rsplit_once(':') {
        _ if word == "_" => return Ok(AxisPattern::FREE),
        Some((name, bounds)) if !word.ends_with('\'') => parse_name(name).zip(parse_bounds(bounds)),
        _ => match parse_name(word) {
            Some(name) => Some((name, (0, usize::MAX))),
            None => parse_bounds(word).map(|bounds| (String::new(), bounds)),
        },
    };
    let (name, (min, max)) = parts.ok_or_else(|| ShapeError::Syntax { word: word.to_owned() })?;
    Ok(AxisPattern::bounded(min..=max)?.named(&name))
}

/// Models name axes with any text, so a name may be in quotes, where `''` is one quote.
fn parse_name(word: &str) -> Option<String> {
    if is_plain(word) {
        return Some(word.to_owned());
    }
    let inner = word.strip_prefix('\'')?.strip_suffix('\'')?;
    let is_closed = !inner.is_empty() && !inner.replace("''", "").contains('\'');
    is_closed.then(|| inner.replace("''", "'"))
}

fn is_plain(name: &str) -> bool {
    name != "_"
        && name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

fn parse_bounds(word: &str) -> Option<(usize, usize)> {
    match word.split_once("..") {
        None => word.parse().ok().map(|size| (size, size)),
        Some((min, "")) => Some((min.parse().ok()?, usize::MAX)),
        Some(("", max)) => Some((0, max.strip_prefix('=')?.parse().ok()?)),
        Some((min, max)) => Some((min.parse().ok()?, max.strip_prefix('=')?.parse().ok()?)),
    }
}

impl fmt::Display for AxisPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_free = self.bounds() == AxisPattern::FREE.bounds();
        let colon = if is_free { "" } else { ":" };
        match self.name() {
            Some(name) if is_plain(name) => write!(f, "{name}{colon}")?,
            Some(name) => write!(f, "'{}'{colon}", name.replace('\'', "''"))?,
            None if is_free => f.write_str("_")?,
            None => {}
        }
        match (self.min, self.max) {
            _ if is_free => Ok(()),
            (min, max) if min == max => write!(f, "{min}"),
            (min, usize::MAX) => write!(f, "{min}.."),
            (0, max) => write!(f, "..={max}"),
            (min, max) => write!(f, "{min}..={max}"),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words: Vec<_> = self.axes.iter().map(AxisPattern::to_string).collect();
        if let Some(position) = self.ellipsis {
            words.insert(position, "...".to_owned());
        }
        f.write_str(&words.join(" "))
    }
}

impl TryFrom<String> for Pattern {
    type Error = ShapeError;

    fn try_from(text: String) -> Result<Self, ShapeError> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}
