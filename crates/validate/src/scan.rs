//! The search for a value that is not finite or out of range.

use std::cmp::Ordering;

use tensorfeed_core_tensor::{Number, Scalar, Tensor, unravel, with_number};

use crate::ValidationError;
use crate::order::compare;

/// Takes a tensor of any numeric dtype, since inputs are checked before they are converted.
pub(crate) fn scan(
    tensor: &Tensor<'_>,
    finite: bool,
    range: Option<&[Scalar; 2]>,
) -> Result<(), ValidationError> {
    with_number!(
        tensor.dtype(),
        T => scan_as::<T>(tensor, finite, range),
        str => Err(ValidationError::Text),
    )
}

fn scan_as<T: Number>(
    tensor: &Tensor<'_>,
    finite: bool,
    range: Option<&[Scalar; 2]>,
) -> Result<(), ValidationError> {
    for (position, &value) in tensor.view::<T>()?.iter().enumerate() {
        let value = match value.into() {
            Scalar::Bool(value) => Scalar::Int(value.into()),
            number => number,
        };
        let index = || unravel(position, tensor.shape());
        if finite && matches!(value, Scalar::Float(value) if !value.is_finite()) {
            return Err(ValidationError::NotFinite { value, index: index() });
        }
        let ordered = |a, b| compare(a, b).is_some_and(Ordering::is_le);
        if let Some(range @ [min, max]) = range
            && !(ordered(min, &value) && ordered(&value, max))
        {
            let range = Box::new(range.clone());
            return Err(ValidationError::OutOfRange { range, value, index: index() });
        }
    }
    Ok(())
}
