//! What one tensor must be.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::{AsTensor, DType, Scalar, Tensor};
use tensorfeed_shape::{Pattern, Sizes};

use crate::ValidationError;
use crate::order::{at_most, compare};
use crate::scan::scan;

/// A dtype, a shape pattern and optional checks of the values.
///
/// ```
/// use tensorfeed_core_tensor::DType;
/// use tensorfeed_validate::TensorSpec;
///
/// let ids = TensorSpec::parse(DType::I64, "seq:..=512")?.within(0, 30_521)?;
/// ids.check(&[101i64, 102])?;
/// let error = ids.check(&[101i64, 40_000]).unwrap_err();
/// assert_eq!(error.to_string(), "expected values from 0 to 30521, found 40000 at index [1]");
/// # Ok::<(), tensorfeed_validate::ValidationError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct TensorSpec {
    dtype: DType,
    pub(crate) shape: Pattern,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    finite: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    within: Option<Box<[Scalar; 2]>>,
}

impl TensorSpec {
    /// A spec that admits any values.
    pub fn new(dtype: DType, shape: Pattern) -> Self {
        TensorSpec { dtype, shape, finite: false, within: None }
    }

    /// A spec from a pattern's text, such as `"batch seq 768"`.
    ///
    /// # Errors
    /// If the text is no [`Pattern`].
    pub fn parse(dtype: DType, shape: &str) -> Result<Self, ValidationError> {
        Ok(TensorSpec::new(dtype, shape.parse()?))
    }

    /// Refuses NaN and infinities.
    ///
    /// # Errors
    /// If the dtype is text.
    pub fn finite(self) -> Result<Self, ValidationError> {
        Ok(TensorSpec { finite: true, ..self.numeric()? })
    }

    /// Refuses values outside `min..=max`, as well as those outside an earlier range.
    ///
    /// The comparison is exact: `0.1f32` is a little above `0.1f64`.
    ///
    /// # Errors
    /// If the dtype is text, or no number is left in the range.
    pub fn within(
        self,
        min: impl Into<Scalar>,
        max: impl Into<Scalar>,
    ) -> Result<Self, ValidationError> {
        let (mut min, mut max) = (min.into(), max.into());
        if let Some([old_min, old_max]) = self.range() {
            if compare(old_min, &min) == Some(Ordering::Greater) {
                min = old_min.clone();
            }
            if compare(old_max, &max) == Some(Ordering::Less) {
                max = old_max.clone();
            }
        }
        if !at_most(&min, &max) {
            return Err(ValidationError::EmptyRange { min, max });
        }
        Ok(TensorSpec { within: Some(Box::new([min, max])), ..self.numeric()? })
    }

    fn numeric(self) -> Result<Self, ValidationError> {
        if self.dtype == DType::Str { Err(ValidationError::Text) } else { Ok(self) }
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The shapes that it admits.
    #[inline]
    pub fn shape(&self) -> &Pattern {
        &self.shape
    }

    /// The least and the greatest value that it admits, if it has a range.
    #[inline]
    pub fn range(&self) -> Option<&[Scalar; 2]> {
        self.within.as_deref()
    }

    /// Whether checking a tensor reads its values.
    #[inline]
    pub fn checks_values(&self) -> bool {
        self.finite || self.within.is_some()
    }

    /// Checks the dtype, the shape and the values.
    ///
    /// # Errors
    /// The first of the three that is wrong.
    pub fn check(&self, tensor: &(impl AsTensor + ?Sized)) -> Result<(), ValidationError> {
        let tensor = tensor.as_tensor()?;
        self.check_dtype(&tensor)?;
        Sizes::new().bind(&self.shape, tensor.shape())?;
        self.check_values(&tensor)
    }

    /// Checks only the values, of a tensor of any numeric dtype.
    ///
    /// # Errors
    /// The first value that is not admitted, with its index.
    #[inline]
    pub fn check_values(&self, tensor: &Tensor<'_>) -> Result<(), ValidationError> {
        if self.checks_values() { scan(tensor, self.finite, self.range()) } else { Ok(()) }
    }

    #[inline]
    fn check_dtype(&self, tensor: &Tensor<'_>) -> Result<(), ValidationError> {
        match (self.dtype, tensor.dtype()) {
            (expected, found) if found != expected => {
                Err(ValidationError::DType { expected, found })
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn failures<'s>(
        &'s self,
        tensor: &Tensor<'_>,
        sizes: &mut Sizes<'s>,
    ) -> impl Iterator<Item = ValidationError> + use<> {
        let (dtype, found) = (self.check_dtype(tensor).err(), tensor.dtype());
        let shape = sizes.bind(&self.shape, tensor.shape()).err().map(Into::into);
        let values = if found == DType::Str { None } else { self.check_values(tensor).err() };
        [dtype, shape, values].into_iter().flatten()
    }
}

/// As in `f32 [batch seq], finite, from 0 to 1`.
impl fmt::Display for TensorSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]{}", self.dtype, self.shape, if self.finite { ", finite" } else { "" })?;
        self.range().map_or(Ok(()), |[min, max]| write!(f, ", from {min} to {max}"))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    dtype: DType,
    shape: Pattern,
    #[serde(default)]
    finite: bool,
    within: Option<[Scalar; 2]>,
}

impl TryFrom<Stored> for TensorSpec {
    type Error = ValidationError;

    fn try_from(stored: Stored) -> Result<Self, ValidationError> {
        let spec = TensorSpec::new(stored.dtype, stored.shape);
        let spec = if stored.finite { spec.finite()? } else { spec };
        match stored.within {
            Some([min, max]) => spec.within(min, max),
            None => Ok(spec),
        }
    }
}
