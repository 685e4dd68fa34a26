//! OpenVINO takes wide numbers but computes in 32 bits, and wraps or clamps what does not fit.

use tensorfeed_dispatch::tensor::{Number, TensorError, unravel};
use tensorfeed_dispatch::{DType, Tensor};

/// Checks that a contiguous tensor would survive a checked cast to the dtype that it is computed in.
pub(crate) fn check(tensor: &Tensor<'_>) -> Result<(), TensorError> {
    match tensor.dtype() {
        DType::I64 => check_as::<i64, i32>(tensor),
        DType::U32 => check_as::<u32, i32>(tensor),
        DType::U64 => check_as::<u64, i32>(tensor),
        DType::F64 => check_as::<f64, f32>(tensor),
        _ => Ok(()),
    }
}

fn check_as<Wide: Number, Narrow: Number>(tensor: &Tensor<'_>) -> Result<(), TensorError> {
    let values = tensor.as_slice::<Wide>()?;
    match values.iter().position(|value| value.cast::<Narrow>().is_none()) {
        None => Ok(()),
        Some(position) => Err(TensorError::Inexact {
            value: values[position].into(),
            index: unravel(position, tensor.shape()),
            dtype: Narrow::DTYPE,
        }),
    }
}
