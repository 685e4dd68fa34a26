//! One value everywhere.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::{Scalar, Tensor};

use crate::TransformError;

/// Gives a tensor of the input's shape and dtype that holds one value.
///
/// A value that does not fit the dtype is an error, even if the input is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fill {
    value: Scalar,
}

impl Fill {
    /// Fills with `value`.
    pub fn new(value: impl Into<Scalar>) -> Self {
        Fill { value: value.into() }
    }

    pub(crate) fn write(
        &self,
        input: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        Ok(out.write_constant(input.dtype(), input.shape(), &self.value)?)
    }
}
