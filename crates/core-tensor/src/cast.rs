//! Casts and contiguous copies: a [`Frame`] of the tensor's own shape.

use std::slice;

use crate::kernel::{Placer, cast_small, overwrite};
use crate::{CastMode, DType, Frame, Number, Tensor, TensorError};

impl Tensor<'_> {
    /// A contiguous copy in `dtype`, under [`CastMode::Checked`].
    ///
    /// # Errors
    /// If a value does not survive, which names the first one, if only one of the two dtypes is
    /// text, or if the output cannot be allocated.
    #[inline]
    pub fn cast(&self, dtype: DType) -> Result<Tensor<'static>, TensorError> {
        self.cast_as(dtype, CastMode::Checked)
    }

    /// A contiguous copy in `dtype`, under [`CastMode::Lossy`].
    ///
    /// # Errors
    /// If only one of the two dtypes is text, or the output cannot be allocated.
    #[inline]
    pub fn cast_lossy(&self, dtype: DType) -> Result<Tensor<'static>, TensorError> {
        self.cast_as(dtype, CastMode::Lossy)
    }

    #[inline]
    fn cast_as(&self, dtype: DType, mode: CastMode) -> Result<Tensor<'static>, TensorError> {
        let mut out = Tensor::default();
        self.cast_into(dtype, mode, &mut out)?;
        Ok(out)
    }

    /// Casts into `out`, reusing its memory.
    ///
    /// # Errors
    /// As for [`Tensor::cast`]. `out` is then empty.
    pub fn cast_into(
        &self,
        dtype: DType,
        mode: CastMode,
        out: &mut Tensor<'static>,
    ) -> Result<(), TensorError> {
        if cast_small(self, (dtype, mode), out) {
            return Ok(());
        }
        Frame::new(dtype, self.shape()).cast_mode(mode).place_into(self, out)
    }

    /// Casts, checked and in row-major order, into memory that belongs to someone else.
    ///
    /// # Errors
    /// As for [`Tensor::cast`], or if `out` has another length. Its contents are then unspecified.
    pub fn cast_to_slice<T: Number>(&self, out: &mut [T]) -> Result<(), TensorError> {
        let frame = Frame::new(T::DTYPE, self.shape());
        frame.admit(self)?;
        let work = frame.work(self.shape(), self);
        let written = overwrite(out, self.shape(), work, |range, writer| {
            Placer::lend(&frame, (self.dtype(), work), (writer, range.len()), |placer| {
                placer.append(slice::from_ref(self), 0..1, range)
            })
        });
        written.map_err(|error| error.cause)
    }

    /// The tensor in row-major order: borrowed if it already is, and otherwise a copy.
    ///
    /// # Errors
    /// If the copy cannot be allocated.
    #[inline]
    pub fn contiguous(&self) -> Result<Tensor<'_>, TensorError> {
        if self.is_contiguous() { Ok(self.borrowed()) } else { self.cast(self.dtype()) }
    }
}
