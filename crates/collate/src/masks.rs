//! The tensors that follow from a field's lengths.

use tensorfeed_core_tensor::ndarray::{ArrayD, arr0};
use tensorfeed_core_tensor::{
    DType, Dims, Frame, Number, Scalar, Side, StackAxis, Tensor, TensorError, element_count,
};

use crate::lines::{check_counting, new_array, write_each, write_lines, write_numbers};
use crate::padding::RaggedAxis;
use crate::{CollateError, Padding};

impl Padding {
    /// 1 on real elements and 0 on padding, with the data's batch and ragged axes in their order.
    ///
    /// # Errors
    /// If the output cannot be allocated.
    pub fn mask<T: Number>(&self) -> Result<ArrayD<T>, CollateError> {
        new_array(|dtype, out| self.mask_into(dtype, out))
    }

    /// Writes the [`mask`](Self::mask) into `out`, reusing its memory.
    ///
    /// # Errors
    /// As there, or if the dtype is text. `out` is then empty.
    pub fn mask_into(&self, dtype: DType, out: &mut Tensor<'static>) -> Result<(), CollateError> {
        write_numbers!(dtype, out, T => match self.axes().count() {
            1 => self.write_cells::<T, true>(out, |_| 1u8.cast_lossy()),
            _ => self.write_boxes(dtype, out),
        })
    }

    /// 0 at each sample's first real element and one more at each next, and 0 on padding, with the
    /// batch and time axes.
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
        let longest = self.lengths().iter().copied().max().unwrap_or(0);
        write_numbers!(dtype, out, T => check_counting::<T>(start, longest).and_then(|()| {
            self.write_cells::<T, false>(out, move |index| (start + index as i64).cast_lossy())
        }))
    }

    /// Writes the [`lengths`](Self::lengths) into `out`, reusing its memory.
    ///
    /// # Errors
    /// If a length does not fit the dtype. `out` is then empty.
    pub fn lengths_into(
        &self,
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        let lengths = self.lengths().iter().map(|&length| length as u64);
        write_numbers!(dtype, out, T => write_each::<_, T>(out, lengths))
    }

    /// Each length over the width, or 0 if the width is 0, as SpeechBrain has them.
    pub fn relative_lengths(&self) -> Vec<f32> {
        self.shares().map(|share| share as f32).collect()
    }

    /// Writes the [`relative_lengths`](Self::relative_lengths) into `out`, reusing its memory.
    ///
    /// # Errors
    /// If one does not fit the dtype. `out` is then empty.
    pub fn relative_lengths_into(
        &self,
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        write_numbers!(dtype, out, T => write_each::<_, T>(out, self.shares()))
    }

    /// Writes one value in the mask's shape.
    pub(crate) fn constant_into(
        &self,
        value: &Scalar,
        dtype: DType,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        let mut shape: Dims = self.in_data_order().iter().map(|ragged| ragged.width).collect();
        shape.insert(self.batch_axis(), self.lengths().len());
        Ok(out.write_constant(dtype, &shape, value)?)
    }

    fn shares(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        let width = self.width().max(1) as f64;
        self.lengths().iter().map(move |&length| length as f64 / width)
    }

    fn in_data_order(&self) -> Vec<&RaggedAxis> {
        let mut axes = Vec::from_iter(self.axes());
        axes.sort_by_key(|ragged| ragged.axis);
        axes
    }

    /// Writes `real(i)` at each sample's real element `i` along the time axis, and 0 elsewhere.
    /// `CONSTANT` says that it does not depend on `i`.
    fn write_cells<T: Number, const CONSTANT: bool>(
        &self,
        out: &mut Tensor<'static>,
        real: impl Fn(usize) -> T + Copy + Sync,
    ) -> Result<(), TensorError> {
        let (lengths, width, side) = (self.lengths(), self.width(), self.side());
        if self.batch_axis() == 1 {
            return write_lines(
                out,
                &[width, lengths.len()],
                #[inline(always)]
                |time, writer| {
                    writer.map(lengths, move |&length| {
                        let index = time.wrapping_sub(side.before(width - length));
                        if index < length { real(index) } else { T::default() }
                    });
                },
            );
        }
        write_lines(
            out,
            &[lengths.len(), width],
            #[inline(always)]
            |sample, writer| {
                let length = lengths[sample];
                if side == Side::Left {
                    writer.fill(&T::default(), width - length);
                }
                match CONSTANT {
                    true => writer.fill(&real(0), length),
                    false => writer.generate(length, real),
                }
                if side == Side::Right {
                    writer.fill(&T::default(), width - length);
                }
            },
        )
    }

    /// The mask of several ragged axes: a box of ones for each sample, padded as its data was.
    fn write_boxes(&self, dtype: DType, out: &mut Tensor<'static>) -> Result<(), TensorError> {
        let (axes, one) = (self.in_data_order(), arr0(true));
        let ones = (0..self.lengths().len()).map(|sample| {
            let shape: Dims = axes.iter().map(|ragged| ragged.lengths[sample]).collect();
            element_count(&shape)?;
            Ok(one.broadcast(&shape[..]).expect("one value fills any shape that fits").into())
        });
        let ones = ones.collect::<Result<Vec<Tensor<'_>>, TensorError>>()?;
        let widths: Dims = axes.iter().map(|ragged| ragged.width).collect();
        let axis = if self.batch_axis() == 1 { StackAxis::Second } else { StackAxis::First };
        let frame = Frame::new(dtype, &widths).side(self.side());
        frame.stack_into(&ones, axis, out).map_err(|error| error.cause)
    }
}
