//! Tensors joined along an axis.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tensorfeed_core_tensor::kernel::{Work, Writer, dims, write_or_clear};
use tensorfeed_core_tensor::{
    AsTensor, Dims, Element, Tensor, element_count, resolve_axis, with_dtype,
};

use crate::rows::{fill_column, prefers_columns, split_at_rows, write_by_columns};
use crate::{Part, TransformError};

/// Joins tensors along an axis, between an optional fixed one in front and one at the end.
///
/// [`apply`](Self::apply) takes one input, and [`join`](Self::join) any number. It is an error if
/// the tensors differ in dtype, in rank or in the size of another axis.
///
/// ```
/// use tensorfeed_transform::Concatenate;
///
/// let brackets = Concatenate::new(0).prepend(&[101])?.append(&[102])?;
/// assert_eq!(brackets.apply(&[7, 8])?.as_slice::<i32>()?, [101, 7, 8, 102]);
/// assert_eq!(brackets.join(&[vec![7], vec![8, 9]])?.as_slice::<i32>()?, [101, 7, 8, 9, 102]);
/// # Ok::<(), tensorfeed_transform::TransformError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Concatenate {
    axis: isize,
    #[serde(skip_serializing_if = "Option::is_none")]
    prepend: Option<Tensor<'static>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    append: Option<Tensor<'static>>,
}

impl Concatenate {
    /// Joins along `axis`, where a negative one counts from the end.
    pub fn new(axis: isize) -> Self {
        Concatenate { axis, prepend: None, append: None }
    }

    /// Puts a copy of `tensor` in front of the inputs.
    ///
    /// # Errors
    /// If it lacks the axis, or cannot be joined with the one at the end.
    pub fn prepend(self, tensor: &(impl AsTensor + ?Sized)) -> Result<Self, TransformError> {
        Concatenate { prepend: Some(copy(tensor)?), ..self }.checked()
    }

    /// Puts a copy of `tensor` after the inputs.
    ///
    /// # Errors
    /// If it lacks the axis, or cannot be joined with the one in front.
    pub fn append(self, tensor: &(impl AsTensor + ?Sized)) -> Result<Self, TransformError> {
        Concatenate { append: Some(copy(tensor)?), ..self }.checked()
    }

    /// Joins any number of inputs.
    ///
    /// # Errors
    /// If there is nothing to join, the tensors lack the axis or disagree, or the output cannot be
    /// allocated.
    #[inline]
    pub fn join(&self, inputs: &[impl AsTensor]) -> Result<Tensor<'static>, TransformError> {
        let mut out = Tensor::default();
        self.join_into(inputs, &mut out)?;
        Ok(out)
    }

    /// Joins into `out`, reusing its memory.
    ///
    /// # Errors
    /// As for [`Self::join`]. `out` is then empty.
    pub fn join_into(
        &self,
        inputs: &[impl AsTensor],
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        write_or_clear(out, |out| {
            let mut tensors = SmallVec::<[_; 4]>::new();
            for input in inputs {
                tensors.push(input.as_tensor()?);
            }
            self.write_all(&tensors, out)
        })
    }

    fn checked(self) -> Result<Self, TransformError> {
        if self.prepend.is_some() || self.append.is_some() {
            self.output(&[])?;
        }
        Ok(self)
    }

    #[inline]
    pub(crate) fn write(
        &self,
        input: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        self.write_all(std::slice::from_ref(input), out)
    }

    #[inline]
    fn each_part<'t>(
        &'t self,
        inputs: &'t [Tensor<'t>],
        mut visit: impl FnMut(Part, &'t Tensor<'t>) -> Result<(), TransformError>,
    ) -> Result<(), TransformError> {
        self.prepend.iter().try_for_each(|tensor| visit(Part::Prepend, tensor))?;
        (0..)
            .zip(inputs)
            .try_for_each(|(position, tensor)| visit(Part::Input(position), tensor))?;
        self.append.iter().try_for_each(|tensor| visit(Part::Append, tensor))
    }

    /// The first part, the axis and the output's shape.
    #[inline]
    fn output<'t>(
        &'t self,
        inputs: &'t [Tensor<'t>],
    ) -> Result<(&'t Tensor<'t>, usize, Dims), TransformError> {
        let Some(first) = self.prepend.as_ref().or(inputs.first()).or(self.append.as_ref()) else {
            return Err(TransformError::NothingToJoin);
        };
        let (axis, mut total) = (resolve_axis(self.axis, first.rank())?, 0usize);
        self.each_part(inputs, |part, tensor| {
            let (expected, found) = (first.dtype(), tensor.dtype());
            if expected != found {
                return Err(TransformError::PartDType { part, expected, found });
            }
            let (expected, found) = (first.shape(), tensor.shape());
            let agree = |other: usize| other == axis || expected[other] == found[other];
            if expected.len() != found.len() || !(0..found.len()).all(agree) {
                let (expected, found) = (expected.to_vec(), found.to_vec());
                return Err(TransformError::PartShape { part, axis, expected, found });
            }
            total = total.saturating_add(found[axis]);
            Ok(())
        })?;
        let mut shape = dims(first.shape());
        shape[axis] = total;
        Ok((first, axis, shape))
    }

    fn write_all(
        &self,
        inputs: &[Tensor<'_>],
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        let (first, axis, shape) = self.output(inputs)?;
        let work = Work::bytes(element_count(&shape)?.saturating_mul(2 * first.dtype().size()));
        if !inputs.iter().all(Tensor::is_contiguous) {
            let inputs: Result<Vec<_>, _> = inputs.iter().map(Tensor::contiguous).collect();
            return self.write_all(&inputs?, out);
        }
        let inner: usize = shape[axis + 1..].iter().product();
        with_dtype!(first.dtype(), T => {
            let mut blocks = SmallVec::<[_; 4]>::new();
            self.each_part(inputs, |_, tensor| {
                if !tensor.is_empty() {
                    blocks.push((tensor.as_slice::<T>()?, tensor.shape()[axis] * inner));
                }
                Ok(())
            })?;
            out.write(&shape, work, |range, writer| {
                interleave(&blocks, shape[axis] * inner, range, writer);
                Ok(())
            })
        })
    }
}

fn copy(tensor: &(impl AsTensor + ?Sized)) -> Result<Tensor<'static>, TransformError> {
    let tensor = tensor.as_tensor()?;
    Ok(tensor.cast(tensor.dtype())?)
}

/// Writes a range of rows of `width`, each of which is a row of every block. A block is its values
/// and the width of its rows.
fn interleave<T: Element>(
    blocks: &[(&[T], usize)],
    width: usize,
    range: Range<usize>,
    writer: &mut Writer<'_, T>,
) {
    let (head, rows, tail) = split_at_rows(range, width);
    write_part_of_row(blocks, width, head, writer);
    if prefers_columns::<T>(rows.len(), width, blocks.len()) {
        write_by_columns(rows, width, writer, |rows, cells| {
            let mut column = 0;
            for &(values, own) in blocks {
                for offset in 0..own {
                    let values =
                        values[rows.start * own..].chunks_exact(own).map(|row| &row[offset]);
                    fill_column(cells, (column, width), values);
                    column += 1;
                }
            }
        });
    } else {
        for row in rows {
            blocks.iter().for_each(|&(values, own)| writer.copy(&values[row * own..][..own]));
        }
    }
    write_part_of_row(blocks, width, tail, writer);
}

#[inline]
fn write_part_of_row<T: Element>(
    blocks: &[(&[T], usize)],
    width: usize,
    range: Range<usize>,
    writer: &mut Writer<'_, T>,
) {
    if range.is_empty() {
        return;
    }
    let row = range.start / width;
    let mut start = row * width;
    for &(values, own) in blocks {
        let within = |position: usize| position.saturating_sub(start).min(own);
        writer.copy(&values[row * own..][within(range.start)..within(range.end)]);
        start += own;
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    axis: isize,
    prepend: Option<Tensor<'static>>,
    append: Option<Tensor<'static>>,
}

impl TryFrom<Stored> for Concatenate {
    type Error = TransformError;

    fn try_from(Stored { axis, prepend, append }: Stored) -> Result<Self, TransformError> {
        Concatenate { axis, prepend, append }.checked()
    }
}
