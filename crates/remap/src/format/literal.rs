//! The Python literals that SpeechBrain writes as labels.

use std::str::Chars;

/// A string's value, or an integer's digits. `None` for anything else.
pub(super) fn parse(literal: &str) -> Option<String> {
    let mut chars = literal.chars();
    let quote @ ('\'' | '"') = chars.next()? else {
        return literal.parse::<i128>().ok().map(|integer| integer.to_string());
    };
    let mut value = String::with_capacity(literal.len());
    loop {
        match chars.next()? {
            '\\' => value.push(escape(&mut chars)?),
            char if char == quote => return chars.next().is_none().then_some(value),
            char => value.push(char),
        }
    }
}

/// Reads what follows a backslash.
fn escape(chars: &mut Chars<'_>) -> Option<char> {
    let rest = chars.as_str();
    let (digits, radix) = match chars.next()? {
        'x' => (1..3, 16),
        'u' => (1..5, 16),
        'U' => (1..9, 16),
        '0'..='7' => (0..rest.chars().take(3).take_while(|char| char.is_digit(8)).count(), 8),
        char @ ('\\' | '\'' | '"') => return Some(char),
        'a' => return Some('\x07'),
        'b' => return Some('\x08'),
        'f' => return Some('\x0c'),
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'v' => return Some('\x0b'),
        // `repr` never names a character.
        'N' => return None,
        // Python keeps the backslash of an escape that it does not know.
        _ => {
            *chars = rest.chars();
            return Some('\\');
        }
    };
    *chars = rest.get(digits.end..)?.chars();
    let mut digits = rest[digits].chars().map(|digit| digit.to_digit(radix));
    char::from_u32(digits.try_fold(0, |code, digit| Some(code * radix + digit?))?)
}
