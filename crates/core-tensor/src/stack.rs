//! Many tensors through one [`Frame`], into one batch.

use std::cell::Cell;
use std::ops::Range;

use crate::kernel::{Placer, Work, Writer};
use crate::{DType, Dims, Element, Frame, Tensor, TensorError, with_dtype};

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
    fn at(row: usize) -> impl Fn(TensorError) -> RowError {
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
        let mut shape = Dims::from_slice(&self.shape);
        shape.insert(interleaved.into(), rows.len());
        let mut work = self.admit_rows(rows, &shape).inspect_err(|_| out.clear())?;
        if interleaved {
            work = work.unit(shape[1..].iter().product());
        }
        with_dtype!(self.dtype, T => out.write::<T, _>(&shape, work, |range, writer| {
            if interleaved {
                self.write_interleaved(rows, range, writer)
            } else {
                self.write_rows(rows, range, writer)
            }
        }))
    }

    fn admit_rows(&self, rows: &[Tensor<'_>], shape: &[usize]) -> Result<Work, RowError> {
        for (number, row) in rows.iter().enumerate() {
            self.admit(row).map_err(RowError::at(number))?;
        }
        Ok(self.work(shape, rows.first().map_or(self.dtype, Tensor::dtype))?)
    }

    fn write_rows<T: Element>(
        &self,
        rows: &[Tensor<'_>],
        range: Range<usize>,
        writer: &mut Writer<'_, T>,
    ) -> Result<(), RowError> {
        let len: usize = self.shape.iter().product();
        let mut placer = Placer::new(self, writer)?;
        for (number, row) in
            rows[..range.end.div_ceil(len)].iter().enumerate().skip(range.start / len)
        {
            let start = number * len;
            let part = range.start.saturating_sub(start)..(range.end - start).min(len);
            placer.place(row, part).map_err(RowError::at(number))?;
        }
        Ok(())
    }

    /// Pads a band of time steps into a buffer that stays in the cache, and transposes that.
    fn write_interleaved<T: Element>(
        &self,
        rows: &[Tensor<'_>],
        range: Range<usize>,
        writer: &mut Writer<'_, T>,
    ) -> Result<(), RowError> {
        const BAND_BYTES: usize = 128 << 10;
        const LONG_STEP_BYTES: usize = 2 << 10;
        thread_local!(static BAND: Cell<Tensor<'static>> = Cell::default());

        let step: usize = self.shape[1..].iter().product();
        let write_band = |times: Range<usize>, writer: &mut Writer<'_, T>| {
            let mut placer = Placer::new(self, writer)?;
            rows.iter().enumerate().try_for_each(|(number, row)| {
                placer
                    .place(row, times.start * step..times.end * step)
                    .map_err(RowError::at(number))
            })
        };
        let mut times = range.start / (rows.len() * step)..range.end / (rows.len() * step);
        if step * size_of::<T>() >= LONG_STEP_BYTES {
            return times.try_for_each(|time| write_band(time..time + 1, writer));
        }
        let band_len = (BAND_BYTES / (rows.len() * step * size_of::<T>())).max(8);
        let mut band = BAND.take();
        for start in times.clone().step_by(band_len) {
            let times = start..times.end.min(start + band_len);
            let shape = [rows.len(), times.len(), step];
            band.write(&shape, Work::SMALL, |_, writer| write_band(times.clone(), writer))?;
            let transposed = Frame::new(T::DTYPE, &shape).order(&[1, 0, 2])?;
            Placer::new(&transposed, writer)?.place(&band, 0..band.len())?;
        }
        BAND.set(band);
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
        let work = frame.admit_rows(rows, frame.shape()).inspect_err(|_| out.clear())?;
        with_dtype!(dtype, T => out.write::<T, _>(frame.shape(), work, |range, writer| {
            // A row lies at the start of the frame, so its positions there are its own.
            let mut placer = Placer::new(&frame, writer)?;
            let mut start = 0;
            for (number, row) in rows.iter().enumerate() {
                let end = start + row.len();
                if start < range.end && range.start < end {
                    let part = range.start.saturating_sub(start)..range.end.min(end) - start;
                    placer.place(row, part).map_err(RowError::at(number))?;
                }
                start = end;
            }
            Ok(())
        }))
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
    let mut shape = Dims::from_slice(first);
    shape[0] = total;
    Ok(shape)
}
