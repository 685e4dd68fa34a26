//! A few lines, each with the line that is most like it.

use std::io::{self, Write};

const SHOWN: usize = 5;
/// Only so many lines look for a neighbour, which keeps the search linear in a large file.
const SEARCHED: usize = 64;
const WIDTH: usize = 90;

pub(crate) fn show(
    out: &mut impl Write,
    lines: &[&str],
    embeddings: &[Vec<f32>],
) -> io::Result<()> {
    let texts = || (0..lines.len()).filter(|&line| !lines[line].trim().is_empty());
    let cosine = |a: usize, b: usize| -> f32 {
        embeddings[a].iter().zip(&embeddings[b]).map(|(a, b)| a * b).sum()
    };
    let nearest = |line: usize| {
        let others = texts().filter(|&other| other != line);
        let scored = others.map(|other| (cosine(line, other), line.min(other), line.max(other)));
        scored.max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let mut pairs = Vec::from_iter(texts().take(SEARCHED).filter_map(nearest));
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.dedup();
    for &(cosine, first, second) in pairs.iter().take(SHOWN) {
        let [first, second] = [first, second].map(|line| printable(lines[line]));
        writeln!(out, "{cosine:5.2}  {first}\n       {second}\n")?;
    }
    Ok(())
}

/// Control characters would be commands to a terminal.
fn printable(line: &str) -> String {
    let letters = line.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let ellipsis = line.chars().nth(WIDTH).map(|_| '…');
    letters.take(WIDTH).chain(ellipsis).collect()
}
