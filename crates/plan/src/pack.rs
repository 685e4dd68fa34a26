//! Best-fit decreasing, a run of equal lengths at a time.
//!
//! Once a row is the best fit for a length it stays so until that length no longer fits, and
//! neighbouring rows with the same contents fare alike. So whole blocks of rows are filled in one
//! step, the search costs far less than a step per sample, and nothing is as large as the width.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::plan::Layout;
use crate::sort::Run;
use crate::{PlanError, memory, threads};

/// Neighbouring rows that hold the same lengths.
struct Block {
    rows: Range<usize>,
    /// The samples in each row.
    held: usize,
    /// The cells left in each row.
    free: usize,
    /// The index of the last placement into these rows.
    last: Option<usize>,
}

/// The rows from `first_row` on get `each` samples apiece, from `first_place` of the sorted order.
struct Placement {
    first_row: usize,
    first_place: usize,
    each: usize,
    /// The index of the placement before this one into the same rows.
    previous: Option<usize>,
}

struct Packer {
    width: usize,
    rows: usize,
    /// Keyed by free cells and then by first row, so that of equal fits the earliest row wins.
    blocks: BTreeMap<(usize, usize), Block>,
    placements: Vec<Placement>,
}

/// Packs runs that are at most `width` long, while `sort` finds which samples are in them.
pub(crate) fn best_fit(
    runs: &[Run],
    width: usize,
    sort: impl FnOnce() -> Result<Vec<u32>, PlanError> + Send,
) -> Result<Layout, PlanError> {
    let samples = runs.last().map_or(0, |run| run.places.end);
    let (sorted, packing) = threads::join(samples, sort, || shape(runs, width));
    let (blocks, placements, mut layout) = packing?;
    fill_rows(&blocks, &placements, &sorted?, &mut layout.order);
    Ok(layout)
}

/// All that follows from the runs alone: the blocks from the first row to the last, what is placed
/// in them, and a layout whose order is still blank.
fn shape(runs: &[Run], width: usize) -> Result<(Vec<Block>, Vec<Placement>, Layout), PlanError> {
    let mut packer = Packer { width, rows: 0, blocks: BTreeMap::new(), placements: Vec::new() };
    runs.iter().try_for_each(|run| packer.place(run))?;
    let mut blocks = memory::collect(packer.blocks.into_values())?;
    blocks.sort_unstable_by_key(|block| block.rows.start);

    let mut offsets = memory::with_capacity(packer.rows + 1)?;
    offsets.push(0);
    for Block { rows, held, .. } in &blocks {
        let start = offsets[rows.start];
        offsets.extend((0..rows.len()).map(|row| start + (row + 1) * held));
    }
    let order = memory::filled(0, offsets[packer.rows])?;
    let widths = memory::filled(width, packer.rows)?;
    Ok((blocks, packer.placements, Layout { order, offsets, widths }))
}

impl Packer {
    fn place(&mut self, run: &Run) -> Result<(), PlanError> {
        let mut left = run.places.len();
        while left > 0 {
            let room_in = |free: usize| free.checked_div(run.length).unwrap_or(left).min(left);
            let fit = self.blocks.extract_if((run.length, 0).., |_, _| true).next();
            let Block { rows, held, free, last } = match fit {
                Some((_, block)) => block,
                None => self.open(left / room_in(self.width)),
            };
            let each = room_in(free);
            let filled = rows.start..rows.start + rows.len().min(left / each);
            let (first_row, first_place) = (rows.start, run.places.end - left);
            left -= filled.len() * each;
            self.keep(Block { rows: filled.end..rows.end, held, free, last });
            let placed = Some(self.placements.len());
            let free = free - each * run.length;
            self.keep(Block { rows: filled, held: held + each, free, last: placed });
            let placement = Placement { first_row, first_place, each, previous: last };
            memory::push(&mut self.placements, placement)?;
        }
        Ok(())
    }

    fn open(&mut self, rows: usize) -> Block {
        self.rows += rows;
        Block { rows: self.rows - rows..self.rows, held: 0, free: self.width, last: None }
    }

    fn keep(&mut self, block: Block) {
        if !block.rows.is_empty() {
            self.blocks.insert((block.free, block.rows.start), block);
        }
    }
}

/// Writes the samples of these blocks to `order`, which has room for just them.
fn fill_rows(blocks: &[Block], placements: &[Placement], sorted: &[u32], order: &mut [usize]) {
    let samples = order.len();
    let [Block { rows, held, last, .. }] = blocks else {
        if samples > 0 {
            let (before, after) = blocks.split_at(blocks.len() / 2);
            let middle = before.iter().map(|block| block.rows.len() * block.held).sum();
            let (front, back) = order.split_at_mut(middle);
            threads::join(
                samples,
                || fill_rows(before, placements, sorted, front),
                || fill_rows(after, placements, sorted, back),
            );
        }
        return;
    };
    let (mut last, mut slot) = (*last, *held);
    while let Some(index) = last {
        let Placement { first_row, first_place, each, previous } = placements[index];
        let sorted = &sorted[first_place + (rows.start - first_row) * each..];
        slot -= each;
        // A column at a time, since rows are short and blocks are tall.
        for column in 0..each {
            for (row, samples) in order.chunks_exact_mut(*held).zip(sorted.chunks_exact(each)) {
                row[slot + column] = samples[column] as usize;
            }
        }
        last = previous;
    }
}
