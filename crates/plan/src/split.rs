//! Cuts a sequence of widths into batches. A split is its offsets: 0, then each batch's end.

use std::iter;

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

    /// The most rows that it admits at a width.
    fn rows_at(self, width: usize) -> usize {
        let afforded = self.cells.and_then(|cells| cells.checked_div(width));
        afforded.unwrap_or(usize::MAX).clamp(1, self.rows)
    }
}

/// Batches of `rows`, and one of what is left over.
pub(crate) fn evenly(samples: usize, rows: usize) -> Result<Vec<usize>, PlanError> {
    let batches = samples.div_ceil(rows);
    memory::collect((0..batches + 1).map(|batch| batch.saturating_mul(rows).min(samples)))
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
    let (mut offsets, mut end) = (memory::with_capacity(16)?, 0);
    offsets.push(end);
    while let Some(&width) = widths.get(end) {
        end += limit.rows_at(width).min(widths.len() - end);
        memory::push(&mut offsets, end)?;
    }
    let earliest = earliest_ends(widths, limit, &offsets)?;
    // For each place that can end a batch, where that batch starts in the best split up to it. The
    // places are in the order of the batches, and within one from the last to the first.
    let places = iter::zip(&offsets, &earliest).map(|(latest, earliest)| latest - earliest + 1);
    let mut best_starts = memory::with_capacity::<u32>(places.clone().sum())?;
    // The cells of the best splits up to the places of one batch.
    let most = places.fold(0, usize::max);
    let (mut cells_before, mut cells) =
        (memory::with_capacity(most)?, memory::with_capacity(most)?);
    cells_before.push(0);
    let mut frontier = Frontier::default();

    for (&[from, to], &first_end) in offsets.array_windows().zip(&earliest[1..]) {
        let mut added = 0;
        for end in (first_end..to + 1).rev() {
            while let Some(&before) = cells_before.get(added)
                && let start = from - added
                && limit.admits(end - start, widths[start])
            {
                let width = widths[start];
                frontier.add(Line { start, base: before + added as u128 * width as u128, width });
                added += 1;
            }
            let best = frontier.lowest_at(end - from);
            best_starts.push(best.start as u32);
            cells.push(best.base + (end - from) as u128 * best.width as u128);
        }
        std::mem::swap(&mut cells_before, &mut cells);
        cells.clear();
        frontier.clear();
    }

    let (mut end, mut first) = (widths.len(), best_starts.len());
    for (latest, earliest) in iter::zip(&mut offsets, earliest).skip(1).rev() {
        first -= *latest - earliest + 1;
        let start = best_starts[first + *latest - end];
        (*latest, end) = (end, start as usize);
    }
    Ok(offsets)
}

/// For each offset of the greedy split, the earliest that it can be in any split of as few batches.
fn earliest_ends(
    widths: &[usize],
    limit: Limit,
    greedy: &[usize],
) -> Result<Vec<usize>, PlanError> {
    let mut earliest = memory::collect(greedy.iter().copied())?;
    for batch in (1..greedy.len() - 1).rev() {
        let (end, mut start) = (earliest[batch + 1], greedy[batch]);
        while start - 1 > greedy[batch - 1] && limit.admits(end - (start - 1), widths[start - 1]) {
            start -= 1;
        }
        earliest[batch] = start;
    }
    Ok(earliest)
}

/// Cuts each batch in two where that saves the most cells, for as long as that is over the
/// limit's overhead.
pub(crate) fn refine(
    widths: &[usize],
    offsets: Vec<usize>,
    limit: Limit,
) -> Result<Vec<usize>, PlanError> {
    let Some(overhead) = limit.overhead else { return Ok(offsets) };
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
    width: usize,
}

/// The lower envelope of lines that come ever steeper and are asked about ever fewer rows.
#[derive(Default)]
struct Frontier {
    /// Beside each line is the row count below which it beats the line before it.
    lines: Vec<(Line, usize)>,
    /// The lines before this one are beaten for good.
    first: usize,
}

impl Frontier {
    #[inline]
    fn add(&mut self, line: Line) {
        while let [.., (last, last_wins_below)] = self.lines[self.first..] {
            if line.base >= last.base {
                return;
            }
            let wins_below = match line.width - last.width {
                0 => usize::MAX,
                steeper => (last.base - line.base)
                    .div_ceil(steeper as u128)
                    .try_into()
                    .unwrap_or(usize::MAX),
            };
            if wins_below < last_wins_below {
                return self.lines.push((line, wins_below));
            }
            self.lines.pop();
        }
        self.lines.push((line, usize::MAX));
    }

    /// There is always a line, since a greedy batch's own start reaches every place in it.
    #[inline]
    fn lowest_at(&mut self, rows: usize) -> Line {
        while self.lines.get(self.first + 1).is_some_and(|&(_, wins_below)| rows < wins_below) {
            self.first += 1;
        }
        self.lines[self.first].0
    }

    fn clear(&mut self) {
        self.lines.clear();
        self.first = 0;
    }
}
