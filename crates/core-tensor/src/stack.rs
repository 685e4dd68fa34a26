//! Many tensors through one [`Frame`], into one batch.

use std::ops::Range;

use crate::dims::dims;
use crate::kernel::{Placer, Work};
use crate::{DType, Dims, Frame, PadMode, Tensor, TensorError};

/// How much of each row a thread takes at a time, in time-major order.
const MIN_STRETCH_BYTES: usize = 1 << 10;

/// A thread that joins rows finds its first among this many.
const ROWS_PER_MARK: usize = 256;

/// Counting the rows' elements is a pass over the rows, which is not made for more than this.
const MAX_COUNTED_ROWS: usize = 4096;

/// Where the axis that counts the rows goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StackAxis {
    /// `[row, time, ..]`
    #[default]
    First,
    /// `[time, row, ..]`
    Second,
}

/// Why rows could not be stacked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{cause}", row.map(|row| format!("row {row}: ")).unwrap_or_default())]
pub struct RowError {
    /// The row at fault, if one is.
    pub row: Option<usize>,
    /// What is wrong.
    pub cause: TensorError,
}

impl RowError {
    #[inline]
    pub(crate) fn at(row: usize) -> impl Fn(TensorError) -> RowError {
        move |cause| RowError { row: Some(row), cause }
    }
}

impl From<TensorError> for RowError {
    fn from(cause: TensorError) -> Self {
        RowError { row: None, cause }
    }
}

impl Frame {
    /// Fills the frame from each of `rows`, side by side on a new axis, reusing `out`'s memory.
    ///
    /// # Errors
    /// As for [`Frame::place`], with the row. `out` is then empty.
    pub fn stack_into(
        &self,
        rows: &[Tensor<'_>],
        axis: StackAxis,
        out: &mut Tensor<'static>,
    ) -> Result<(), RowError> {
        let interleaved = axis == StackAxis::Second && !self.shape.is_empty();
        let shape = match (&self.shape[..], interleaved) {
            (&[width], false) => dims(&[rows.len(), width]),
            (sizes, _) => {
                let mut shape = dims(sizes);
                shape.insert(interleaved.into(), rows.len());
                shape
            }
        };
        let Some(sample) = rows.first() else {
            return self.write(&shape, Work::SMALL, self.dtype, out, &|_, _| Ok(()));
        };
        let (mut work, from) = (self.work(&shape, sample), sample.dtype());
        if !interleaved {
            if work.is_large()
                && rows.len() <= MAX_COUNTED_ROWS
                && self.pad_mode == PadMode::Constant
            {
                work = work.copying(rows.iter().map(Tensor::len).fold(0, usize::saturating_add));
            }
            let written = self
                .write(&shape, work, from, out, &|range, placer| self.stack(rows, range, placer));
            return self.blame_shapes_first(rows, written, out);
        }
        self.admit_rows(rows).inspect_err(|_| out.clear())?;
        let step = shape[1..].iter().fold(1usize, |len, &size| len.saturating_mul(size));
        if work.is_large() {
            // Each part visits every row, so it should take a good stretch of each.
            let row_step_bytes = (step / rows.len()).saturating_mul(self.dtype.size());
            work = work.unit(step.saturating_mul(MIN_STRETCH_BYTES.div_ceil(row_step_bytes)));
        }
        let written = self.write(&shape, work, from, out, &|range, placer| {
            placer.interleave(rows, range.start / step..range.end / step)
        });
        written.map_err(|error| self.first_failure(rows, error))
    }

    /// Time-major order meets failures in an order that depends on tiles and threads.
    #[cold]
    fn first_failure(&self, rows: &[Tensor<'_>], met: RowError) -> RowError {
        let mut out = Tensor::default();
        let mut suspects = rows.iter().take(met.row.map_or(0, |row| row + 1)).enumerate();
        let retried = suspects.try_for_each(|(number, row)| {
            self.place_into(row, &mut out).map_err(RowError::at(number))
        });
        retried.err().unwrap_or(met)
    }

    fn admit_rows(&self, rows: &[Tensor<'_>]) -> Result<(), RowError> {
        rows.iter()
            .enumerate()
            .try_for_each(|(number, row)| self.admit(row).map_err(RowError::at(number)))
    }

    /// Placing a row admits it, so a pass of its own is needed only if not all were placed.
    #[inline]
    fn blame_shapes_first(
        &self,
        rows: &[Tensor<'_>],
        written: Result<(), RowError>,
        out: &mut Tensor<'static>,
    ) -> Result<(), RowError> {
        if out.is_empty() {
            self.admit_rows(rows).inspect_err(|_| out.clear())?;
        }
        written
    }

    fn stack(
        &self,
        rows: &[Tensor<'_>],
        range: Range<usize>,
        placer: &mut Placer<'_>,
    ) -> Result<(), RowError> {
        let len: usize = self.shape.iter().product();
        if range.len() == len * rows.len() {
            return placer.append(rows, 0..rows.len(), 0..len);
        }
        // A part of a row, whole rows, and a part of another.
        let mut position = range.start;
        while position < range.end {
            let (row, skip, left) = (position / len, position % len, range.end - position);
            let count = if skip == 0 { (left / len).max(1) } else { 1 };
            let part = skip..len.min(skip + left);
            position += count * part.len();
            placer.append(rows, row..row + count, part)?;
        }
        Ok(())
    }
}

impl Tensor<'_> {
    /// Casts `rows` to `dtype` and joins them end to end on their first axis, reusing `out`'s
    /// memory. No rows give shape `[0]`.
    ///
    /// # Errors
    /// If a row has rank 0, differs from the first in another axis or does not survive the cast,
    /// or if the output cannot be allocated. `out` is then empty.
    pub fn join_into(
        rows: &[Tensor<'_>],
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), RowError> {
        let frame = Frame::new(dtype, &joined_shape(rows).inspect_err(|_| out.clear())?);
        let Some(sample) = rows.first() else {
            return frame.write(&[0], Work::SMALL, dtype, out, &|_, _| Ok(()));
        };
        let work = frame.work(frame.shape(), sample);
        let ends = rows.chunks(ROWS_PER_MARK).scan(0usize, |end, rows| {
            *end = rows.iter().fold(*end, |end, row| end.saturating_add(row.len()));
            Some(*end)
        });
        let marks =
            if work.is_large() && rows.len() > ROWS_PER_MARK { ends.collect() } else { Vec::new() };
        let written = frame.write(frame.shape(), work, sample.dtype(), out, &|range, placer| {
            let passed = marks.partition_point(|&end| end < range.start);
            let start = marks[..passed].last().unwrap_or(&0);
            placer.join(rows, passed * ROWS_PER_MARK, range.start - start)
        });
        frame.blame_shapes_first(rows, written, out)
    }
}

fn joined_shape(rows: &[Tensor<'_>]) -> Result<Dims, RowError> {
    let first = rows.first().map_or(&[0][..], Tensor::shape);
    let mut total = 0usize;
    for (item, row) in rows.iter().enumerate() {
        let cause = match (row.shape(), first) {
            ([len, rest @ ..], [_, expected @ ..]) if rest.iter().eq(expected) => {
                total = total.saturating_add(*len);
                continue;
            }
            ([], _) => TensorError::Axis { axis: 0, rank: 0 },
            (found, _) => {
                TensorError::Ragged { item, expected: first.to_vec(), found: found.to_vec() }
            }
        };
        return Err(RowError::at(item)(cause));
    }
    let mut shape = dims(first);
    shape[0] = total;
    Ok(shape)
}
