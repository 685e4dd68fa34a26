//! The loops that add.

use std::{array, mem};

use tensorfeed_core_tensor::kernel::vectorized;

use super::layout::{Level, NARROW};
use super::summand::Summand;

/// Rows that are added before their sum is widened.
const BAND: usize = 8;

/// Rows that are read side by side from beyond the cache, which serves about four streams best.
const STREAMS: usize = 4;
const CACHED_BYTES: usize = 512 << 10;

/// The most additions to one lane of a partial sum.
const MAX_RUN: usize = 32;

/// Adds to `totals` the sums at the output's positions from `start` on.
pub(super) fn accumulate<T: Summand>(
    values: &[T],
    levels: &[Level],
    start: usize,
    totals: &mut [T::Total],
) {
    let (inner, level) = match *levels {
        [] => return,
        [innermost] => (levels, Level::around(0, innermost.kept * innermost.outputs)),
        [ref inner @ .., level] => (inner, level),
    };
    vectorized(
        #[inline(always)]
        move || {
            for (block, skip, totals) in blocks(level, start, totals) {
                for index in 0..level.summed {
                    let values = &values[block + index * level.summed_stride..];
                    match *inner {
                        [innermost] => add_innermost(values, innermost, skip, totals),
                        _ => accumulate(values, inner, skip, totals),
                    }
                }
            }
        },
    );
}

/// The same, one term at a time, in a type that cannot overflow.
pub(super) fn accumulate_carefully<T: Summand>(
    values: &[T],
    levels: &[Level],
    start: usize,
    totals: &mut [T::Careful],
) {
    let Some((&level, inner)) = levels.split_last() else {
        return totals
            .iter_mut()
            .zip(&values[start..])
            .for_each(|(total, value)| *total += value.careful_term());
    };
    for (block, skip, totals) in blocks(level, start, totals) {
        for index in 0..level.summed {
            accumulate_carefully(
                &values[block + index * level.summed_stride..],
                inner,
                skip,
                totals,
            );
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
fn add_innermost<T: Summand>(values: &[T], level: Level, start: usize, totals: &mut [T::Total]) {
    let (rows, width) = (level.summed, level.outputs);
    if width == 1 {
        let values = &values[start * level.kept_stride..];
        // The constants let the compiler add across runs with vectors.
        return match (rows, level.kept_stride) {
            (2, 2) => add_short_runs::<T, 2>(values, totals),
            (3, 3) => add_short_runs::<T, 3>(values, totals),
            (4, 4) => add_short_runs::<T, 4>(values, totals),
            (..8, stride) => add_runs(
                values,
                rows,
                stride,
                totals,
                #[inline(always)]
                |run| T::widen(add_terms(run)),
            ),
            (_, stride) => add_runs(values, rows, stride, totals, add_long_run),
        };
    }
    for (block, skip, totals) in blocks(level, start, totals) {
        let values = &values[block + skip..];
        if rows < STREAMS || (rows <= MAX_RUN && width <= 2 * NARROW) {
            add_band(values, rows, width, totals);
        } else if width < NARROW && rows > 4 * MAX_RUN {
            add_narrow_rows(&values[..rows * width], totals);
        } else {
            add_rows(values, rows, width, totals);
        }
    }
}

#[inline(always)]
fn add_terms<T: Summand>(terms: &[T]) -> T::Partial {
    terms.iter().fold(Default::default(), |sum: T::Partial, &value| sum + T::term(value))
}

#[inline(always)]
fn add_short_runs<T: Summand, const N: usize>(values: &[T], totals: &mut [T::Total]) {
    for (total, run) in totals.iter_mut().zip(values.as_chunks::<N>().0) {
        *total += T::widen(add_terms(run));
    }
}

#[inline(always)]
fn add_runs<T, Total: std::ops::AddAssign>(
    values: &[T],
    len: usize,
    stride: usize,
    totals: &mut [Total],
    add: impl Fn(&[T]) -> Total,
) {
    for (run, total) in totals.iter_mut().enumerate() {
        *total += add(&values[run * stride..][..len]);
    }
}

#[inline(always)]
fn add_long_run<T: Summand>(values: &[T]) -> T::Total {
    if values.len() < 32 && T::DTYPE.is_float() {
        return T::widen(add_in_lanes::<T, 8>(values));
    }
    let mut total = T::Total::default();
    for block in values.chunks(32 * MAX_RUN) {
        // The compiler finds lanes for integers by itself, as it may reorder them.
        total += T::widen(match T::DTYPE.is_float() {
            true => add_in_lanes::<T, 32>(block),
            false => add_terms(block),
        });
    }
    total
}

#[inline(always)]
fn add_in_lanes<T: Summand, const N: usize>(values: &[T]) -> T::Partial {
    let (chunks, rest) = values.as_chunks::<N>();
    let mut lanes = [T::Partial::default(); N];
    for chunk in chunks {
        add_each::<T>(&mut lanes, chunk);
    }
    let (eights, rest) = rest.as_chunks::<8>();
    let mut eight = [T::Partial::default(); 8];
    for lanes in lanes.as_chunks::<8>().0 {
        eight.iter_mut().zip(lanes).for_each(|(sum, &lane)| *sum = *sum + lane);
    }
    for chunk in eights {
        add_each::<T>(&mut eight, chunk);
    }
    let [a, b, c, d, e, f, g, h] = eight;
    (((a + e) + (c + g)) + ((b + f) + (d + h))) + add_terms(rest)
}

#[inline(always)]
fn add_each<T: Summand>(sums: &mut [T::Partial], terms: &[T]) {
    for (sum, &value) in sums.iter_mut().zip(terms) {
        *sum = *sum + T::term(value);
    }
}

/// Takes several rows as one wide row, and folds the wide totals in the end.
#[inline(never)]
fn add_narrow_rows<T: Summand>(values: &[T], totals: &mut [T::Total]) {
    let width = totals.len();
    let lanes = width * (NARROW / width).next_multiple_of(8);
    let wide = &mut [Default::default(); 8 * NARROW][..lanes];
    let rest = &values[values.len() / lanes * lanes..];
    add_rows(values, values.len() / lanes, lanes, wide);
    wide.iter_mut().zip(rest).for_each(|(total, &value)| *total += T::widen(T::term(value)));
    for row in wide.chunks_exact(width) {
        totals.iter_mut().zip(row).for_each(|(total, &lane)| *total += lane);
    }
}

/// Adds the first `totals.len()` columns of `rows` rows, which are `pitch` apart.
#[inline(never)]
fn add_rows<T: Summand>(values: &[T], rows: usize, pitch: usize, totals: &mut [T::Total]) {
    vectorized(
        #[inline(always)]
        move || {
            // The prefetcher follows each load instruction, so every stream needs its own: their
            // number must be a constant.
            let each =
                if rows * pitch * size_of::<T>() > CACHED_BYTES { rows / STREAMS } else { 0 };
            if each > 0 {
                add_streams(values, each, pitch, totals);
            }
            for row in (each * STREAMS..rows).step_by(BAND) {
                add_band(&values[row * pitch..], BAND.min(rows - row), pitch, totals);
            }
        },
    );
}

/// Adds the first [`STREAMS`] times `each` rows. Widening only after many of them leaves the
/// processor free to load ahead.
#[inline(always)]
fn add_streams<T: Summand>(values: &[T], each: usize, pitch: usize, totals: &mut [T::Total]) {
    const COLUMNS: usize = 1024;
    let mut sums = [T::Partial::default(); COLUMNS];
    for first in (0..each).step_by(MAX_RUN) {
        for (left, totals) in (0..).step_by(COLUMNS).zip(totals.chunks_mut(COLUMNS)) {
            let sums = &mut sums[..totals.len()];
            for row in first..each.min(first + MAX_RUN) {
                let [a, b, c, d]: [_; STREAMS] = array::from_fn(|stream| {
                    &values[(stream * each + row) * pitch + left..][..sums.len()]
                });
                for (at, sum) in sums.iter_mut().enumerate() {
                    *sum = *sum + ((a[at].term() + b[at].term()) + (c[at].term() + d[at].term()));
                }
            }
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += T::widen(mem::take(sum)));
        }
    }
}

/// Adds a few rows, as many columns at a time as the registers hold.
#[inline(always)]
fn add_band<T: Summand>(values: &[T], rows: usize, pitch: usize, totals: &mut [T::Total]) {
    let mut column = 0;
    if totals.len() >= 8 {
        add_columns::<T, 32>(values, rows, pitch, totals, &mut column);
        add_columns::<T, 8>(values, rows, pitch, totals, &mut column);
    }
    add_columns::<T, 2>(values, rows, pitch, totals, &mut column);
    add_columns::<T, 1>(values, rows, pitch, totals, &mut column);
}

#[inline(always)]
fn add_columns<T: Summand, const N: usize>(
    values: &[T],
    rows: usize,
    pitch: usize,
    totals: &mut [T::Total],
    column: &mut usize,
) {
    while let Some(totals) = totals[*column..].first_chunk_mut::<N>() {
        let mut sums = [T::Partial::default(); N];
        for row in 0..rows {
            add_each::<T>(&mut sums, &values[row * pitch + *column..][..N]);
        }
        totals.iter_mut().zip(&sums).for_each(|(total, &sum)| *total += T::widen(sum));
        *column += N;
    }
}
