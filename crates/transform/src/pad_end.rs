//! Padding at the end of each axis.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::kernel::dims;
use tensorfeed_core_tensor::{
    Dims, Frame, MAX_RANK, Scalar, Side, Tensor, TensorError, element_count,
};

use crate::{TransformError, TypeCast};

/// Pads the end of each axis up to a shape, with zero or empty text by default.
///
/// An input of another rank is an error. So is one that is longer than the shape, unless it may be
/// cut, and a pad value that does not fit the dtype, even if nothing is padded.
///
/// ```
/// use tensorfeed_transform::PadEnd;
///
/// let padded = PadEnd::new([None, Some(3)])?.value(-1).apply(&[[1, 2], [3, 4]])?;
/// assert_eq!(padded.as_slice::<i32>()?, [1, 2, -1, 3, 4, -1]);
/// # Ok::<(), tensorfeed_transform::TransformError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct PadEnd {
    shape: Vec<Option<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Scalar>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cut: Option<Side>,
}

impl PadEnd {
    /// Pads to `shape`, in which `None` leaves an axis as it is.
    ///
    /// # Errors
    /// If no tensor can have such a shape.
    pub fn new(
        shape: impl IntoIterator<Item = impl Into<Option<usize>>>,
    ) -> Result<Self, TransformError> {
        let shape: Vec<_> = shape.into_iter().take(MAX_RANK + 1).map(Into::into).collect();
        element_count(&Dims::from_iter(shape.iter().map(|size| size.unwrap_or(1))))?;
        Ok(PadEnd { shape, value: None, cut: None })
    }

    /// Sets the pad value.
    pub fn value(self, value: impl Into<Scalar>) -> Self {
        PadEnd { value: Some(value.into()), ..self }
    }

    /// Cuts an axis that is too long. It loses elements on `side`, so [`Side::Right`] keeps the start.
    pub fn cut(self, side: Side) -> Self {
        PadEnd { cut: Some(side), ..self }
    }

    pub(crate) fn write(
        &self,
        input: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        self.write_as(input, TypeCast::new(input.dtype()), out)
    }

    /// Whether every element of its input is in its output.
    pub(crate) fn keeps_all(&self) -> bool {
        self.cut.is_none()
    }

    pub(crate) fn write_as(
        &self,
        input: &Tensor<'_>,
        TypeCast { dtype, mode }: TypeCast,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        if input.rank() != self.shape.len() {
            return Err(
                TensorError::Rank { expected: self.shape.len(), found: input.rank() }.into()
            );
        }
        let mut shape = dims(input.shape());
        shape.iter_mut().zip(&self.shape).for_each(|(size, width)| *size = width.unwrap_or(*size));
        let mut frame = Frame::new(dtype, &shape).cast_mode(mode).cut(self.cut);
        if let Some(value) = &self.value {
            frame = frame.pad_value(value)?;
        }
        Ok(frame.place_into(input, out)?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    shape: Vec<Option<usize>>,
    value: Option<Scalar>,
    cut: Option<Side>,
}

impl TryFrom<Stored> for PadEnd {
    type Error = TransformError;

    fn try_from(Stored { shape, value, cut }: Stored) -> Result<Self, TransformError> {
        Ok(PadEnd { value, cut, ..PadEnd::new(shape)? })
    }
}
