//! Where sequences lie that are joined end to end, and the tensors that follow from that.

use std::ops::Range;

use tensorfeed_core_tensor::kernel::dims;
use tensorfeed_core_tensor::ndarray::ArrayD;
use tensorfeed_core_tensor::{
    AsTensor, DType, Dims, Number, Scalar, Tensor, TensorError, bf16, f16,
};

use crate::lines::{
    check_counting, new_array, write_each, write_lines, write_numbers, write_spans,
};
use crate::views::{check_size, is_plain, split, steps};
use crate::{CollateCause, CollateError};

/// Where the sequences of a [`Joined`](crate::Joined) tensor lie.
///
/// Its tensors have one *cell* for each step of the data: shape `[total]` if that is flat, and
/// `[rows, width]` if it is packed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segments {
    pub(crate) offsets: Vec<usize>,
    /// The first sequence of each row, and then the number of sequences.
    pub(crate) row_starts: Vec<usize>,
    /// `None` if there is one row, with no padding and no axis of its own.
    pub(crate) packed_width: Option<usize>,
}

/// Which cells of its own sequence a cell may attend to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attention {
    /// All of them.
    Full,
    /// Itself and those before it.
    Causal,
}

impl Default for Segments {
    fn default() -> Self {
        // Room for a usual batch, as growing costs more than a small one does.
        let mut offsets = Vec::with_capacity(33);
        offsets.push(0);
        Segments { offsets, row_starts: vec![0, 0], packed_width: None }
    }
}

impl Segments {
    /// A total that overflows is refused with the output's shape.
    #[inline]
    pub(crate) fn add_lengths(&mut self, lengths: impl Iterator<Item = usize>) {
        let mut total = 0usize;
        self.offsets.extend(lengths.map(|length| {
            total = total.saturating_add(length);
            total
        }));
    }

    /// The running total of the sequences' lengths: n + 1 numbers, from 0. In flat data, sequence
    /// `i` lies at `offsets[i]..offsets[i + 1]`.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// Writes the [`offsets`](Self::offsets) into `out`, reusing its memory.
    ///
    /// # Errors
    /// If one does not fit the dtype. `out` is then empty.
    pub fn offsets_into(
        &self,
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        let offsets = self.offsets.iter().map(|&offset| offset as u64);
        write_numbers!(dtype, out, T => write_each::<_, T>(out, offsets))
    }

    /// Each sequence's length.
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = usize> {
        lengths(&self.offsets)
    }

    /// The length of the longest sequence.
    pub fn longest(&self) -> usize {
        self.lengths().max().unwrap_or(0)
    }

    /// Each sequence's row, and its cells there.
    pub fn spans(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        (0..self.rows()).flat_map(move |row| {
            let offsets = self.row_offsets(row);
            offsets.windows(2).map(move |ends| (row, ends[0] - offsets[0]..ends[1] - offsets[0]))
        })
    }

    /// Positions that start again at 0 with each sequence, and 0 on padding.
    ///
    /// # Errors
    /// If a position does not fit `T`, or the output cannot be allocated.
    pub fn positions<T: Number>(&self) -> Result<ArrayD<T>, CollateError> {
        new_array(|dtype, out| self.positions_into(0, dtype, out))
    }

    /// Writes [`positions`](Self::positions) that count from `start` into `out`, reusing its memory.
    ///
    /// # Errors
    /// As there, or if the dtype is text. `out` is then empty.
    pub fn positions_into(
        &self,
        start: i64,
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        write_numbers!(dtype, out, T => check_counting::<T>(start, self.longest()).and_then(|()| {
            self.write_cells(out, T::default(), move |_, index| (start + index as i64).cast_lossy())
        }))
    }

    /// Each cell's sequence, counted from 0 in each row, and -1 on padding.
    ///
    /// # Errors
    /// If an id does not fit `T`, as -1 must for packed rows, or the output cannot be allocated.
    pub fn segment_ids<T: Number>(&self) -> Result<ArrayD<T>, CollateError> {
        new_array(|dtype, out| self.segment_ids_into(dtype, out))
    }

    /// Writes the [`segment_ids`](Self::segment_ids) into `out`, reusing its memory.
    ///
    /// # Errors
    /// As there, or if the dtype is text. `out` is then empty.
    pub fn segment_ids_into(
        &self,
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        let most = lengths(&self.row_starts).max().unwrap_or(0);
        let padding = Scalar::from(if self.packed_width.is_some() { -1 } else { 0 });
        write_numbers!(dtype, out, T => check_counting::<T>(0, most).and_then(|()| {
            self.write_cells(out, padding.to::<T>()?, |segment, _| (segment as u64).cast_lossy())
        }))
    }

    /// The block-diagonal mask: 1 where a cell may attend to the one on the last axis. Its shape is
    /// `[rows, width, width]`, or `[total, total]`. Padding attends to nothing.
    ///
    /// # Errors
    /// If the output cannot be allocated.
    pub fn mask<T: Number>(&self, attention: Attention) -> Result<ArrayD<T>, CollateError> {
        new_array(|dtype, out| self.mask_into(attention, dtype, out))
    }

    /// Writes the [`mask`](Self::mask) into `out`, reusing its memory.
    ///
    /// # Errors
    /// As there, or if the dtype is text. `out` is then empty.
    pub fn mask_into(
        &self,
        attention: Attention,
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        write_numbers!(dtype, out, T => {
            self.write_blocks::<T>(out, attention, 1u8.cast_lossy(), T::default())
        })
    }

    /// The [`mask`](Self::mask) as a term to add to scores: 0 where it is 1, and elsewhere half the
    /// lowest finite `T`. That stays finite with a score added, so padding gives no NaN.
    ///
    /// # Errors
    /// If `T` is no float, or the output cannot be allocated.
    pub fn bias<T: Number>(&self, attention: Attention) -> Result<ArrayD<T>, CollateError> {
        new_array(|dtype, out| self.bias_into(attention, dtype, out))
    }

    /// Writes the [`bias`](Self::bias) into `out`, reusing its memory.
    ///
    /// # Errors
    /// As there. `out` is then empty.
    pub fn bias_into(
        &self,
        attention: Attention,
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        let lowest: f64 = match dtype {
            DType::F16 => f16::MIN.into(),
            DType::Bf16 => bf16::MIN.into(),
            DType::F32 => f32::MIN.into(),
            DType::F64 => f64::MIN,
            _ => {
                out.clear();
                return Err(CollateCause::Kind { expected: "a float", found: dtype.name() }.into());
            }
        };
        write_numbers!(dtype, out, T => {
            self.write_blocks::<T>(out, attention, T::default(), (lowest / 2.0).cast_lossy())
        })
    }

    /// Splits a model's output, whose first axes are those of the cells, into each sequence's view.
    ///
    /// # Errors
    /// If it lacks one of those axes, or has another size there.
    pub fn unpad<'t>(
        &self,
        output: &'t (impl AsTensor + ?Sized),
    ) -> Result<Vec<Tensor<'t>>, CollateError> {
        let output = output.as_tensor()?;
        for (axis, &size) in self.shape().iter().enumerate() {
            check_size(&output, axis, size)?;
        }
        if is_plain(&output) {
            let start = |row: usize| row * self.width();
            let ranges = self.spans().map(|(row, at)| start(row) + at.start..start(row) + at.end);
            return Ok(steps(output, self.shape().len(), ranges)?);
        }
        let spans = Vec::from_iter(self.spans());
        split(output, spans.len(), |output, sequence| {
            let (row, cells) = spans[sequence].clone();
            match self.packed_width {
                Some(_) => output.select(0, row as isize)?.narrow(0, cells),
                None => output.narrow(0, cells),
            }
        })
    }

    pub(crate) fn rows(&self) -> usize {
        self.row_starts.len() - 1
    }

    pub(crate) fn width(&self) -> usize {
        self.packed_width.unwrap_or(self.offsets[self.offsets.len() - 1])
    }

    pub(crate) fn shape(&self) -> Dims {
        self.packed_width.map_or_else(|| dims(&[self.width()]), |width| dims(&[self.rows(), width]))
    }

    /// The cells that a row's sequences leave over.
    #[inline]
    pub(crate) fn gap(&self, row: usize) -> usize {
        let offsets = self.row_offsets(row);
        self.width() - (offsets[offsets.len() - 1] - offsets[0])
    }

    #[inline]
    pub(crate) fn row_offsets(&self, row: usize) -> &[usize] {
        &self.offsets[self.row_starts[row]..=self.row_starts[row + 1]]
    }

    /// Writes `real(s, i)` at element `i` of each row's sequence `s`.
    fn write_cells<T: Number>(
        &self,
        out: &mut Tensor<'static>,
        padding: T,
        real: impl Fn(usize, usize) -> T + Copy + Sync,
    ) -> Result<(), TensorError> {
        write_lines(
            out,
            &self.shape(),
            #[inline(always)]
            |row, writer| {
                for (segment, length) in lengths(self.row_offsets(row)).enumerate() {
                    writer.generate(length, move |index| real(segment, index));
                }
                writer.generate(self.gap(row), move |_| padding);
            },
        )
    }

    fn write_blocks<T: Number>(
        &self,
        out: &mut Tensor<'static>,
        attention: Attention,
        seen: T,
        hidden: T,
    ) -> Result<(), TensorError> {
        let (mut shape, width) = (self.shape(), self.width());
        shape.push(width);
        write_spans(
            out,
            &shape,
            #[inline(always)]
            |lines, writer| {
                let mut line = lines.start;
                // The lines of one sequence at a time, or those of a row's padding.
                while line < lines.end {
                    let (offsets, first) = (self.row_offsets(line / width), line % width);
                    let next = offsets.partition_point(|&offset| offset - offsets[0] <= first);
                    let start = offsets[next - 1] - offsets[0];
                    let end = offsets.get(next).map(|end| end - offsets[0]);
                    let count = (end.unwrap_or(width) - first).min(lines.end - line);
                    for cell in first..first + count {
                        let end = end.map_or(start, |end| {
                            if attention == Attention::Full { end } else { cell + 1 }
                        });
                        writer.fill(&hidden, start);
                        writer.fill(&seen, end - start);
                        writer.fill(&hidden, width - end);
                    }
                    line += count;
                }
            },
        )
    }
}

#[inline]
fn lengths(offsets: &[usize]) -> impl ExactSizeIterator<Item = usize> {
    offsets.windows(2).map(|ends| ends[1] - ends[0])
}
