//! A Markdown table whose columns line up, so that it also reads well in a terminal.

use std::fmt;

pub(super) struct Table {
    right_aligned: Vec<bool>,
    /// The headings come first.
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Headings have `|` between them, and `>` before those of right-aligned columns.
    pub(super) fn new(headings: &str) -> Self {
        let split = |heading: &str| (heading.starts_with('>'), heading.replace('>', ""));
        let (right_aligned, headings) = headings.split('|').map(split).unzip();
        Self { right_aligned, rows: vec![headings] }
    }

    pub(super) fn push(&mut self, cells: impl IntoIterator<Item = Option<String>>) {
        self.rows.push(cells.into_iter().map(Option::unwrap_or_default).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max();
        let columns = self.right_aligned.iter().enumerate();
        let columns: Vec<_> = columns.map(|(at, &right)| (width(at).unwrap_or(0), right)).collect();
        let rule = |&(width, right)| format!("{:->width$}", if right { ":" } else { "" });
        let rule: Vec<_> = columns.iter().map(rule).collect();
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            for (cell, &(width, right)) in row.iter().zip(&columns) {
                match right {
                    true => write!(formatter, "| {cell:>width$} ")?,
                    false => write!(formatter, "| {cell:<width$} ")?,
                }
            }
            writeln!(formatter, "|")?;
        }
        Ok(())
    }
}
