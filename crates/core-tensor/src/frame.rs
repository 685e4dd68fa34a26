//! The description of a dense place that tensors are cut, cast, reordered and padded into.

use std::ops::Range;
use std::slice;

use serde::{Deserialize, Serialize};

use crate::dims::{dims, resolve_order};
use crate::kernel::{Placer, Scale, Work, part_unit};
use crate::{
    CastMode, DType, Dims, RowError, Scalar, Tensor, TensorError, element_count, resolve_axis,
    with_dtype,
};

type PlacePart<'f> = dyn Fn(Range<usize>, &mut Placer<'_>) -> Result<(), RowError> + Sync + 'f;

/// One end of an axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// Before the first element.
    Left,
    /// After the last element.
    #[default]
    Right,
}

impl Side {
    /// How many of `extra` elements on this side come before the others.
    #[inline]
    pub fn before(self, extra: usize) -> usize {
        match self {
            Side::Left => extra,
            Side::Right => 0,
        }
    }
}

/// What padding is made of, as in NumPy's `pad`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PadMode {
    /// The pad value.
    #[default]
    Constant,
    /// The nearest element: `1 2 3 | 3 3 3`.
    Edge,
    /// The elements mirrored at their ends: `1 2 3 | 2 1 2`.
    Reflect,
    /// The elements again: `1 2 3 | 1 2 3`.
    Wrap,
}

/// A dense place of one dtype and shape, and the rule by which any tensor of that rank fills it.
///
/// Cutting, casting, scaling, reordering and padding happen in one pass. Axes are always numbered
/// as in the input.
///
/// ```
/// use tensorfeed_core_tensor::{DType, Frame, Side, Tensor};
///
/// let frame = Frame::new(DType::I64, &[4]).side(Side::Left).pad_value(&(-1).into())?;
/// let padded = frame.place(&Tensor::from(&[7u32, 8]))?;
/// assert_eq!(padded.as_slice::<i64>()?, [-1, -1, 7, 8]);
/// # Ok::<(), tensorfeed_core_tensor::TensorError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Frame {
    pub(crate) dtype: DType,
    /// In the output's axis order.
    pub(crate) shape: Dims,
    /// The input axis behind each output axis, if they differ.
    order: Option<Dims>,
    pub(crate) cast_mode: CastMode,
    pub(crate) side: Side,
    pub(crate) cut: Option<Side>,
    pub(crate) pad_mode: PadMode,
    pub(crate) pad_value: Option<Scalar>,
    pub(crate) scale: Option<Box<Scale>>,
}

impl Frame {
    /// A frame that casts checked, pads on the right with zero or empty text, and never cuts.
    #[inline]
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        Frame {
            dtype,
            shape: dims(shape),
            order: None,
            cast_mode: CastMode::Checked,
            side: Side::Right,
            cut: None,
            pad_mode: PadMode::Constant,
            pad_value: None,
            scale: None,
        }
    }

    /// Sets how elements are cast. The pad value is always checked.
    #[inline]
    pub fn cast_mode(self, cast_mode: CastMode) -> Self {
        Frame { cast_mode, ..self }
    }

    /// Sets the side that padding goes on.
    #[inline]
    pub fn side(self, side: Side) -> Self {
        Frame { side, ..self }
    }

    /// Sets the side on which an over-long axis loses elements. With `None` it is an error.
    #[inline]
    pub fn cut(self, cut: Option<Side>) -> Self {
        Frame { cut, ..self }
    }

    /// Sets what padding is made of.
    #[inline]
    pub fn pad_mode(self, pad_mode: PadMode) -> Self {
        Frame { pad_mode, ..self }
    }

    /// Sets the value of constant padding, which is not scaled.
    ///
    /// # Errors
    /// If the value does not fit the frame's dtype.
    #[inline]
    pub fn pad_value(self, value: &Scalar) -> Result<Self, TensorError> {
        Ok(Frame { pad_value: Some(value.cast(self.dtype)?), ..self })
    }

    /// Makes input axis `order[i]` the output's axis `i`: `[2, 0, 1]` turns HWC into CHW.
    ///
    /// # Errors
    /// If `order` does not name each axis once.
    pub fn order(self, order: &[isize]) -> Result<Self, TensorError> {
        let order = resolve_order(order, self.shape.len())?;
        let shape = order.iter().map(|&axis| self.shape[self.output_axis(axis)]).collect();
        Ok(Frame { shape, order: (!order.is_sorted()).then_some(order), ..self })
    }

    /// Writes `x * scale + shift` for each element `x`, with one scale and shift for all or one
    /// for each index of `axis`.
    ///
    /// The arithmetic is in `f32` if that holds the input's values and the output is not `f64`,
    /// and otherwise in `f64`. Its result is cast to the frame's dtype, checked.
    ///
    /// # Errors
    /// If there is no such axis, a list has another length, or a value is not within ±1e30.
    pub fn scale(self, axis: isize, scale: &[f64], shift: &[f64]) -> Result<Self, TensorError> {
        let channels = match (scale, shift) {
            ([_], [_]) => None,
            _ => Some(resolve_axis(axis, self.shape.len())?),
        };
        let channels = channels.map(|axis| (axis, self.shape[self.output_axis(axis)]));
        Ok(Frame { scale: Some(Box::new(Scale::new(channels, scale, shift)?)), ..self })
    }

    /// The shape of what [`Frame::place`] gives.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Where an input axis ends up.
    #[inline]
    pub(crate) fn output_axis(&self, input_axis: usize) -> usize {
        let order = self.order.as_deref().unwrap_or_default();
        order.iter().position(|&axis| axis == input_axis).unwrap_or(input_axis)
    }

    /// Fills the frame from one tensor.
    ///
    /// # Errors
    /// If the tensor has another rank, is too long and may not be cut, has nothing for a padding
    /// mode to repeat, or does not survive the cast, or if the output cannot be allocated.
    pub fn place(&self, tensor: &Tensor<'_>) -> Result<Tensor<'static>, TensorError> {
        let mut out = Tensor::default();
        self.place_into(tensor, &mut out)?;
        Ok(out)
    }

    /// Fills the frame into `out`, reusing its memory.
    ///
    /// # Errors
    /// As for [`Frame::place`]. `out` is then empty.
    pub fn place_into(
        &self,
        tensor: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TensorError> {
        self.admit(tensor).inspect_err(|_| out.clear())?;
        let place =
            |range, placer: &mut Placer<'_>| placer.append(slice::from_ref(tensor), 0..1, range);
        let written =
            self.write(&self.shape, self.work(&self.shape, tensor), tensor.dtype(), out, &place);
        written.map_err(|error| error.cause)
    }

    /// Makes `out` a tensor of `shape`, each part of which `place` fills from tensors of `from`.
    pub(crate) fn write(
        &self,
        shape: &[usize],
        work: Work,
        from: DType,
        out: &mut Tensor<'static>,
        place: &PlacePart<'_>,
    ) -> Result<(), RowError> {
        with_dtype!(self.dtype, T => out.write::<T, _>(shape, work, |range, writer| {
            Placer::lend(self, (from, work), (writer, range.len()), |placer| place(range, placer))
        }))
    }

    #[inline]
    pub(crate) fn input_axis(&self, output_axis: usize) -> usize {
        self.order.as_ref().map_or(output_axis, |order| order[output_axis])
    }

    #[inline]
    pub(crate) fn reorders(&self) -> bool {
        self.order.is_some()
    }

    /// Refuses what can be told from a tensor's dtype and shape, even if the output is empty.
    #[inline]
    pub(crate) fn admit(&self, tensor: &Tensor<'_>) -> Result<(), TensorError> {
        let (from, to) = (tensor.dtype(), self.dtype);
        if (from == DType::Str) != (to == DType::Str) {
            return Err(TensorError::TextAndNumbers { from, to });
        }
        if from == DType::Str && self.scale.is_some() {
            return Err(TensorError::TextAndNumbers { from, to: DType::F64 });
        }
        let (shape, widths) = (tensor.shape(), self.shape());
        if shape.len() != widths.len() {
            return Err(TensorError::Rank { expected: widths.len(), found: shape.len() });
        }
        for (output_axis, &width) in widths.iter().enumerate() {
            let axis = self.input_axis(output_axis);
            let size = shape[axis];
            if size > width && self.cut.is_none() {
                return Err(TensorError::TooLong { axis, size, width });
            }
            if size == 0 && width > 0 && self.pad_mode != PadMode::Constant {
                return Err(TensorError::NothingToRepeat { axis });
            }
        }
        Ok(())
    }

    /// The cost of an output of `shape`, from inputs like `sample`.
    #[inline]
    pub(crate) fn work(&self, shape: &[usize], sample: &Tensor<'_>) -> Work {
        let sizes = sample.dtype().size() + self.dtype.size();
        let work = Work::bytes(shape.iter().fold(sizes, |bytes, &size| bytes.saturating_mul(size)));
        if work.is_large() && element_count(shape).is_ok() {
            work.unit(part_unit(self, sample))
        } else {
            work
        }
    }
}
