//! Best-fit decreasing, a run of equal lengths at a time.
//!
//! Once a row is the best fit for a length it stays so until that length no longer fits, and
//! neighbouring rows with the same contents fare alike. So whole blocks of rows are filled in one
//! step, the search costs far less than a step per sample, and nothing is as large as the width.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::plan::Layout;
use crate::sort::{Run, Sorted};
use crate::{PlanError, memory};

/// Neighbouring rows that hold the same lengths.
struct Block {
    rows: Range<usize>,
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

/// Packs samples that are at most `width` long.
pub(crate) fn best_fit(sorted: &Sorted, width: usize) -> Result<Layout, PlanError> {
    let mut packer = Packer { width, rows: 0, blocks: BTreeMap::new(), placements: Vec::new() };
    for run in &sorted.runs {
        packer.place(run)?;
    }
    packer.lay_out(&sorted.order)
}

impl Packer {
    fn place(&mut self, run: &Run) -> Result<(), PlanError> {
        let mut left = run.places.len();
        while left > 0 {
            let room_in = |free: usize| free.checked_div(run.length).unwrap_or(left).min(left);
            let fit = self.blocks.extract_if((run.length, 0).., |_, _| true).next();
            let Block { rows, free, last } = match fit {
                Some((_, block)) => block,
                None => self.open(left / room_in(self.width)),
            };
            let each = room_in(free);
            let filled = rows.start..rows.start + rows.len().min(left / each);
            let (first_row, first_place) = (rows.start, run.places.end - left);
            left -= filled.len() * each;
            self.keep(Block { rows: filled.end..rows.end, free, last });
            let placed = Some(self.placements.len());
            self.keep(Block { rows: filled, free: free - each * run.length, last: placed });
            let placement = Placement { first_row, first_place, each, previous: last };
            memory::push(&mut self.placements, placement)?;
        }
        Ok(())
    }

    fn open(&mut self, rows: usize) -> Block {
        self.rows += rows;
        Block { rows: self.rows - rows..self.rows, free: self.width, last: None }
    }

    fn keep(&mut self, block: Block) {
        if !block.rows.is_empty() {
            self.blocks.insert((block.free, block.rows.start), block);
        }
    }

    /// Writes the rows out from first to last, so that no part of the output is written twice.
    fn lay_out(self, sorted: &[u32]) -> Result<Layout, PlanError> {
        let mut blocks = memory::collect(self.blocks.into_values())?;
        blocks.sort_unstable_by_key(|block| block.rows.start);
        let mut order = memory::with_capacity(sorted.len())?;
        let mut offsets = memory::with_capacity(self.rows + 1)?;
        offsets.push(0);
        // For each sample of a block's first row: its place, and the distance to the next row's.
        let mut slots = Vec::new();
        for Block { rows, mut last, .. } in blocks {
            slots.clear();
            while let Some(index) = last {
                let Placement { first_row, first_place, each, previous } = self.placements[index];
                let start = first_place + (rows.start - first_row) * each;
                memory::reserve(&mut slots, each)?;
                slots.extend((start..start + each).rev().map(|place| (place, each)));
                last = previous;
            }
            slots.reverse();
            let start = order.len();
            offsets.extend((0..rows.len()).map(|row| start + (row + 1) * slots.len()));
            for row in 0..rows.len() {
                order
                    .extend(slots.iter().map(|&(place, each)| sorted[place + row * each] as usize));
            }
        }
        Ok(Layout { order, offsets, widths: memory::filled(self.width, self.rows)? })
    }
}
