//! Rows to one padded tensor.

use std::ops::Deref;

use smallvec::SmallVec;
use tensorfeed_core_tensor::kernel::Sequences;
use tensorfeed_core_tensor::ndarray::ArrayD;
use tensorfeed_core_tensor::{AsTensor, DType, Element, Side, Tensor, TensorError};

use crate::stacker::Stacker;
use crate::{CollateCause, CollateError, Padding, Rule};

/// Rows padded to one shape, as a [`Tensor`] or an ndarray, with the [`Padding`] that tells their
/// lengths, mask and positions.
#[derive(Clone, Debug, PartialEq)]
pub struct Padded<D = Tensor<'static>> {
    pub(crate) data: D,
    pub(crate) padding: Padding,
}

/// Pads rows with zeros, on the right of their first axis, into an array of `T`.
///
/// ```
/// let padded = tensorfeed_collate::pad::<i64>(&[vec![7u32, 8], vec![9]])?;
/// assert_eq!(padded.lengths(), [2, 1]);
/// assert_eq!(padded.into_vec(), [7, 8, 9, 0]);
/// # Ok::<(), tensorfeed_collate::CollateError>(())
/// ```
///
/// # Errors
/// If there are no rows, they have no axis or differ in another than the first, a value does not
/// fit `T`, or the output cannot be allocated.
pub fn pad<'a, T: Element>(
    rows: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
) -> Result<Padded<ArrayD<T>>, CollateError> {
    pad_with(rows, const { &Rule::pad() })
}

/// Pads rows by a rule into an array of `T`.
///
/// # Errors
/// As for [`pad_into`], or if the rule names another dtype.
pub fn pad_with<'a, T: Element>(
    rows: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
    rule: &Rule,
) -> Result<Padded<ArrayD<T>>, CollateError> {
    if let Some(found) = rule.0.dtype.filter(|&dtype| dtype != T::DTYPE) {
        return Err(TensorError::DType { expected: T::DTYPE, found }.into());
    }
    let mut out = Padded::default();
    out.fill(rows, rule, Some(T::DTYPE))?;
    Ok(Padded { data: out.data.into_array()?, padding: out.padding })
}

/// Pads rows by a rule into `out`, reusing its memory.
///
/// # Errors
/// If the rule does not pad, is like another field or fails its [`check`](Rule::check); if there
/// are no rows, or one does not fit the rule or the others; or if the output cannot be allocated.
/// `out` is then empty.
pub fn pad_into<'a>(
    rows: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
    rule: &Rule,
    out: &mut Padded,
) -> Result<(), CollateError> {
    // First, as the caller's iterator may panic.
    out.clear();
    out.fill(rows, rule, rule.0.dtype).inspect_err(|_| out.clear())
}

/// A caller's rows, which may be gone through twice. A usual batch needs no allocation.
pub(crate) type Listed<'a, R> = SmallVec<[&'a R; 32]>;

#[inline]
pub(crate) fn tensors<'a>(
    rows: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
) -> Result<Vec<Tensor<'a>>, CollateError> {
    let mut failure = None;
    // With no early exit, a slice's rows are written straight to their places.
    let tensors = rows.into_iter().enumerate().map(|(sample, row)| {
        row.as_tensor().unwrap_or_else(|cause| {
            failure.get_or_insert_with(|| CollateError::at(sample, cause));
            Tensor::default()
        })
    });
    let tensors = tensors.collect();
    failure.map_or(Ok(tensors), Err)
}

impl<D> Padded<D> {
    /// The padded rows.
    #[inline]
    pub fn data(&self) -> &D {
        &self.data
    }

    /// The padded rows, without a copy.
    pub fn into_data(self) -> D {
        self.data
    }

    /// The padded rows and their padding, without a copy.
    pub fn into_parts(self) -> (D, Padding) {
        (self.data, self.padding)
    }

    /// Each row's unpadded view, in the data's dtype and axis order.
    ///
    /// # Errors
    /// If the last call that wrote into this failed.
    pub fn rows(&self) -> Result<Vec<Tensor<'_>>, CollateError>
    where
        D: AsTensor,
    {
        self.padding.unpad(&self.data)
    }
}

impl<T> Padded<ArrayD<T>> {
    /// The elements in row-major order, without a copy.
    pub fn into_vec(self) -> Vec<T> {
        self.data.into_raw_vec_and_offset().0
    }
}

impl Padded {
    #[inline]
    fn fill<'a>(
        &mut self,
        rows: impl IntoIterator<Item = &'a (impl AsTensor + ?Sized + 'a)>,
        rule: &Rule,
        dtype: Option<DType>,
    ) -> Result<(), CollateError> {
        rule.check()?;
        if !rule.pads() {
            let (expected, found) = ("a rule that pads", "one that needs a `Collator`");
            return Err(CollateCause::Kind { expected, found }.into());
        }
        if rule.tied_to().is_some() {
            return Err(CollateCause::Conflict { setting: "like", other: "a lone field" }.into());
        }
        let (mut listed, stacker) = (Listed::new(), Stacker { dtype, ..Stacker::new(rule, None) });
        listed.extend(rows);
        if rule.0.suits_sequences()
            && Sequences::with(listed.iter().copied(), |rows| stacker.stack_sequences(rows, self))
        {
            return Ok(());
        }
        stacker.stack(&tensors(listed)?, rule.ragged_axes(), self)
    }

    fn clear(&mut self) {
        self.data.clear();
        _ = self.padding.reset(Side::Right, 0, 1);
    }
}

/// No rows, ready for [`pad_into`].
impl Default for Padded {
    #[inline]
    fn default() -> Self {
        Padded { data: Tensor::default(), padding: Padding::default() }
    }
}

impl<D> Deref for Padded<D> {
    type Target = Padding;

    #[inline]
    fn deref(&self) -> &Padding {
        &self.padding
    }
}
