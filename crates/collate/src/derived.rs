//! Fields that a collator makes from another field's lengths.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::{DType, Scalar, Tensor};

use crate::lines::not_text;
use crate::{CollateError, Padding};

/// A field that follows from the [`Padding`] of another, for [`Collator::derive`].
///
/// Unless it or the collator's signature names a dtype, it is `i64`. Relative lengths are then
/// `f32`, and a constant has the dtype of its value.
///
/// [`Collator::derive`]: crate::Collator::derive
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Derived {
    #[serde(rename = "as")]
    kind: Kind,
    pub(crate) of: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    dtype: Option<DType>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) if_absent: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Mask,
    Lengths,
    RelativeLengths,
    PositionsFrom(i64),
    Constant(Scalar),
}

impl Derived {
    /// The [`mask`](Padding::mask) of the field `of`.
    pub fn mask(of: impl Into<String>) -> Self {
        Derived::new(Kind::Mask, of.into())
    }

    /// The [`lengths`](Padding::lengths) of the field `of`.
    pub fn lengths(of: impl Into<String>) -> Self {
        Derived::new(Kind::Lengths, of.into())
    }

    /// The [`relative_lengths`](Padding::relative_lengths) of the field `of`.
    pub fn relative_lengths(of: impl Into<String>) -> Self {
        Derived::new(Kind::RelativeLengths, of.into())
    }

    /// The [`positions`](Padding::positions) of the field `of`, counted from `start`.
    pub fn positions(of: impl Into<String>, start: i64) -> Self {
        Derived::new(Kind::PositionsFrom(start), of.into())
    }

    /// One value, in the shape of the mask of the field `of`.
    pub fn constant(of: impl Into<String>, value: impl Into<Scalar>) -> Self {
        Derived::new(Kind::Constant(value.into()), of.into())
    }

    fn new(kind: Kind, of: String) -> Self {
        Derived { kind, of, dtype: None, if_absent: false }
    }

    /// Sets the dtype.
    pub fn dtype(self, dtype: DType) -> Self {
        Derived { dtype: Some(dtype), ..self }
    }

    /// Sets the dtype, unless it has one.
    pub fn or_dtype(self, dtype: DType) -> Self {
        Derived { dtype: self.dtype.or(Some(dtype)), ..self }
    }

    /// Gives way to samples that have its key themselves, which is otherwise an error.
    pub fn if_absent(self) -> Self {
        Derived { if_absent: true, ..self }
    }

    /// The key of the field that it follows from.
    pub fn of(&self) -> &str {
        &self.of
    }

    pub(crate) fn check(&self) -> Result<(), CollateError> {
        match (&self.kind, self.dtype) {
            (Kind::Constant(value), Some(dtype)) => _ = value.cast(dtype)?,
            (_, Some(DType::Str)) => return Err(not_text().into()),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn write(
        &self,
        padding: &Padding,
        model_dtype: Option<DType>,
        out: &mut Tensor<'static>,
    ) -> Result<(), CollateError> {
        let dtype_or = |default| self.dtype.or(model_dtype).unwrap_or(default);
        match &self.kind {
            Kind::Mask => padding.mask_into(dtype_or(DType::I64), out),
            Kind::Lengths => padding.lengths_into(dtype_or(DType::I64), out),
            Kind::RelativeLengths => padding.relative_lengths_into(dtype_or(DType::F32), out),
            Kind::PositionsFrom(start) => padding.positions_into(*start, dtype_or(DType::I64), out),
            Kind::Constant(value) => padding.constant_into(value, dtype_or(value.dtype()), out),
        }
    }
}
