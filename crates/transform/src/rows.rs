//! Outputs that are written row by row, or column by column where the rows are many and narrow.

use std::array;
use std::ops::Range;

use tensorfeed_core_tensor::Element;
use tensorfeed_core_tensor::kernel::Writer;

const MAX_WIDTH: usize = 8;
const MIN_ROWS: usize = 32;

/// The elements that are composed at once.
const STAGE: usize = 1024;

/// Whether rows of `width`, which would otherwise be written in `runs` pieces each, are better written
/// by columns.
#[inline]
pub(crate) fn prefers_columns<T>(rows: usize, width: usize, runs: usize) -> bool {
    !std::mem::needs_drop::<T>() && rows >= MIN_ROWS && width <= MAX_WIDTH.min(3 * runs)
}

/// Appends `rows`, a block at a time. `compose` gets some of them, and cells for them to fill.
#[inline(never)]
pub(crate) fn write_by_columns<T: Element>(
    rows: Range<usize>,
    width: usize,
    writer: &mut Writer<'_, T>,
    compose: impl Fn(Range<usize>, &mut [T]),
) {
    let (mut stage, block): ([T; STAGE], _) = (array::from_fn(|_| T::default()), STAGE / width);
    for start in rows.clone().step_by(block) {
        let rows = start..rows.end.min(start + block);
        let cells = &mut stage[..rows.len() * width];
        compose(rows, cells);
        writer.copy(cells);
    }
}

/// Fills one column of rows of `width`.
#[inline(always)]
pub(crate) fn fill_column<'v, T: Element>(
    cells: &mut [T],
    (column, width): (usize, usize),
    values: impl Iterator<Item = &'v T>,
) {
    for (row, value) in cells.chunks_exact_mut(width).zip(values) {
        row[column] = value.clone();
    }
}

/// Cuts a range of elements at the rows of `width`: a part of one row, whole rows, and a part of
/// another. The parts are ranges of elements, and may be empty.
#[inline]
pub(crate) fn split_at_rows(
    range: Range<usize>,
    width: usize,
) -> (Range<usize>, Range<usize>, Range<usize>) {
    let (first, last) = (range.start.div_ceil(width), range.end / width);
    if first > last {
        return (range, 0..0, 0..0);
    }
    (range.start..first * width, first..last, last * width..range.end)
}
