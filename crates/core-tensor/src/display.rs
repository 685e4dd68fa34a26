//! Tensors as text.

use std::fmt;

use crate::{Tensor, with_dtype};

/// The dtype and shape, then the values as ndarray prints them, abridged if there are many.
impl fmt::Display for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.rank() > 1 { '\n' } else { ' ' };
        write!(f, "{}{:?}{separator}", self.dtype(), self.shape())?;
        with_dtype!(self.dtype(), T => {
            let view = self.view::<T>().map_err(|_| fmt::Error)?;
            // ndarray's `Debug` appends strides, and its `Display` leaves text unquoted.
            let text = format!("{view:?}");
            f.write_str(text.rsplit_once(", shape=").map_or(&text, |(values, _)| values))
        })
    }
}

impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
