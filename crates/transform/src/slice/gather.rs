//! The copy of what a slice picks.

use std::array;
use std::mem::needs_drop;
use std::ops::Range;

use smallvec::SmallVec;
use tensorfeed_core_tensor::kernel::{Work, Writer};
use tensorfeed_core_tensor::ndarray::{ArrayViewD, Axis};
use tensorfeed_core_tensor::{Dims, Element, Tensor, TensorError, element_count};

use super::pick::{Pick, from_front};
use crate::rows::{fill_column, prefers_columns, split_at_rows, write_by_columns};

pub(super) fn gather<T: Element>(
    input: &Tensor<'_>,
    picks: &[Pick<'_>],
    out: &mut Tensor<'static>,
) -> Result<(), TensorError> {
    let mut shape = Dims::new();
    picks.iter().filter(|pick| !pick.dropped).for_each(|pick| shape.push(pick.len));
    let work = Work::bytes(element_count(&shape)?.saturating_mul(2 * size_of::<T>()));
    let Ok(values) = input.as_slice::<T>() else {
        let view = input.view::<T>()?;
        return out.write(&shape, Work::SMALL, |_, writer| {
            write_strided(view.view(), picks, writer);
            Ok(())
        });
    };
    out.write(&shape, work, |range, writer| {
        let mut lanes = SmallVec::new();
        let origin = lay_lanes(picks, &mut lanes);
        write_range(values, origin, &lanes, range, writer);
        Ok(())
    })
}

/// One or more picks of a row-major input. Offsets may be negative, and so wrap.
#[derive(Clone, Copy)]
struct Lane<'a> {
    len: usize,
    /// The input elements from one position to the next, or in a list from one index to the next.
    step: usize,
    /// The list, and the size of its axis.
    list: Option<(&'a [isize], usize)>,
    /// The output elements under one position.
    inner: usize,
}

impl Lane<'_> {
    #[inline(always)]
    fn offset(&self, origin: usize, nth: usize) -> usize {
        let position = self.list.map_or(nth, |(list, size)| from_front(list[nth], size));
        origin.wrapping_add(position.wrapping_mul(self.step))
    }
}

/// Lays the lanes from the innermost outward, as few as possible, and gives the element that they
/// count from.
#[inline]
fn lay_lanes<'a>(picks: &[Pick<'a>], lanes: &mut SmallVec<[Lane<'a>; 4]>) -> usize {
    let (mut origin, mut stride, mut inner) = (0, 1, 1);
    for pick in picks.iter().rev() {
        let step = (pick.step as usize).wrapping_mul(stride);
        origin += stride * if pick.len == 1 { pick.at(0) } else { pick.start };
        match (lanes.last_mut(), pick.list) {
            _ if pick.len == 1 => {}
            (Some(last @ Lane { list: None, .. }), None)
                if last.step.wrapping_mul(last.len) == step =>
            {
                last.len *= pick.len;
            }
            (_, list) => lanes.push(Lane {
                len: pick.len,
                step,
                list: list.map(|list| (list, pick.size)),
                inner,
            }),
        }
        (stride, inner) = (stride * pick.size, inner * pick.len);
    }
    origin
}

fn write_range<T: Element>(
    values: &[T],
    origin: usize,
    lanes: &[Lane<'_>],
    range: Range<usize>,
    writer: &mut Writer<'_, T>,
) {
    let (lane, inner) = match lanes {
        [] => return writer.push(values[origin].clone()),
        [row] => return write_rows(values, [origin].into_iter(), row, range, writer),
        [inner @ .., lane] => (lane, inner),
    };
    let write_part = |part: Range<usize>, writer: &mut Writer<'_, T>| {
        if !part.is_empty() {
            let (nth, skip) = (part.start / lane.inner, part.start % lane.inner);
            write_range(values, lane.offset(origin, nth), inner, skip..skip + part.len(), writer);
        }
    };
    let (head, rows, tail) = split_at_rows(range, lane.inner);
    let lane = *lane;
    let origins = move |rows: Range<usize>, origin| rows.map(move |nth| lane.offset(origin, nth));
    write_part(head, writer);
    match inner {
        [row] if prefers_columns::<T>(rows.len(), row.len, 1) => {
            write_by_columns(rows, row.len, writer, |rows, cells| {
                for column in 0..row.len {
                    let sources = origins(rows.clone(), row.offset(origin, column));
                    fill_column(cells, (column, row.len), sources.map(|source| &values[source]));
                }
            });
        }
        [row] => write_rows(values, origins(rows, origin), row, 0..row.len, writer),
        _ => origins(rows, origin)
            .for_each(|origin| write_range(values, origin, inner, 0..lane.inner, writer)),
    }
    write_part(tail, writer);
}

/// Writes the same range of an innermost lane from each of `origins`.
#[inline(always)]
fn write_rows<T: Element>(
    values: &[T],
    origins: impl Iterator<Item = usize>,
    &row: &Lane<'_>,
    range: Range<usize>,
    writer: &mut Writer<'_, T>,
) {
    let (start, len, step) = (range.start, range.len(), row.step);
    let first = move |origin| Lane { list: None, ..row }.offset(origin, start);
    match (row.list, step as isize) {
        (Some((list, size)), 1) => origins.for_each(|origin| {
            let values = &values[origin..][..size];
            writer.map(&list[range.clone()], move |&index| values[from_front(index, size)].clone());
        }),
        (Some(_), _) => origins.for_each(|origin| {
            writer.generate(len, move |nth| values[row.offset(origin, start + nth)].clone());
        }),
        (None, 1) => origins.for_each(|origin| writer.copy(&values[first(origin)..][..len])),
        (None, -1) if len >= 8 && !needs_drop::<T>() => origins.for_each(|origin| {
            // Pieces of a fixed length are what the compiler can reverse with vectors.
            let (front, pieces) = values[first(origin) + 1 - len..][..len].as_rchunks::<8>();
            pieces.iter().rev().for_each(|piece| {
                let reversed: [T; 8] = array::from_fn(|nth| piece[7 - nth].clone());
                writer.map(&reversed, T::clone);
            });
            front.iter().rev().for_each(|value| writer.push(value.clone()));
        }),
        (None, _) => origins.map(first).for_each(|first| {
            writer.generate(len, move |nth| {
                values[first.wrapping_add(nth.wrapping_mul(step))].clone()
            });
        }),
    }
}

fn write_strided<T: Element>(
    view: ArrayViewD<'_, T>,
    picks: &[Pick<'_>],
    writer: &mut Writer<'_, T>,
) {
    match picks {
        [] => view.for_each(|value| writer.push(value.clone())),
        [pick] => view
            .rows()
            .into_iter()
            .for_each(|row| writer.generate(pick.len, |nth| row[pick.at(nth)].clone())),
        [pick, inner @ ..] => (0..pick.len)
            .for_each(|nth| write_strided(view.index_axis(Axis(0), pick.at(nth)), inner, writer)),
    }
}
