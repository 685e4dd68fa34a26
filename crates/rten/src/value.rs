//! Tensors to and from rten, without a copy.

use rten::{Value, ValueView};
use rten_tensor::Layout;
use tensorfeed_dispatch::adapter::AdapterError;
use tensorfeed_dispatch::tensor::{Dims, Element};
use tensorfeed_dispatch::{DType, EngineError, Input, Port, Tensor};

use crate::signature;

pub(crate) fn lend<'a>(port: &Port, input: Input<'a>) -> Result<ValueView<'a>, EngineError> {
    let foreign = || AdapterError::unfit(port);
    let tensor = match input {
        Input::Tensor(tensor) => tensor,
        Input::Native(native) => return Ok(native.get::<Value>().ok_or_else(foreign)?.as_view()),
        Input::InPlace | Input::Absent => return Err(foreign().into()),
    };
    Ok(match tensor.dtype() {
        DType::F32 => ValueView::from_shape(tensor.shape(), tensor.as_slice::<f32>()?)?,
        DType::I32 => ValueView::from_shape(tensor.shape(), tensor.as_slice::<i32>()?)?,
        DType::I8 => ValueView::from_shape(tensor.shape(), tensor.as_slice::<i8>()?)?,
        DType::U8 => ValueView::from_shape(tensor.shape(), tensor.as_slice::<u8>()?)?,
        _ => return Err(foreign().into()),
    })
}

pub(crate) fn take<'a>(value: Value) -> Result<Tensor<'a>, EngineError> {
    fn owned<'a, T: Element>(tensor: rten_tensor::Tensor<T>) -> Result<Tensor<'a>, EngineError> {
        Ok(Tensor::new(&Dims::from_slice(tensor.shape()), tensor.into_data())?)
    }
    match value {
        Value::FloatTensor(tensor) => owned(tensor),
        Value::Int32Tensor(tensor) => owned(tensor),
        Value::Int8Tensor(tensor) => owned(tensor),
        Value::UInt8Tensor(tensor) => owned(tensor),
        other => Err(format!("expected a tensor as output, found {}", other.dtype()).into()),
    }
}

pub(crate) fn describe(value: &Value) -> Option<(DType, Dims)> {
    Some((signature::dtype(value.dtype())?, value.shape().iter().copied().collect()))
}
