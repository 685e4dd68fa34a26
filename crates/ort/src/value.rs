//! Tensors to and from ONNX Runtime. Only text and `bool` outputs are copied.

use std::slice;

use ort::session::SessionInputValue;
use ort::value::{DynTensorRef, DynValue, TensorRef};
use tensorfeed_dispatch::adapter::{AdapterError, Loans};
use tensorfeed_dispatch::tensor::{Dims, with_number};
use tensorfeed_dispatch::{DType, EngineError, Input, Port, Tensor};

use crate::signature;

pub(crate) fn lend<'a>(
    port: &Port,
    input: Input<'a>,
    loans: &mut Loans,
) -> Result<SessionInputValue<'a>, EngineError> {
    match input {
        Input::Tensor(tensor) => with_number!(tensor.dtype(),
            T => {
                let values = tensor.as_slice::<T>()?;
                loans.add(values.as_ptr(), size_of_val(values));
                Ok(TensorRef::from_array_view((tensor.shape(), values))?.into())
            },
            str => {
                let texts = (tensor.shape(), tensor.as_slice::<String>()?);
                let copy = ort::value::Tensor::from_string_array(texts);
                Ok(copy.map_err(|cause| format!("input `{}`: {cause}", port.name()))?.into())
            },
        ),
        Input::Native(native) => {
            let value: &DynValue = native.get().ok_or_else(|| AdapterError::unfit(port))?;
            let tensor: DynTensorRef = value.view().downcast()?;
            loans.add(tensor.data_ptr(), tensor.size().unwrap_or(0));
            Ok(value.into())
        }
        Input::InPlace | Input::Absent => Err(AdapterError::unfit(port).into()),
    }
}

pub(crate) fn read(value: &DynValue) -> Result<Tensor<'_>, EngineError> {
    let Some((dtype, shape)) = describe(value) else {
        return Err(format!("expected a dense tensor as output, found {}", value.dtype()).into());
    };
    if dtype == DType::Bool {
        return read_bools(value, &shape);
    }
    Ok(with_number!(dtype,
        T => Tensor::new(&shape, value.try_extract_tensor::<T>()?.1)?,
        str => Tensor::new(&shape, value.try_extract_strings()?.1)?,
    ))
}

/// A model's constant can put any byte into a `bool` tensor, and Rust allows only 0 and 1.
#[allow(unsafe_code)]
fn read_bools(value: &DynValue, shape: &[usize]) -> Result<Tensor<'static>, EngineError> {
    let tensor: DynTensorRef = value.view().downcast()?;
    if !tensor.memory_info().is_cpu_accessible() {
        return Err("expected an output in the host's memory, found one on a device".into());
    }
    let bytes = match shape.iter().product() {
        0 => &[],
        // SAFETY: the tensor is in host memory, holds one byte for each element, and is alive.
        len => unsafe { slice::from_raw_parts(tensor.data_ptr().cast::<u8>(), len) },
    };
    Ok(Tensor::new(shape, bytes)?.cast_lossy(DType::Bool)?)
}

pub(crate) fn describe(value: &DynValue) -> Option<(DType, Dims)> {
    // A sparse tensor has a tensor's type too.
    let kind = value.is_tensor().then(|| value.dtype())?;
    let shape = kind.tensor_shape()?.iter().map(|&size| size.try_into().ok());
    Some((signature::dtype(kind)?, shape.collect::<Option<_>>()?))
}
