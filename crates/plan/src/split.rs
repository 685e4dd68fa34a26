//! Cuts a sequence of widths into batches. A split is its offsets: 0, then each batch's end.

use std::collections::VecDeque;

use crate::{PlanError, memory};

/// What one batch may hold.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) cells: Option<usize>,
    pub(crate) rows: usize,
    /// The most padding that is not worth a batch of its own.
    pub(crate) overhead: Option<usize>,
}

impl Limit {
    /// Whether a batch may have this shape. A sample over the budget gets a batch to itself.
    fn admits(self, rows: usize, width: usize) -> bool {
        let affords = |cells: usize| rows as u128 * width as u128 <= cells as u128;
        rows == 1 || (rows <= self.rows && self.cells.is_none_or(affords))
    }
}

/// Fills each batch before starting the next, which gives the fewest batches for this order.
pub(crate) fn greedy(widths: &[usize], limit: Limit) -> Result<Vec<usize>, PlanError> {
    let mut offsets = vec![0];
    let (mut start, mut widest) = (0, 0);
    for (place, &width) in widths.iter().enumerate() {
        widest = width.max(widest);
        if !limit.admits(place + 1 - start, widest) {
            memory::push(&mut offsets, place)?;
            (start, widest) = (place, width);
        }
    }
    if !widths.is_empty() {
        memory::push(&mut offsets, widths.len())?;
    }
    Ok(offsets)
}

/// Of the splits into the fewest batches, the one with the fewest cells. Widths must not increase.
///
/// In such a split the k-th batch ends after greedy batch k - 1 and no later than greedy batch k.
/// So each place can end only one batch, and the best split up to it extends a best split up to a
/// place in the greedy batch before. A [`Frontier`] finds that place in amortised constant time.
pub(crate) fn least_padding(widths: &[usize], limit: Limit) -> Result<Vec<usize>, PlanError> {
    let mut offsets = greedy(widths, limit)?;
    // For each place, where the last batch of the best split up to it starts.
    let mut best_start = memory::filled(0, widths.len() + 1)?;
    // The cells of the best splits up to the places of one greedy batch, last place first.
    let (mut cells_before, mut cells) = (vec![0], Vec::new());
    let mut frontier = Frontier::default();

    for &[from, to] in offsets.array_windows() {
        let mut starts = (0..=from).rev().zip(&cells_before).peekable();
        // The last batch has only one place to end.
        let first_end = if to == widths.len() { to } else { from + 1 };
        memory::reserve(&mut cells, to + 1 - first_end)?;
        for end in (first_end..=to).rev() {
            let reaches = |&(start, _): &(usize, _)| limit.admits(end - start, widths[start]);
            while let Some((start, before)) = starts.next_if(reaches) {
                let width = widths[start] as u128;
                frontier.add(Line { start, base: before + (from - start) as u128 * width, width });
            }
            let rows = (end - from) as u128;
            let best = frontier.lowest_at(rows);
            best_start[end] = best.start;
            cells.push(best.base + rows * best.width);
        }
        std::mem::swap(&mut cells_before, &mut cells);
        cells.clear();
        frontier.0.clear();
    }

    for batch in (1..offsets.len()).rev() {
        offsets[batch - 1] = best_start[offsets[batch]];
    }
    Ok(offsets)
}

/// Cuts each batch in two where that saves the most cells, for as long as that is over `overhead`.
pub(crate) fn refine(
    widths: &[usize],
    offsets: &[usize],
    overhead: usize,
) -> Result<Vec<usize>, PlanError> {
    let (mut refined, mut start) = (vec![0], 0);
    // The ends of the batches still to be looked at, the nearest last.
    let mut ends = memory::collect(offsets[1..].iter().rev().copied())?;
    while let Some(&end) = ends.last() {
        let batch = &widths[start..end];
        let (widest, mut tail_width) = (batch.iter().copied().fold(0, usize::max), 0);
        let savings = (1..batch.len()).rev().map(|cut| {
            tail_width = batch[cut].max(tail_width);
            ((widest - tail_width) as u128 * (batch.len() - cut) as u128, cut)
        });
        match savings.max() {
            Some((saved, cut)) if saved > overhead as u128 => memory::push(&mut ends, start + cut)?,
            _ => {
                memory::push(&mut refined, end)?;
                ends.pop();
                start = end;
            }
        }
    }
    Ok(refined)
}

/// The cells of a split whose last batch opens at `start`: `base`, plus `width` for each more row.
#[derive(Clone, Copy)]
struct Line {
    start: usize,
    base: u128,
    width: u128,
}

/// The lower envelope of lines that come ever steeper and are asked about ever fewer rows.
///
/// Beside each line is the row count below which it beats the line before it.
#[derive(Default)]
struct Frontier(VecDeque<(Line, u128)>);

impl Frontier {
    fn add(&mut self, line: Line) {
        while let Some(&(last, last_wins_below)) = self.0.back() {
            if line.base >= last.base {
                return;
            }
            let wins_below = match line.width - last.width {
                0 => u128::MAX,
                steeper => (last.base - line.base).div_ceil(steeper),
            };
            if wins_below < last_wins_below {
                return self.0.push_back((line, wins_below));
            }
            self.0.pop_back();
        }
        self.0.push_back((line, u128::MAX));
    }

    /// There is always a line, since a greedy batch's own start reaches every place in it.
    fn lowest_at(&mut self, rows: u128) -> Line {
        while self.0.get(1).is_some_and(|&(_, wins_below)| rows < wins_below) {
            self.0.pop_front();
        }
        self.0[0].0
    }
}
