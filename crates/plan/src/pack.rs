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
    /// The samples in each row.
    held: usize,
    /// The cells left in each row.
    free: usize,
}

/// Each of `rows` gets the next `each` samples of the sorted order, after the `held` that it has.
struct Placement {
    rows: Range<usize>,
    held: usize,
    each: usize,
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
            let Block { rows, held, free } = match fit {
                Some((_, block)) => block,
                None => self.open(left / room_in(self.width)),
            };
            let each = room_in(free);
            let filled = rows.start..rows.start + rows.len().min(left / each);
            left -= filled.len() * each;
            memory::push(&mut self.placements, Placement { rows: filled.clone(), held, each })?;
            self.keep(Block { rows: filled.end..rows.end, held, free });
            self.keep(Block { rows: filled, held: held + each, free: free - each * run.length });
        }
        Ok(())
    }

    fn open(&mut self, rows: usize) -> Block {
        self.rows += rows;
        Block { rows: self.rows - rows..self.rows, held: 0, free: self.width }
    }

    fn keep(&mut self, block: Block) {
        if !block.rows.is_empty() {
            self.blocks.insert((block.free, block.rows.start), block);
        }
    }

    fn lay_out(self, sorted: &[usize]) -> Result<Layout, PlanError> {
        let mut offsets = memory::filled(0, self.rows + 1)?;
        for block in self.blocks.into_values() {
            offsets[1..][block.rows].fill(block.held);
        }
        let mut end = 0;
        for offset in &mut offsets {
            end += *offset;
            *offset = end;
        }

        let mut order = memory::filled(0, sorted.len())?;
        let mut samples = sorted.iter();
        for Placement { rows, held, each } in self.placements {
            for offset in &offsets[rows] {
                for (slot, &sample) in order[offset + held..][..each].iter_mut().zip(&mut samples) {
                    *slot = sample;
                }
            }
        }
        Ok(Layout { order, offsets, widths: memory::filled(self.width, self.rows)? })
    }
}
