//! The copy of what a slice picks.

use std::ops::Range;

use smallvec::SmallVec;
use tensorfeed_core_tensor::kernel::{Work, Writer};
use tensorfeed_core_tensor::ndarray::{ArrayViewD, Axis};
use tensorfeed_core_tensor::{Dims, Element, Tensor, TensorError, element_count};

use super::pick::{Pick, from_front};

pub(super) fn gather<T: Element>(
    input: &Tensor<'_>,
    picks: &[Pick<'_>],
    out: &mut Tensor<'static>,
) -> Result<(), TensorError> {
    let shape: Dims = picks.iter().filter(|pick| !pick.dropped).map(|pick| pick.len).collect();
    let work = Work::bytes(element_count(&shape)?.saturating_mul(2 * size_of::<T>()));
    let Ok(values) = input.as_slice::<T>() else {
        let view = input.view::<T>()?;
        return out.write(&shape, Work::SMALL, |_, writer| {
            write_strided(view.view(), picks, writer);
            Ok(())
        });
    };
    out.write(&shape, work, |range, writer| {
        write_range(values, &lanes(picks), range, writer);
        Ok(())
    })
}

/// A pick of a row-major input.
#[derive(Clone, Copy)]
struct Lane<'a> {
    pick: Pick<'a>,
    /// The input elements and the output elements under one position.
    stride: usize,
    inner: usize,
}

/// From the innermost axis outward, with whole axes merged into the runs around them.
#[inline]
fn lanes<'a>(picks: &[Pick<'a>]) -> SmallVec<[Lane<'a>; 4]> {
    let mut lanes = SmallVec::<[Lane<'a>; 4]>::new();
    let (mut stride, mut inner) = (1, 1);
    for &pick in picks.iter().rev() {
        match lanes.last_mut() {
            Some(Lane { pick: whole, .. }) if whole.is_all() && pick.is_run() => {
                let (size, len, start) =
                    (pick.size * whole.size, pick.len * whole.size, pick.start * whole.size);
                *whole = Pick { size, len, start, ..pick };
            }
            _ => lanes.push(Lane { pick, stride, inner }),
        }
        (stride, inner) = (stride * pick.size, inner * pick.len);
    }
    lanes
}

fn write_range<T: Element>(
    values: &[T],
    lanes: &[Lane<'_>],
    range: Range<usize>,
    writer: &mut Writer<'_, T>,
) {
    let (lane, inner) = match lanes {
        [] => return writer.copy(values),
        [row] => return write_row(values, &row.pick, range, writer),
        [inner @ .., lane] => (lane, inner),
    };
    let (mut nth, mut skip) = if range.start == 0 {
        (0, 0)
    } else {
        (range.start / lane.inner, range.start % lane.inner)
    };
    let mut left = range.len();
    while left > 0 {
        let (values, len) =
            (&values[lane.pick.at(nth) * lane.stride..], left.min(lane.inner - skip));
        match inner {
            [row] => write_row(values, &row.pick, skip..skip + len, writer),
            _ => write_range(values, inner, skip..skip + len, writer),
        }
        (nth, skip, left) = (nth + 1, 0, left - len);
    }
}

#[inline(always)]
fn write_row<T: Element>(
    values: &[T],
    pick: &Pick<'_>,
    range: Range<usize>,
    writer: &mut Writer<'_, T>,
) {
    let (first, size, step) = (pick.at(range.start), pick.size, pick.step);
    match pick.list {
        _ if range.len() == 1 => writer.push(values[first].clone()),
        Some(list) => {
            writer.map(&list[range], |&position| values[from_front(position, size)].clone())
        }
        None if step == 1 => writer.copy(&values[first..][..range.len()]),
        None => writer.generate(range.len(), |nth| {
            values[first.wrapping_add_signed(nth as isize * step)].clone()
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
