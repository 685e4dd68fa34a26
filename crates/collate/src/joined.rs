//! Sequences end to end: flat, or packed into rows of one width.

use std::ops::Deref;
use std::{fmt, mem};

use tensorfeed_core_tensor::kernel::{RowFormat, Sequences, write_or_clear};
use tensorfeed_core_tensor::ndarray::ArrayD;
use tensorfeed_core_tensor::{
    AsTensor, CastMode, DType, Dims, Element, Number, RowError, Scalar, Tensor, TensorError,
    element_count, resolve_axis, with_dtype, with_number,
};

use crate::lines::{new_array, not_text};
use crate::padded::{Listed, tensors};
use crate::stacker::{check_shapes, common_dtype};
use crate::views::steps;
use crate::{CollateCause, CollateError, Segments};

/// The label that a loss leaves out, in PyTorch and Hugging Face's libraries.
pub const IGNORED_LABEL: i64 = -100;

/// Sequences end to end on their first axis, as a [`Tensor`] or an ndarray, with the [`Segments`]
/// that tell their offsets, positions and masks.
#[derive(Clone)]
pub struct Joined<D = Tensor<'static>> {
    data: D,
    segments: Segments,
    /// The padding of the emptiest packed row, kept for its memory.
    gap: Tensor<'static>,
}

/// Joins sequences into one flat array of `T`, with no padding.
///
/// ```
/// let flat = tensorfeed_collate::flatten::<i64>(&[vec![7u32, 8], vec![9]])?;
/// assert_eq!(flat.offsets(), [0, 2, 3]);
/// assert_eq!(flat.labels::<i64>()?.as_slice(), Some(&[-100, 8, -100][..]));
/// # Ok::<(), tensorfeed_collate::CollateError>(())
/// ```
///
/// # Errors
/// If there are no sequences, they have no axis or differ in another than the first, a value does
/// not fit `T`, or the output cannot be allocated.
pub fn flatten<'a, T: Element>(
    sequences: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
) -> Result<Joined<ArrayD<T>>, CollateError> {
    Joined::typed(|out| flatten_into(sequences, Some(T::DTYPE), out))
}

/// Joins sequences into `out`, reusing its memory. With no dtype they keep their own.
///
/// # Errors
/// As for [`flatten`], or if their dtypes differ and none is given. `out` is then empty.
pub fn flatten_into<'a>(
    sequences: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
    dtype: Option<DType>,
    out: &mut Joined,
) -> Result<(), CollateError> {
    out.clear();
    let mut listed = Listed::new();
    listed.extend(sequences);
    let join = |sequences: &Sequences<'_>| {
        let dtype = dtype.unwrap_or(sequences.dtype());
        out.take(sequences, |data| sequences.join_into(dtype, data))
    };
    if !Sequences::with(listed.iter().copied(), join) {
        out.flatten(&tensors(listed)?, dtype).inspect_err(|_| out.clear())?;
    }
    out.segments.row_starts[1] = out.segments.offsets.len() - 1;
    Ok(())
}

/// Joins each row's sequences, and pads the rows on the right to `width` with `value`.
///
/// Sequences count through all rows in order, in errors as in [`Segments`]. The `tensorfeed-plan`
/// crate chooses which go together.
///
/// ```
/// let rows = [vec![vec![1, 2], vec![3]], vec![vec![4, 5]]];
/// let packed = tensorfeed_collate::pack_rows::<i64>(&rows, 3, 0)?;
/// assert_eq!(packed.into_vec(), [1, 2, 3, 4, 5, 0]);
/// # Ok::<(), tensorfeed_collate::CollateError>(())
/// ```
///
/// # Errors
/// As for [`flatten`], or if a row is over the width or the pad value does not fit `T`.
pub fn pack_rows<'a, T: Element>(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>>,
    width: usize,
    value: impl Into<Scalar>,
) -> Result<Joined<ArrayD<T>>, CollateError> {
    Joined::typed(|out| pack_rows_into(rows, width, value, Some(T::DTYPE), out))
}

/// Packs rows into `out`, reusing its memory. With no dtype the sequences keep their own.
///
/// # Errors
/// As for [`pack_rows`], or if their dtypes differ and none is given. `out` is then empty.
pub fn pack_rows_into<'a>(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>>,
    width: usize,
    value: impl Into<Scalar>,
    dtype: Option<DType>,
    out: &mut Joined,
) -> Result<(), CollateError> {
    out.clear();
    let (mut listed, mut row_starts, value) = (Listed::new(), vec![0], value.into());
    for row in rows {
        listed.extend(row);
        row_starts.push(listed.len());
    }
    let pack = |sequences: &Sequences<'_>| {
        let (dtype, mode) = (dtype.unwrap_or(sequences.dtype()), CastMode::Checked);
        let format = RowFormat { dtype, mode, width, pad_value: Some(&value) };
        out.take(sequences, |data| sequences.pack_into(format, &row_starts, data))
    };
    let rest =
        if Sequences::with(listed.iter().copied(), pack) { None } else { Some(tensors(listed)?) };
    (out.segments.row_starts, out.segments.packed_width) = (row_starts, Some(width));
    rest.map_or(Ok(()), |rest| out.pack(rest, width, &value, dtype).inspect_err(|_| out.clear()))
}

impl Joined {
    fn typed<T: Element>(
        write: impl FnOnce(&mut Joined) -> Result<(), CollateError>,
    ) -> Result<Joined<ArrayD<T>>, CollateError> {
        let mut out = Joined::default();
        write(&mut out)?;
        Ok(Joined { data: out.data.into_array()?, segments: out.segments, gap: Tensor::default() })
    }

    fn clear(&mut self) {
        self.data.clear();
        self.segments.offsets.truncate(1);
        self.segments.row_starts.clear();
        self.segments.row_starts.extend([0, 0]);
        self.segments.packed_width = None;
    }

    /// Notes the sequences' offsets, unless `write` declines them.
    #[inline]
    fn take(
        &mut self,
        sequences: &Sequences<'_>,
        write: impl FnOnce(&mut Tensor<'static>) -> bool,
    ) -> bool {
        let written = write(&mut self.data);
        if written {
            self.segments.add_lengths(sequences.lengths());
        }
        written
    }

    /// Checks the sequences against each other, notes their offsets, and gives the output's dtype.
    fn measure(
        &mut self,
        sequences: &[Tensor<'_>],
        dtype: Option<DType>,
    ) -> Result<DType, CollateError> {
        let first = sequences.first().ok_or(CollateCause::NoSamples)?;
        resolve_axis(0, first.rank()).map_err(|cause| CollateError::at(0, cause))?;
        check_shapes(sequences, &[0])?;
        self.segments.add_lengths(sequences.iter().map(|sequence| sequence.shape()[0]));
        dtype.map_or_else(|| common_dtype(sequences), Ok)
    }

    fn flatten(
        &mut self,
        sequences: &[Tensor<'_>],
        dtype: Option<DType>,
    ) -> Result<(), CollateError> {
        let dtype = self.measure(sequences, dtype)?;
        Ok(Tensor::join_into(sequences, dtype, &mut self.data)?)
    }

    fn pack(
        &mut self,
        sequences: Vec<Tensor<'_>>,
        width: usize,
        value: &Scalar,
        dtype: Option<DType>,
    ) -> Result<(), CollateError> {
        let dtype = self.measure(&sequences, dtype)?;
        let segments = &self.segments;
        if let Some((sample, (_, cells))) =
            segments.spans().enumerate().find(|(_, (_, cells))| cells.end > width)
        {
            let cause = CollateCause::RowTooLong { width, found: cells.end };
            return Err(CollateError::at(sample, cause));
        }
        let mut shape = segments.shape();
        shape.extend_from_slice(&sequences[0].shape()[1..]);
        element_count(&shape)?;
        let longest_gap = (0..segments.rows()).map(|row| segments.gap(row)).max().unwrap_or(0);
        with_dtype!(dtype, T => write_gap(value.to::<T>()?, longest_gap, &shape[1..], &mut self.gap))?;
        join_rows(sequences, &self.gap, segments, &mut self.data)?;
        self.data = mem::take(&mut self.data).reshape(&shape)?;
        Ok(())
    }
}

/// Writes `steps` of padding, with room for a whole row: a later batch may be smaller and emptier.
fn write_gap<T: Element>(
    value: T,
    steps: usize,
    row: &[usize],
    out: &mut Tensor<'static>,
) -> Result<(), TensorError> {
    let (mut values, mut shape) = (mem::take(out).into_vec().unwrap_or_default(), Dims::from(row));
    values.clear();
    if values.try_reserve_exact(element_count(row)?).is_err() {
        return Err(TensorError::Allocation { dtype: T::DTYPE, shape: row.to_vec() });
    }
    shape[0] = steps;
    values.resize(element_count(&shape)?, value);
    *out = Tensor::new(&shape, values)?;
    Ok(())
}

/// Joins the sequences, with as much of `gap` after each row as fills it.
fn join_rows(
    sequences: Vec<Tensor<'_>>,
    gap: &Tensor<'_>,
    segments: &Segments,
    out: &mut Tensor<'static>,
) -> Result<(), CollateError> {
    let mut pieces = Vec::with_capacity(sequences.len() + segments.rows());
    let mut sequences = sequences.into_iter();
    let gaps = steps(gap.borrowed(), 1, (0..segments.rows()).map(|row| 0..segments.gap(row)))?;
    for (ends, gap) in segments.row_starts.windows(2).zip(gaps) {
        pieces.extend(sequences.by_ref().take(ends[1] - ends[0]));
        pieces.push(gap);
    }
    Tensor::join_into(&pieces, gap.dtype(), out).map_err(|RowError { row: piece, cause }| {
        let gaps = segments.row_starts[1..].iter().enumerate().map(|(row, end)| end + row);
        let sample = piece.map(|piece| piece - gaps.take_while(|&gap| gap < piece).count());
        RowError { row: sample, cause }.into()
    })
}

/// One cast of all the data is several times faster than one for each sequence, and few cells are
/// then written again.
fn write_labels(
    data: &Tensor<'_>,
    segments: &Segments,
    dtype: DType,
    out: &mut Tensor<'static>,
) -> Result<(), TensorError> {
    let (rank, width) = (segments.shape().len(), segments.width());
    if data.rank() != rank {
        return Err(TensorError::Rank { expected: 1, found: data.rank() + 1 - rank });
    }
    with_number!(dtype, T => {
        let ignored = Scalar::from(IGNORED_LABEL).to::<T>()?;
        data.cast_into(dtype, CastMode::Checked, out)?;
        let mut labels = mem::take(out).into_vec::<T>()?;
        for (row, labels) in labels.chunks_mut(width.max(1)).enumerate() {
            let (offsets, end) = (segments.row_offsets(row), width - segments.gap(row));
            for first in offsets.iter().map(|offset| offset - offsets[0]).filter(|&at| at < end) {
                labels[first] = ignored;
            }
            labels[end..].fill(ignored);
        }
        *out = Tensor::new(data.shape(), labels)?;
        Ok(())
    }, str => Err(not_text()))
}

impl<D> Joined<D> {
    /// The joined sequences: `[total, ..]` if flat, and `[rows, width, ..]` if packed.
    pub fn data(&self) -> &D {
        &self.data
    }

    /// The joined sequences, without a copy.
    pub fn into_data(self) -> D {
        self.data
    }

    /// The joined sequences and their segments, without a copy.
    pub fn into_parts(self) -> (D, Segments) {
        (self.data, self.segments)
    }
}

impl<D: AsTensor> Joined<D> {
    /// The data with [`IGNORED_LABEL`] on padding and on each sequence's first element, so that no
    /// sequence is predicted from the one before it.
    ///
    /// # Errors
    /// If the sequences have more than one axis, `T` does not hold that label and all the data, or
    /// the output cannot be allocated.
    pub fn labels<T: Number>(&self) -> Result<ArrayD<T>, CollateError> {
        new_array(|dtype, out| self.labels_into(dtype, out))
    }

    /// Writes the [`labels`](Self::labels) into `out`, reusing its memory.
    ///
    /// # Errors
    /// As there, or if the dtype is text. `out` is then empty.
    pub fn labels_into(&self, dtype: DType, out: &mut Tensor<'static>) -> Result<(), CollateError> {
        Ok(write_or_clear(out, |out| write_labels(&self.data.as_tensor()?, self, dtype, out))?)
    }
}

impl<T> Joined<ArrayD<T>> {
    /// The elements in row-major order, without a copy.
    pub fn into_vec(self) -> Vec<T> {
        self.data.into_raw_vec_and_offset().0
    }
}

/// No sequences, ready for [`flatten_into`] or [`pack_rows_into`].
impl Default for Joined {
    fn default() -> Self {
        Joined { data: Tensor::default(), segments: Segments::default(), gap: Tensor::default() }
    }
}

impl<D: PartialEq> PartialEq for Joined<D> {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data && self.segments == other.segments
    }
}

impl<D: fmt::Debug> fmt::Debug for Joined<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Joined").field(&self.data).field(&self.segments).finish()
    }
}

impl<D> Deref for Joined<D> {
    type Target = Segments;

    fn deref(&self) -> &Segments {
        &self.segments
    }
}
