//! A sum's axes, merged into as few as possible.

use smallvec::{SmallVec, smallvec};

use crate::ShapeError;
use crate::broadcast::not_broadcast;

/// Rows shorter than this are too short for vectors, and are added several at a time.
pub(super) const NARROW: usize = 32;

/// An axis that is kept, and under it one that is summed.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub(super) kept: usize,
    pub(super) summed: usize,
    /// The input elements between two indices of each axis.
    pub(super) kept_stride: usize,
    pub(super) summed_stride: usize,
    /// The output elements under one index of the kept axis.
    pub(super) outputs: usize,
}

/// A row-major input as axes that are kept and summed in turn, around rows that are kept.
#[derive(Clone)]
pub(super) struct Layout {
    /// From the innermost to the outermost, and at least one. Its `outputs` are the rows' width.
    pub(super) levels: SmallVec<[Level; 3]>,
}

impl Level {
    #[inline]
    pub(super) fn around(inputs: usize, outputs: usize) -> Self {
        Level { kept: 1, summed: 1, kept_stride: inputs, summed_stride: inputs, outputs }
    }
}

impl Layout {
    #[inline]
    pub(super) fn new(wide: &[usize], narrow: &[usize]) -> Result<Self, ShapeError> {
        if narrow.len() > wide.len() {
            return Err(not_broadcast(narrow, wide));
        }
        let (mut levels, mut level) = (smallvec![], Level::around(1, 1));
        let mut targets = narrow.iter().rev();
        for &size in wide.iter().rev() {
            match *targets.next().unwrap_or(&1) {
                target if target == size && level.summed == 1 => {
                    level = Level::around(level.kept_stride * size, level.outputs * size);
                }
                target if target == size => level.kept *= size,
                1 => {
                    if level.kept != 1 {
                        SmallVec::push(&mut levels, level);
                        level = Level::around(
                            level.kept * level.kept_stride,
                            level.kept * level.outputs,
                        );
                    }
                    level.summed *= size;
                    level.kept_stride *= size;
                }
                _ => return Err(not_broadcast(narrow, wide)),
            }
        }
        levels.push(level);
        Ok(Layout { levels })
    }

    #[inline]
    pub(super) fn sums_nothing(&self) -> bool {
        self.levels[0].summed == 1
    }

    /// The output may be cut only at multiples of this, which keeps narrow rows whole.
    #[inline]
    pub(super) fn unit(&self) -> usize {
        self.levels[0].outputs.min(NARROW)
    }

    /// Cuts a summed axis into parts that can be added up apart, and gives each one's first input
    /// element. Gives none if it is better to cut the output, of `outputs` elements.
    ///
    /// The parts depend on the shapes alone, so that rounding does not depend on the threads.
    pub(super) fn slabs(&self, outputs: usize) -> Vec<(usize, Layout)> {
        const MAX_SLABS: usize = 16;
        const MIN_TERMS: usize = 64;
        const MANY: usize = 8;
        const LONG: usize = 16 << 10;

        let outermost_first = || self.levels.iter().enumerate().rev();
        let kept = outermost_first().find(|(_, level)| level.kept >= MANY);
        let long_runs = kept.is_some_and(|(_, level)| level.kept * level.kept_stride >= LONG);
        let terms: usize = self.levels.iter().map(|level| level.summed).product();
        let summed = outermost_first().find(|(_, level)| level.summed >= MANY);
        let Some((depth, level)) = summed.filter(|_| !long_runs && outputs < LONG) else {
            return Vec::new();
        };
        let len = level.summed.div_ceil((terms / MIN_TERMS).clamp(1, MAX_SLABS));
        let slab = |start: usize| {
            let mut layout = self.clone();
            layout.levels[depth].summed = len.min(level.summed - start);
            (start * level.summed_stride, layout)
        };
        (0..level.summed).step_by(len).map(slab).collect()
    }
}
