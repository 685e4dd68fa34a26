//! One value everywhere.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::kernel::Work;
use tensorfeed_core_tensor::{Scalar, Tensor, with_dtype};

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
        let work = Work::bytes(input.len().saturating_mul(input.dtype().size()));
        with_dtype!(input.dtype(), T => {
            let value = self.value.to::<T>()?;
            out.write(input.shape(), work, |range, writer| {
                writer.fill(&value, range.len());
                Ok(())
            })
        })
    }
}
