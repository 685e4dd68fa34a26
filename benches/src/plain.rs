//! What the plain Rust loops share.

use std::{cmp::Reverse, slice::ChunksExact};

use ndarray::Array2;

/// Appends each row and then zeros, up to the longest row. Each cell is written once.
pub(crate) fn pad_rows<T: Copy + Default, R: ExactSizeIterator<Item = T>>(
    rows: impl ExactSizeIterator<Item = R> + Clone,
    out: &mut Vec<T>,
) {
    let width = rows.clone().map(|row| row.len()).max().unwrap_or(0);
    make_room(out, rows.len() * width);
    for row in rows {
        let end = out.len() + width;
        out.extend(row);
        out.resize(end, T::default());
    }
}

/// Empties `out`, so that `cells` can be appended with one allocation at most.
pub(crate) fn make_room<T>(out: &mut Vec<T>, cells: usize) {
    out.clear();
    out.reserve(cells);
}

/// Replaces what `out` holds.
pub(crate) fn refill<T>(out: &mut Vec<T>, values: impl Iterator<Item = T>) {
    out.clear();
    out.extend(values);
}

/// The rows of a matrix that was made in row-major order.
pub(crate) fn lines<T>(matrix: &Array2<T>) -> ChunksExact<'_, T> {
    matrix.as_slice().expect("the matrix is row-major").chunks_exact(matrix.ncols())
}

/// Ids as a model takes them.
pub(crate) fn widened<T: Copy + Into<i64>>(
    ids: &[T],
) -> impl DoubleEndedIterator<Item = i64> + ExactSizeIterator {
    ids.iter().map(|&id| id.into())
}

/// Each sample's length and index, from the longest to the shortest.
pub(crate) fn longest_first(lengths: &[usize]) -> Vec<(u32, u32)> {
    let mut sorted: Vec<_> = lengths.iter().map(|&length| length as u32).zip(0..).collect();
    sorted.sort_unstable_by_key(|&(length, _)| Reverse(length));
    sorted
}

/// The sorted samples, and where each batch of at most `budget` cells starts.
pub(crate) fn sort_and_cut(lengths: &[usize], budget: usize) -> (Vec<(u32, u32)>, Vec<usize>) {
    let sorted = longest_first(lengths);
    let (mut starts, mut start) = (Vec::new(), 0);
    while let Some(&(longest, _)) = sorted.get(start) {
        starts.push(start);
        start += (budget / longest as usize).max(1);
    }
    (sorted, starts)
}
