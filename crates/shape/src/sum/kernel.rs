//! The loops that add.

use tensorfeed_core_tensor::Number;
use tensorfeed_core_tensor::kernel::vectorized;

use super::adder::Adder;
use super::layout::{Level, NARROW};

/// Rows that are read side by side. Memory serves several streams faster than one.
const STREAMS: usize = 8;

/// The most terms that one lane of a partial sum takes.
const MAX_RUN: usize = 32;

/// Adds to `totals` the sums at the output's positions from `start` on.
pub(super) fn accumulate<T: Number, A: Adder<T>>(
    values: &[T],
    levels: &[Level],
    start: usize,
    totals: &mut [A::Total],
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
                        [innermost] => add_innermost::<T, A>(values, innermost, skip, totals),
                        _ => accumulate::<T, A>(values, inner, skip, totals),
                    }
                }
            }
        },
    );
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
fn add_innermost<T: Number, A: Adder<T>>(
    values: &[T],
    level: Level,
    start: usize,
    totals: &mut [A::Total],
) {
    let (rows, width) = (level.summed, level.outputs);
    if width == 1 {
        let values = &values[start * level.kept_stride..];
        // The constants let the compiler add across runs with vectors.
        return match (rows, level.kept_stride) {
            (2, 2) => add_short_runs::<T, A, 2>(values, totals),
            (3, 3) => add_short_runs::<T, A, 3>(values, totals),
            (4, 4) => add_short_runs::<T, A, 4>(values, totals),
            (..8, stride) => add_runs(
                values,
                rows,
                stride,
                totals,
                #[inline(always)]
                |run| A::widen(add_terms::<T, A>(run)),
            ),
            (_, stride) => add_runs(values, rows, stride, totals, add_long_run::<T, A>),
        };
    }
    for (block, skip, totals) in blocks(level, start, totals) {
        let values = &values[block + skip..];
        if rows <= STREAMS || (rows <= MAX_RUN && width <= 2 * NARROW) {
            add_band::<T, A>(values, rows, width, totals);
        } else if width < NARROW && rows > 4 * MAX_RUN {
            add_narrow_rows::<T, A>(&values[..rows * width], totals);
        } else {
            add_rows::<T, A>(values, rows, width, totals);
        }
    }
}

#[inline(always)]
fn add_terms<T: Number, A: Adder<T>>(terms: &[T]) -> A::Partial {
    terms.iter().fold(Default::default(), |sum: A::Partial, &value| sum + A::term(value))
}

#[inline(always)]
fn add_short_runs<T: Number, A: Adder<T>, const N: usize>(values: &[T], totals: &mut [A::Total]) {
    for (total, run) in totals.iter_mut().zip(values.as_chunks::<N>().0) {
        *total += A::widen(add_terms::<T, A>(run));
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
fn add_long_run<T: Number, A: Adder<T>>(values: &[T]) -> A::Total {
    if values.len() < 32 && T::DTYPE.is_float() {
        return A::widen(add_in_lanes::<T, A, 8>(values));
    }
    let mut total = A::Total::default();
    for block in values.chunks(32 * MAX_RUN) {
        // The compiler finds lanes for integers by itself, as it may reorder them.
        total += A::widen(match T::DTYPE.is_float() {
            true => add_in_lanes::<T, A, 32>(block),
            false => add_terms::<T, A>(block),
        });
    }
    total
}

#[inline(always)]
fn add_in_lanes<T: Number, A: Adder<T>, const N: usize>(values: &[T]) -> A::Partial {
    let (chunks, rest) = values.as_chunks::<N>();
    let mut lanes = [A::Partial::default(); N];
    for chunk in chunks {
        add_each::<T, A>(&mut lanes, chunk);
    }
    let (eights, rest) = rest.as_chunks::<8>();
    let mut eight = [A::Partial::default(); 8];
    for lanes in lanes.as_chunks::<8>().0 {
        eight.iter_mut().zip(lanes).for_each(|(sum, &lane)| *sum = *sum + lane);
    }
    for chunk in eights {
        add_each::<T, A>(&mut eight, chunk);
    }
    let [a, b, c, d, e, f, g, h] = eight;
    (((a + e) + (c + g)) + ((b + f) + (d + h))) + add_terms::<T, A>(rest)
}

#[inline(always)]
fn add_each<T: Number, A: Adder<T>>(sums: &mut [A::Partial], terms: &[T]) {
    for (sum, &value) in sums.iter_mut().zip(terms) {
        *sum = *sum + A::term(value);
    }
}

/// Takes several rows as one wide row, and folds the wide totals in the end.
#[inline(always)]
fn add_narrow_rows<T: Number, A: Adder<T>>(values: &[T], totals: &mut [A::Total]) {
    let width = totals.len();
    let lanes = width * (NARROW / width).next_multiple_of(8);
    let wide = &mut [Default::default(); 8 * NARROW][..lanes];
    let rest = &values[values.len() / lanes * lanes..];
    add_rows::<T, A>(values, values.len() / lanes, lanes, wide);
    wide.iter_mut().zip(rest).for_each(|(total, &value)| *total += A::widen(A::term(value)));
    for row in wide.chunks_exact(width) {
        totals.iter_mut().zip(row).for_each(|(total, &lane)| *total += lane);
    }
}

/// Adds the first `totals.len()` columns of `rows` rows, which are `pitch` apart.
#[inline(always)]
fn add_rows<T: Number, A: Adder<T>>(
    values: &[T],
    rows: usize,
    pitch: usize,
    totals: &mut [A::Total],
) {
    // Band `n` is rows `n`, `n + bands` and so on, so each of its rows is a stream.
    let bands = rows.div_ceil(STREAMS);
    let (short, longer) = (rows / bands, rows % bands);
    for band in 0..bands {
        add_band::<T, A>(
            &values[band * pitch..],
            short + usize::from(band < longer),
            bands * pitch,
            totals,
        );
    }
}

/// Adds a few rows, as many columns at a time as the registers hold.
#[inline(always)]
fn add_band<T: Number, A: Adder<T>>(
    values: &[T],
    rows: usize,
    pitch: usize,
    totals: &mut [A::Total],
) {
    let mut column = 0;
    if size_of::<A::Partial>() <= 8 {
        add_columns::<T, A, 32>(values, rows, pitch, totals, &mut column);
        add_columns::<T, A, 8>(values, rows, pitch, totals, &mut column);
    }
    add_columns::<T, A, 4>(values, rows, pitch, totals, &mut column);
    add_columns::<T, A, 1>(values, rows, pitch, totals, &mut column);
}

#[inline(always)]
fn add_columns<T: Number, A: Adder<T>, const N: usize>(
    values: &[T],
    rows: usize,
    pitch: usize,
    totals: &mut [A::Total],
    column: &mut usize,
) {
    while let Some(totals) = totals[*column..].first_chunk_mut::<N>() {
        let mut sums = [A::Partial::default(); N];
        for row in 0..rows {
            add_each::<T, A>(&mut sums, &values[row * pitch + *column..][..N]);
        }
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += A::widen(sum));
        *column += N;
    }
}
