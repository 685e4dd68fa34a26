//! Checks of one named parameter.
//!
//! Each takes any number and compares it exactly. Bounds are inclusive. NaN is in no range, a bool
//! is no number, and a fraction is no integer, though `2.0` is.
//!
//! ```
//! use tensorfeed_validate::parameter;
//!
//! assert_eq!(parameter::u8("quality", 90)?, 90);
//! parameter::interval("scale", (0.2, 0.8), 0..=1)?;
//! let error = parameter::within("dropout", 1.5, 0..=1).unwrap_err();
//! assert_eq!(error.to_string(), "`dropout` must be a number from 0 to 1, found 1.5");
//! # Ok::<(), tensorfeed_validate::ValidationError>(())
//! ```

use std::cmp::Ordering;
use std::fmt;
use std::ops::RangeInclusive;

use tensorfeed_core_tensor::{Number, Scalar};

use crate::ValidationError;
use crate::order::{at_most, compare};

/// What a parameter must be.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Requirement {
    /// A number from `min` to `max`.
    Number { min: Scalar, max: Scalar },
    /// A whole number from `min` to `max`.
    Integer { min: Scalar, max: Scalar },
    /// A finite number above 0, and at most `max` if there is one.
    Positive { max: Option<Scalar> },
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Requirement::Number { min, max } => write!(f, "a number from {min} to {max}"),
            Requirement::Integer { min, max } => write!(f, "an integer from {min} to {max}"),
            Requirement::Positive { max: None } => f.write_str("a finite number above 0"),
            Requirement::Positive { max: Some(max) } => {
                write!(f, "a finite number above 0 and at most {max}")
            }
        }
    }
}

impl Requirement {
    fn check(self, name: &str, value: &Scalar) -> Result<(), ValidationError> {
        let met = match &self {
            Requirement::Number { min, max } => at_most(min, value) && at_most(value, max),
            Requirement::Integer { min, max } => {
                let fraction = matches!(value, Scalar::Float(value) if value.fract() != 0.0);
                !fraction && at_most(min, value) && at_most(value, max)
            }
            Requirement::Positive { max } => {
                compare(value, &0.into()) == Some(Ordering::Greater)
                    && at_most(value, &f64::MAX.into())
                    && max.as_ref().is_none_or(|max| at_most(value, max))
            }
        };
        if met {
            return Ok(());
        }
        let (name, expected, found) = (name.to_owned(), Box::new(self), value.clone());
        Err(ValidationError::Parameter { name, expected, found })
    }
}

/// A number within bounds.
///
/// # Errors
/// If it is not.
pub fn within(
    name: &str,
    value: impl Into<Scalar>,
    bounds: RangeInclusive<impl Into<Scalar>>,
) -> Result<(), ValidationError> {
    let (min, max) = bounds.into_inner();
    Requirement::Number { min: min.into(), max: max.into() }.check(name, &value.into())
}

/// An interval within bounds, whose ends are in order or equal.
///
/// # Errors
/// If an end is outside the bounds, or the ends are reversed.
pub fn interval(
    name: &str,
    (start, end): (impl Into<Scalar>, impl Into<Scalar>),
    bounds: RangeInclusive<impl Into<Scalar>>,
) -> Result<(), ValidationError> {
    let ((min, max), start, end) = (bounds.into_inner(), start.into(), end.into());
    let requirement = Requirement::Number { min: min.into(), max: max.into() };
    requirement.clone().check(name, &start)?;
    requirement.check(name, &end)?;
    if at_most(&start, &end) {
        return Ok(());
    }
    Err(ValidationError::Reversed { name: name.to_owned(), found: Box::new([start, end]) })
}

/// A finite number above 0.
///
/// # Errors
/// If it is not.
pub fn positive(name: &str, value: impl Into<Scalar>) -> Result<(), ValidationError> {
    Requirement::Positive { max: None }.check(name, &value.into())
}

/// A finite number above 0 and at most `max`.
///
/// # Errors
/// If it is not.
pub fn positive_up_to(
    name: &str,
    value: impl Into<Scalar>,
    max: impl Into<Scalar>,
) -> Result<(), ValidationError> {
    Requirement::Positive { max: Some(max.into()) }.check(name, &value.into())
}

fn typed<T: Number>(name: &str, value: Scalar, min: u64, max: u64) -> Result<T, ValidationError> {
    let (min, max) = (min.into(), max.into());
    let requirement = match T::DTYPE.is_float() {
        true => Requirement::Number { min, max },
        false => Requirement::Integer { min, max },
    };
    requirement.check(name, &value)?;
    Ok(value.to()?)
}

macro_rules! typed {
    ($($(#[$doc:meta])* $function:ident: $type:ty = $min:expr, $max:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// If it is not.
        pub fn $function(name: &str, value: impl Into<Scalar>) -> Result<$type, ValidationError> {
            typed(name, value.into(), $min, $max)
        }
    )*};
}

typed! {
    /// An integer from 0 to 255.
    u8: u8 = 0, u8::MAX.into();
    /// An integer from 0 to 2^32 - 1.
    u32: u32 = 0, u32::MAX.into();
    /// An integer from 0 to 2^64 - 1.
    u64: u64 = 0, u64::MAX;
    /// An integer from 1 to 2^31 - 1.
    positive_i32: i32 = 1, i32::MAX as u64;
    /// An integer from 0 to 2^63 - 1.
    non_negative_i64: i64 = 0, i64::MAX as u64;
    /// A number from 0 to 2^24, the last of the consecutive integers that an `f32` holds.
    non_negative_f32: f32 = 0, 1 << f32::MANTISSA_DIGITS;
    /// A number from 0 to 2^53, the last of the consecutive integers that an `f64` holds.
    non_negative_f64: f64 = 0, 1 << f64::MANTISSA_DIGITS;
}
