//! Tensors as text.

use std::fmt;

use crate::{Tensor, unravel, with_dtype};

/// The dtype and shape, then the values as ndarray prints them, abridged if there are many.
impl fmt::Display for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.rank() > 1 { '\n' } else { ' ' };
        write!(f, "{}{:?}{separator}", self.dtype(), self.shape())?;
        if is_too_deep(self.shape()) {
            let value = |position| self.get(&unravel(position, self.shape())).ok_or(fmt::Error);
            return write!(f, "[{}, {}, ..., {}]", value(0)?, value(1)?, value(self.len() - 1)?);
        }
        with_dtype!(self.dtype(), T => {
            let view = self.view::<T>().map_err(|_| fmt::Error)?;
            // ndarray's `Debug` appends strides, and its `Display` leaves text unquoted.
            let text = format!("{view:?}");
            f.write_str(text.rsplit_once(", shape=").map_or(&text, |(values, _)| values))
        })
    }
}

/// ndarray abridges each axis alone, which leaves pages of values when there are many axes.
fn is_too_deep(shape: &[usize]) -> bool {
    const MOST_VALUES: usize = 2500;
    let shown = |(from_last, &size): (usize, &usize)| size.min(if from_last < 2 { 11 } else { 6 });
    shape.iter().rev().enumerate().map(shown).product::<usize>() > MOST_VALUES
}

impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
