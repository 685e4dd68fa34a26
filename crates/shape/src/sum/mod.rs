//! The reverse of broadcasting.

mod kernel;
mod layout;
mod summand;

use std::ops::Range;

use smallvec::SmallVec;
use tensorfeed_core_tensor::kernel::{Work, Writer, vectorized, write_or_clear};
use tensorfeed_core_tensor::{
    AsTensor, CastMode, DType, Tensor, element_count, unravel, with_number,
};

use self::kernel::{accumulate, accumulate_carefully};
use self::layout::Layout;
use self::summand::{Summand, may_wrap};
use crate::ShapeError;

/// The sums that are built at once, so that they stay in the first-level cache.
const TILE: usize = 2048;

/// Sums a tensor over the axes along which `shape` broadcasts to it, as a gradient needs.
///
/// The result has the tensor's dtype, and does not depend on its layout or on the number of
/// threads. Integers are exact. Floats, half floats included, are added in short runs in
/// at least `f32`, and those partial sums in `f64`. NaN and infinities in the input carry over.
///
/// ```
/// let sums = tensorfeed_shape::sum_to(&[[1, 2, 3], [4, 5, 6]], &[2, 1])?;
/// assert_eq!(sums.as_slice::<i32>()?, [6, 15]);
/// assert!(tensorfeed_shape::sum_to(&[200u8, 100], &[]).is_err());
/// # Ok::<(), tensorfeed_shape::ShapeError>(())
/// ```
///
/// # Errors
/// If `shape` does not broadcast to the tensor's, the tensor holds text, a sum does not fit the
/// dtype, or memory runs out.
#[inline]
pub fn sum_to(
    tensor: &(impl AsTensor + ?Sized),
    shape: &[usize],
) -> Result<Tensor<'static>, ShapeError> {
    let mut out = Tensor::default();
    sum_to_into(tensor, shape, &mut out)?;
    Ok(out)
}

/// Like [`sum_to`], reusing `out`'s memory.
///
/// # Errors
/// As for [`sum_to`]. `out` is then empty.
#[inline]
pub fn sum_to_into(
    tensor: &(impl AsTensor + ?Sized),
    shape: &[usize],
    out: &mut Tensor<'static>,
) -> Result<(), ShapeError> {
    write_or_clear(out, |out| match tensor.as_tensor() {
        Ok(ref tensor) => sum(tensor, shape, out),
        Err(cause) => Err(cause.into()),
    })
}

fn sum(tensor: &Tensor<'_>, shape: &[usize], out: &mut Tensor<'static>) -> Result<(), ShapeError> {
    let layout = Layout::new(tensor.shape(), shape)?;
    if tensor.dtype() != DType::Str && layout.sums_nothing() {
        return Ok(tensor.borrowed().reshape(shape)?.cast_into(
            tensor.dtype(),
            CastMode::Checked,
            out,
        )?);
    }
    if !tensor.is_contiguous() {
        // One order of addition for every layout.
        return sum(&tensor.contiguous()?, shape, out);
    }
    with_number!(
        tensor.dtype(),
        T => {
            let values = tensor.as_slice::<T>()?;
            Job { values, layout: &layout, shape, may_wrap: may_wrap(values) }.run(out)
        },
        str => Err(ShapeError::Text),
    )
}

struct Job<'a, T> {
    values: &'a [T],
    layout: &'a Layout,
    shape: &'a [usize],
    may_wrap: bool,
}

impl<T: Summand> Job<'_, T> {
    fn run(&self, out: &mut Tensor<'static>) -> Result<(), ShapeError> {
        let len = element_count(self.shape)?;
        let work = Work::bytes(size_of_val(self.values));
        if self.values.is_empty() {
            return Ok(out.write_constant(T::DTYPE, self.shape, &0.into())?);
        }
        let slabs = if work.is_large() { self.layout.slabs(len) } else { Vec::new() };
        if !slabs.is_empty() {
            let totals = self.add_slabs(&slabs, len, work);
            return out.write(self.shape, Work::SMALL, |_, writer| self.finish(0, &totals, writer));
        }
        let unit = self.layout.unit();
        out.write(self.shape, work.unit(unit), |range, writer| {
            let tile = if range.len() <= TILE { TILE } else { TILE / unit * unit };
            let mut totals = SmallVec::<[_; 64]>::new();
            let mut start = range.start;
            while start < range.end {
                totals.clear();
                totals.resize(tile.min(range.end - start), Default::default());
                accumulate(self.values, &self.layout.levels, start, &mut totals);
                self.finish(start, &totals, writer)?;
                start += tile;
            }
            Ok(())
        })
    }

    /// Threads share the input where the output is too small to share.
    fn add_slabs(&self, slabs: &[(usize, Layout)], len: usize, work: Work) -> Vec<T::Total> {
        let add = |(start, layout): &(usize, Layout)| {
            let mut totals = vec![Default::default(); len];
            accumulate(&self.values[*start..], &layout.levels, 0, &mut totals);
            totals
        };
        let parts =
            work.map(slabs.len(), |part: Range<usize>| Vec::from_iter(slabs[part].iter().map(add)));
        let merged = parts.into_iter().flatten().reduce(|mut totals, more| {
            totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
            totals
        });
        merged.unwrap_or_default()
    }

    /// Appends the sums from position `start` on.
    #[inline]
    fn finish(
        &self,
        start: usize,
        totals: &[T::Total],
        writer: &mut Writer<'_, T>,
    ) -> Result<(), ShapeError> {
        let sure = vectorized(
            #[inline(always)]
            || {
                let mut sure = true;
                writer.map(totals, |&total| {
                    let (sum, fits) = T::narrow(total);
                    sure &= fits;
                    sum
                });
                sure
            },
        );
        if sure && !self.may_wrap {
            return Ok(());
        }
        let written = writer.written();
        let first = written.len() - totals.len();
        self.mend(start, &mut written[first..])
    }

    /// Tells a sum that does not fit from one that only overflowed on its way, and from one that
    /// was given NaN or an infinity.
    #[cold]
    fn mend(&self, start: usize, sums: &mut [T]) -> Result<(), ShapeError> {
        let mut totals = vec![Default::default(); sums.len()];
        accumulate_carefully(self.values, &self.layout.levels, start, &mut totals);
        for (position, (sum, total)) in (start..).zip(sums.iter_mut().zip(totals)) {
            // The careful sum of tiny floats is the less exact one.
            if T::DTYPE.is_float() && sum.cast_lossy::<f64>().is_finite() {
                continue;
            }
            let Some(careful) = T::careful_sum(total) else {
                return Err(ShapeError::Sum {
                    index: unravel(position, self.shape),
                    dtype: T::DTYPE,
                });
            };
            *sum = careful;
        }
        Ok(())
    }
}
