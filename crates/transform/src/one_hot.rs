//! Labels as rows of classes.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::kernel::{Work, Writer, dims, vectorized};
use tensorfeed_core_tensor::{DType, Number, Scalar, Tensor, element_count, unravel, with_number};
use tensorfeed_validate::parameter;

use crate::TransformError;

/// Turns each integer label into a row with 1 at its class and 0 elsewhere, on a new last axis.
///
/// A label outside `0..classes` is an error, unless it is the one to ignore.
///
/// ```
/// use tensorfeed_transform::OneHot;
///
/// let targets = OneHot::new(2)?.smoothing(0.5)?.ignore(-100).apply(&[1, -100])?;
/// assert_eq!(targets.shape(), [2, 2]);
/// assert_eq!(targets.as_slice::<f32>()?, [0.25, 0.75, 0.0, 0.0]);
/// # Ok::<(), tensorfeed_transform::TransformError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct OneHot {
    classes: usize,
    smoothing: f64,
    dtype: DType,
    #[serde(skip_serializing_if = "Option::is_none")]
    ignore: Option<i64>,
}

/// The labels that are read at once.
const BLOCK: usize = 32;

/// Stands for the class of an ignored label. There are fewer classes than this.
const IGNORED: usize = usize::MAX;

/// Stores the classes of the labels from a position on. It erases their type, so that the code that
/// writes rows is compiled once for each output dtype, and not for each pair.
type Read<'a> = dyn Fn(usize, &mut [usize]) -> Result<(), TransformError> + Sync + 'a;

impl OneHot {
    /// An encoding in `f32`, without smoothing.
    ///
    /// # Errors
    /// If `classes` is 0, or longer than an axis may be.
    pub fn new(classes: usize) -> Result<Self, TransformError> {
        parameter::within("classes", classes, 1..=isize::MAX)?;
        Ok(OneHot { classes, smoothing: 0.0, dtype: DType::F32, ignore: None })
    }

    /// Gives every cell `smoothing / classes`, and the label's `1 - smoothing` more.
    ///
    /// # Errors
    /// If it is not from 0 to 1, or the cells do not fit the dtype.
    pub fn smoothing(self, smoothing: f64) -> Result<Self, TransformError> {
        parameter::within("smoothing", smoothing, 0..=1)?;
        OneHot { smoothing, ..self }.checked()
    }

    /// Sets the output's dtype.
    ///
    /// # Errors
    /// If it is text, or smoothed cells do not fit it.
    pub fn dtype(self, dtype: DType) -> Result<Self, TransformError> {
        OneHot { dtype, ..self }.checked()
    }

    /// Gives this label a row of zeros, with or without smoothing.
    pub fn ignore(self, label: i64) -> Self {
        OneHot { ignore: Some(label), ..self }
    }

    fn checked(self) -> Result<Self, TransformError> {
        with_number!(self.dtype, D => self.cells::<D>().map(|_| self), str => Err(TransformError::TextOutput))
    }

    /// The value of the other classes' cells, and that of the label's.
    #[inline]
    fn cells<D: Number>(&self) -> Result<(D, D), TransformError> {
        let OneHot { classes, smoothing, dtype, .. } = *self;
        let off = smoothing / classes as f64;
        let (off, on) = if classes == 1 { (0.0, 1.0) } else { (off, 1.0 - smoothing + off) };
        match off.cast().zip(on.cast()) {
            Some(cells) => Ok(cells),
            None => Err(TransformError::Smoothing { smoothing, dtype }),
        }
    }

    pub(crate) fn write(
        &self,
        input: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        let found = input.dtype();
        if !found.is_integer() {
            return Err(TransformError::LabelDType { found });
        }
        if !input.is_contiguous() {
            return self.write(&input.contiguous()?, out);
        }
        with_number!(found, L => {
            let (labels, shape) = (input.as_slice::<L>()?, input.shape());
            self.write_rows(shape, &|start, classes| self.read(labels, shape, start, classes), out)
        }, str => Err(TransformError::LabelDType { found }))
    }

    fn read<L: Number>(
        &self,
        labels: &[L],
        shape: &[usize],
        start: usize,
        classes: &mut [usize],
    ) -> Result<(), TransformError> {
        let ignore = self.ignore.and_then(Number::cast::<L>);
        for (position, (class, &label)) in classes.iter_mut().zip(&labels[start..]).enumerate() {
            *class = match label.cast_lossy::<u64>() {
                _ if Some(label) == ignore => IGNORED,
                // A negative label wraps to more than `isize::MAX`.
                class if class < self.classes as u64 => class as usize,
                _ => {
                    let index = unravel(start + position, shape);
                    return Err(TransformError::Label {
                        label: label.into(),
                        index,
                        classes: self.classes,
                    });
                }
            };
        }
        Ok(())
    }

    fn write_rows(
        &self,
        labels: &[usize],
        read: &Read<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        let mut shape = dims(labels);
        shape.push(self.classes);
        let bytes = element_count(&shape)?.saturating_mul(self.dtype.size());
        with_number!(self.dtype, D => {
            let (off, on) = self.cells::<D>()?;
            let rows = Rows { width: self.classes, off, on };
            out.write(&shape, Work::bytes(bytes).unit(self.classes), |cells, writer| {
                rows.write(cells.start / self.classes..cells.end / self.classes, read, writer)
            })
        }, str => Err(TransformError::TextOutput))
    }
}

struct Rows<D> {
    width: usize,
    off: D,
    on: D,
}

impl<D: Number> Rows<D> {
    fn write(
        &self,
        rows: Range<usize>,
        read: &Read<'_>,
        writer: &mut Writer<'_, D>,
    ) -> Result<(), TransformError> {
        /// A block of rows stays in the first-level cache between its fill and its ones.
        const BLOCK_BYTES: usize = 16 << 10;
        let row_bytes = self.width * size_of::<D>();
        let block =
            if BLOCK * row_bytes <= BLOCK_BYTES { BLOCK } else { (BLOCK_BYTES / row_bytes).max(1) };
        // Streamed memory is slow to write again, so such rows are composed in a buffer.
        let staged = writer.is_streaming() && row_bytes <= BLOCK_BYTES;
        let mut stage = if staged { vec![self.off; block * self.width] } else { Vec::new() };
        let (mut classes, mut start) = ([0; BLOCK], rows.start);
        while start < rows.end {
            let classes = &mut classes[..block.min(rows.end - start)];
            read(start, classes)?;
            let len = classes.len() * self.width;
            if staged {
                self.mark(&mut stage, classes, self.on, D::default());
                writer.copy(&stage[..len]);
                self.mark(&mut stage, classes, self.off, self.off);
            } else {
                vectorized(
                    #[inline(always)]
                    || writer.fill(&self.off, len),
                );
                self.mark(
                    &mut writer.written()[(start - rows.start) * self.width..],
                    classes,
                    self.on,
                    D::default(),
                );
            }
            start += block;
        }
        Ok(())
    }

    #[inline]
    fn mark(&self, cells: &mut [D], classes: &[usize], hot: D, ignored: D) {
        for (row, &class) in classes.iter().enumerate() {
            match class {
                IGNORED => cells[row * self.width..][..self.width].fill(ignored),
                _ => cells[row * self.width + class] = hot,
            }
        }
    }
}

/// The numbers are scalars, so that one of the wrong kind gets a message with its name.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    classes: Scalar,
    smoothing: Option<Scalar>,
    dtype: Option<DType>,
    ignore: Option<i64>,
}

impl TryFrom<Stored> for OneHot {
    type Error = TransformError;

    fn try_from(stored: Stored) -> Result<Self, TransformError> {
        parameter::within("classes", stored.classes.clone(), 1..=isize::MAX)?;
        let classes = parameter::u64("classes", stored.classes)? as usize;
        let smoothing = stored.smoothing.unwrap_or(0.into());
        parameter::within("smoothing", smoothing.clone(), 0..=1)?;
        let plain = OneHot { ignore: stored.ignore, ..OneHot::new(classes)? };
        plain.smoothing(smoothing.to()?)?.dtype(stored.dtype.unwrap_or(DType::F32))
    }
}
