//! Sequences end to end: flat, or packed into rows of one width.

use std::mem;
use std::ops::Deref;

use tensorfeed_core_tensor::ndarray::{ArrayD, aview0};
use tensorfeed_core_tensor::{
    AsTensor, DType, Element, Number, RowError, Scalar, Tensor, TensorError, element_count,
    resolve_axis, with_dtype,
};

use crate::lines::new_array;
use crate::padded::tensors;
use crate::stacker::{check_shapes, common_dtype};
use crate::{CollateCause, CollateError, Segments};

/// The label that a loss leaves out, in PyTorch and Hugging Face's libraries.
pub const IGNORED_LABEL: i64 = -100;

/// Sequences end to end on their first axis, as a [`Tensor`] or an ndarray, with the [`Segments`]
/// that tell their offsets, positions and masks.
#[derive(Clone, Debug, PartialEq)]
pub struct Joined<D = Tensor<'static>> {
    data: D,
    segments: Segments,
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
    out.flatten(&tensors(sequences)?, dtype).inspect_err(|_| out.clear())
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
    let (mut sequences, mut row_starts) = (Vec::new(), vec![0]);
    for row in rows {
        sequences.extend(row);
        row_starts.push(sequences.len());
    }
    let (sequences, value) = (tensors(sequences)?, value.into());
    out.segments.row_starts = row_starts;
    out.pack(sequences, width, &value, dtype).inspect_err(|_| out.clear())
}

impl Joined {
    fn typed<T: Element>(
        write: impl FnOnce(&mut Joined) -> Result<(), CollateError>,
    ) -> Result<Joined<ArrayD<T>>, CollateError> {
        let mut out = Joined::default();
        write(&mut out)?;
        Ok(Joined { data: out.data.into_array()?, segments: out.segments })
    }

    fn clear(&mut self) {
        self.data.clear();
        self.segments.offsets.truncate(1);
        self.segments.row_starts.clear();
        self.segments.row_starts.extend([0, 0]);
        self.segments.packed_width = None;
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
        // A total that overflows is refused with the output's shape.
        let mut total = 0usize;
        self.segments.offsets.extend(sequences.iter().map(|sequence| {
            total = total.saturating_add(sequence.shape()[0]);
            total
        }));
        dtype.map_or_else(|| common_dtype(sequences), Ok)
    }

    fn flatten(
        &mut self,
        sequences: &[Tensor<'_>],
        dtype: Option<DType>,
    ) -> Result<(), CollateError> {
        let dtype = self.measure(sequences, dtype)?;
        self.segments.row_starts[1] = sequences.len();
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
        self.segments.packed_width = Some(width);
        let segments = &self.segments;
        if let Some((sample, (_, cells))) =
            segments.spans().enumerate().find(|(_, (_, cells))| cells.end > width)
        {
            let cause = CollateCause::RowTooLong { width, found: cells.end };
            return Err(CollateError::at(sample, cause));
        }
        let mut shape = segments.shape();
        shape.extend_from_slice(&sequences[0].shape()[1..]);
        let filler = Filler { value, dtype, replaces_first: false };
        filler.join(sequences, segments, &shape, &mut self.data)
    }
}

/// What goes between sequences, and where.
#[derive(Clone, Copy)]
struct Filler<'v> {
    value: &'v Scalar,
    dtype: DType,
    /// Whether it also takes the place of each sequence's first element.
    replaces_first: bool,
}

impl Filler<'_> {
    /// Joins the sequences into a tensor of `shape`, and fills what each row leaves over.
    fn join(
        self,
        sequences: Vec<Tensor<'_>>,
        segments: &Segments,
        shape: &[usize],
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        element_count(shape)?;
        let row_shape = &shape[segments.shape().len() - 1..];
        with_dtype!(self.dtype, T => {
            let value = [self.value.to::<T>()?];
            let one = aview0(&value[0]);
            let row = one.broadcast(row_shape).expect("one value fills any shape that fits");
            self.join_pieces(sequences, segments, &(&value).into(), &row.into(), out)?;
        });
        *out = mem::take(out).reshape(shape)?;
        Ok(())
    }

    fn join_pieces(
        self,
        sequences: Vec<Tensor<'_>>,
        segments: &Segments,
        one: &Tensor<'_>,
        whole_row: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        let (mut pieces, mut samples) = (Vec::new(), Vec::new());
        let mut sequences = sequences.into_iter().enumerate();
        for (row, ends) in segments.row_starts.windows(2).enumerate() {
            for (sample, sequence) in sequences.by_ref().take(ends[1] - ends[0]) {
                match sequence.shape()[0] {
                    length @ 1.. if self.replaces_first => {
                        pieces.extend([one.borrowed(), sequence.narrow(0, 1..length)?]);
                    }
                    _ => pieces.push(sequence),
                }
                samples.resize(pieces.len(), sample);
            }
            if segments.gap(row) > 0 {
                pieces.push(whole_row.borrowed().narrow(0, 0..segments.gap(row))?);
            }
        }
        Tensor::join_into(&pieces, self.dtype, out).map_err(|RowError { row, mut cause }| {
            if let TensorError::Inexact { index, .. } = &mut cause {
                index[0] += usize::from(self.replaces_first);
            }
            RowError { row: row.and_then(|piece| samples.get(piece).copied()), cause }.into()
        })
    }
}

fn write_labels(
    data: &Tensor<'_>,
    segments: &Segments,
    dtype: DType,
    out: &mut Tensor<'static>,
) -> Result<(), CollateError> {
    let shape = segments.shape();
    if data.rank() != shape.len() {
        return Err(TensorError::Rank { expected: 1, found: data.rank() + 1 - shape.len() }.into());
    }
    let filler = Filler { value: &IGNORED_LABEL.into(), dtype, replaces_first: true };
    filler.join(segments.unpad(data)?, segments, &shape, out)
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
    /// If the sequences have more than one axis, a label does not fit `T`, or the output cannot be
    /// allocated.
    pub fn labels<T: Number>(&self) -> Result<ArrayD<T>, CollateError> {
        new_array(|dtype, out| self.labels_into(dtype, out))
    }

    /// Writes the [`labels`](Self::labels) into `out`, reusing its memory.
    ///
    /// # Errors
    /// As there, or if the dtype is text. `out` is then empty.
    pub fn labels_into(&self, dtype: DType, out: &mut Tensor<'static>) -> Result<(), CollateError> {
        write_labels(&self.data.as_tensor()?, &self.segments, dtype, out)
            .inspect_err(|_| out.clear())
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
        Joined { data: Tensor::default(), segments: Segments::default() }
    }
}

impl<D> Deref for Joined<D> {
    type Target = Segments;

    fn deref(&self) -> &Segments {
        &self.segments
    }
}
