//! Another dtype.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::{CastMode, DType, Tensor};

use crate::TransformError;

/// Converts to a dtype. By default a value that would change is an error, except that a float may
/// round to a narrower float. Text and numbers never convert.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TypeCast {
    pub(crate) dtype: DType,
    #[serde(default)]
    pub(crate) mode: CastMode,
}

impl TypeCast {
    /// Converts under [`CastMode::Checked`].
    pub fn new(dtype: DType) -> Self {
        TypeCast { dtype, mode: CastMode::Checked }
    }

    /// Converts under [`CastMode::Lossy`] instead.
    pub fn lossy(self) -> Self {
        TypeCast { mode: CastMode::Lossy, ..self }
    }

    pub(crate) fn write(
        &self,
        input: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        Ok(input.cast_into(self.dtype, self.mode, out)?)
    }
}
