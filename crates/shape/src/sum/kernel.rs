//! The loops that add.

use std::array;

use tensorfeed_core_tensor::kernel::vectorized;

use super::adder::Adder;
use super::layout::{Layout, Level, NARROW};

/// Rows that are read side by side. Memory serves several streams faster than one.
const STREAMS: usize = 8;

/// Adds to `totals` the sums at the output's positions from `start` on.
#[inline]
pub(super) fn accumulate<T: Copy, A: Adder<T>>(
    values: &[T],
    layout: &Layout,
    start: usize,
    totals: &mut [A::Total],
) {
    add_levels::<T, A>(values, &layout.levels, start, totals);
}

fn add_levels<T: Copy, A: Adder<T>>(
    values: &[T],
    levels: &[Level],
    start: usize,
    totals: &mut [A::Total],
) {
    match *levels {
        [] => {}
        [level] => vectorized(
            #[inline(always)]
            move || add_innermost::<T, A>(values, level, start, totals),
        ),
        [ref inner @ .., level] => {
            for (block, skip, totals) in blocks(level, start, totals) {
                for index in 0..level.summed {
                    let values = &values[block + index * level.summed_stride..];
                    add_levels::<T, A>(values, inner, skip, totals);
                }
            }
        }
    }
}

/// For each index of the kept axis that `totals` reaches: its first input element, how many of its
/// outputs come before `totals`, and its part of them.
#[inline(always)]
fn blocks<A>(
    level: Level,
    start: usize,
    mut totals: &mut [A],
) -> impl Iterator<Item = (usize, usize, &mut [A])> {
    let (mut index, mut skip) =
        if start == 0 { (0, 0) } else { (start / level.outputs, start % level.outputs) };
    std::iter::from_fn(move || {
        let part = totals.split_off_mut(..totals.len().min(level.outputs - skip))?;
        let block = (index * level.kept_stride, skip, part);
        (index, skip) = (index + 1, 0);
        (!block.2.is_empty()).then_some(block)
    })
}

#[inline(always)]
fn add_innermost<T: Copy, A: Adder<T>>(
    values: &[T],
    level: Level,
    start: usize,
    totals: &mut [A::Total],
) {
    let (rows, width) = (level.summed, level.outputs);
    if width == 1 && rows < 2 * NARROW {
        let values = &values[start * level.kept_stride..];
        // The constants let the compiler add across runs with vectors.
        return match (rows, level.kept_stride) {
            (2, 2) => add_short_runs::<T, A>(values, 2, 2, totals),
            (3, 3) => add_short_runs::<T, A>(values, 3, 3, totals),
            (4, 4) => add_short_runs::<T, A>(values, 4, 4, totals),
            (_, stride) => add_short_runs::<T, A>(values, rows, stride, totals),
        };
    }
    for (block, skip, totals) in blocks(level, start, totals) {
        let values = &values[block + skip..];
        if width < NARROW && rows * width >= STREAMS * NARROW && rows >= 4 * STREAMS {
            add_narrow_rows::<T, A>(&values[..rows * width], totals);
        } else if width < STREAMS {
            for (column, total) in totals.iter_mut().enumerate() {
                let terms = (0..rows).map(|row| values[row * width + column]);
                *total += add_terms::<T, A>(terms);
            }
        } else {
            add_rows::<T, A>(values, rows, width, totals);
        }
    }
}

#[inline(always)]
fn add_terms<T, A: Adder<T>>(terms: impl Iterator<Item = T>) -> A::Total {
    A::widen(terms.fold(Default::default(), |sum: A::Partial, value| sum + A::term(value)))
}

#[inline(always)]
fn add_short_runs<T: Copy, A: Adder<T>>(
    values: &[T],
    len: usize,
    stride: usize,
    totals: &mut [A::Total],
) {
    if len == stride {
        for (total, run) in totals.iter_mut().zip(values.chunks_exact(len)) {
            *total += add_terms::<T, A>(run.iter().copied());
        }
    } else {
        for (total, run) in totals.iter_mut().zip(values.chunks(stride)) {
            *total += add_terms::<T, A>(run[..len].iter().copied());
        }
    }
}

/// Takes several rows as one wide row, and folds the wide totals in the end.
#[inline(always)]
fn add_narrow_rows<T: Copy, A: Adder<T>>(values: &[T], totals: &mut [A::Total]) {
    let width = totals.len();
    let lanes = width * (NARROW / width).next_multiple_of(8);
    let wide = &mut [Default::default(); 8 * NARROW][..lanes];
    let rest = &values[values.len() / lanes * lanes..];
    add_rows::<T, A>(values, values.len() / lanes, lanes, wide);
    add_streams::<T, A, 1>(rest, 0, &mut wide[..rest.len()]);
    for row in wide.chunks_exact(width) {
        totals.iter_mut().zip(row).for_each(|(total, &lane)| *total += lane);
    }
}

/// Adds the first `totals.len()` columns of `rows` rows, which are `pitch` apart.
#[inline(always)]
fn add_rows<T: Copy, A: Adder<T>>(
    values: &[T],
    rows: usize,
    pitch: usize,
    totals: &mut [A::Total],
) {
    let each = rows / STREAMS;
    for row in 0..each {
        add_streams::<T, A, STREAMS>(&values[row * pitch..], each * pitch, totals);
    }
    let rest = |row: usize| &values[row * pitch..];
    if rows & 4 != 0 {
        add_streams::<T, A, 4>(rest(rows & !7), pitch, totals);
    }
    if rows & 2 != 0 {
        add_streams::<T, A, 2>(rest(rows & !3), pitch, totals);
    }
    if rows & 1 != 0 {
        add_streams::<T, A, 1>(rest(rows & !1), pitch, totals);
    }
}

#[inline(always)]
fn add_streams<T: Copy, A: Adder<T>, const N: usize>(
    values: &[T],
    distance: usize,
    totals: &mut [A::Total],
) {
    let len = totals.len();
    let rows: [&[T]; N] = array::from_fn(|row| &values[row * distance..][..len]);
    for column in 0..len {
        let mut sum = A::term(rows[0][column]);
        for row in &rows[1..] {
            sum = sum + A::term(row[column]);
        }
        totals[column] += A::widen(sum);
    }
}
