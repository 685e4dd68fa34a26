//! Tensors to and from candle.
//!
//! ```
//! use tensorfeed_core_tensor::candle::{candle_core::Device, from_candle, to_candle};
//! use tensorfeed_core_tensor::Tensor;
//!
//! let ids = Tensor::new(&[2, 2], vec![1i64, 2, 3, 4])?;
//! let theirs = to_candle(ids, &Device::Cpu)?; // The buffer moves.
//! assert_eq!(from_candle(&theirs.t()?)?.as_slice::<i64>()?, [1, 3, 2, 4]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | a dtype that only one side has | becomes |
//! | --- | --- |
//! | `bool` | `u8`, as candle's own masks are |
//! | `i8` | `i16` |
//! | `u16` | `u32` |
//! | `u64` | `i64`, and a value over that is an error |
//! | candle's `f8e4m3` | `f32` |
//! | text, and candle's other floats of 8 bits or fewer | an error |
//!
//! candle never gives up a buffer, so the way back is a copy, or a loan through [`with_borrowed`].
//! A candle tensor is also an [`AsTensor`], by way of that copy. Gradients are not tracked.

use std::collections::HashMap;

pub use candle_core;
use candle_core::{CpuStorage, Device, Layout, Storage};
use ndarray::{ArrayView, ShapeBuilder};

use crate::{AsTensor, DType, Element, Tensor, TensorError, element_count};

/// Why a tensor could not go to or come from candle.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum CandleError {
    /// The other side has no dtype that holds this one's values.
    #[error("a tensor of {dtype} has no counterpart between tensorfeed and candle")]
    DType { dtype: &'static str },

    /// A value does not survive, or a copy cannot be allocated.
    #[error("{cause}")]
    Tensor { cause: TensorError },

    /// candle failed, on a device for one.
    #[error("candle: {cause}")]
    Candle { cause: Box<candle_core::Error> },

    /// One of several named tensors failed.
    #[error("`{name}`: {cause}")]
    Named { name: String, cause: Box<CandleError> },

    /// Two tensors have one name.
    #[error("`{name}` is given twice")]
    Repeated { name: String },
}

/// A candle tensor on `device`.
///
/// An owned, contiguous tensor of a dtype that candle has gives up its buffer, which on the CPU
/// becomes candle's own. Any other is copied once.
///
/// # Errors
/// If the tensor holds text or a `u64` over `i64::MAX`, or memory runs out.
pub fn to_candle<'t>(
    tensor: impl Into<Tensor<'t>>,
    device: &Device,
) -> Result<candle_core::Tensor, CandleError> {
    let tensor = tensor.into();
    match tensor.dtype() {
        DType::U8 | DType::Bool => hand_over::<u8>(tensor, device),
        DType::I16 | DType::I8 => hand_over::<i16>(tensor, device),
        DType::U32 | DType::U16 => hand_over::<u32>(tensor, device),
        DType::I32 => hand_over::<i32>(tensor, device),
        DType::I64 | DType::U64 => hand_over::<i64>(tensor, device),
        DType::F16 => hand_over::<crate::f16>(tensor, device),
        DType::Bf16 => hand_over::<crate::bf16>(tensor, device),
        DType::F32 => hand_over::<f32>(tensor, device),
        DType::F64 => hand_over::<f64>(tensor, device),
        DType::Str => Err(CandleError::DType { dtype: DType::Str.name() }),
    }
}

fn hand_over<T: Element + candle_core::WithDType>(
    tensor: Tensor<'_>,
    device: &Device,
) -> Result<candle_core::Tensor, CandleError> {
    let (shape, dtype) = (tensor.shape().to_vec(), <T as Element>::DTYPE);
    let tensor = if tensor.dtype() == dtype { tensor } else { tensor.cast(dtype)? };
    Ok(candle_core::Tensor::from_vec(tensor.into_vec::<T>()?, shape, device)?)
}

/// Named tensors on `device`, each as [`to_candle`] gives it.
///
/// # Errors
/// As there, with the name, or if two have one name.
pub fn to_candle_map<'t>(
    tensors: impl IntoIterator<Item = (impl Into<String>, Tensor<'t>)>,
    device: &Device,
) -> Result<HashMap<String, candle_core::Tensor>, CandleError> {
    let mut map = HashMap::new();
    for (name, tensor) in tensors {
        let name = name.into();
        if map.contains_key(&name) {
            return Err(CandleError::Repeated { name });
        }
        match to_candle(tensor, device) {
            Ok(tensor) => map.insert(name, tensor),
            Err(cause) => return Err(CandleError::Named { name, cause: Box::new(cause) }),
        };
    }
    Ok(map)
}

/// A contiguous copy of a candle tensor, from any device.
///
/// # Errors
/// As for [`with_borrowed`], or if the copy cannot be allocated.
pub fn from_candle(tensor: &candle_core::Tensor) -> Result<Tensor<'static>, CandleError> {
    Ok(with_borrowed(tensor, |tensor| tensor.into_owned())??)
}

/// Lends a candle tensor's own memory to `read`, strides and all. A tensor on another device than
/// the CPU is copied first.
///
/// candle's lock on that memory is held meanwhile, so `read` must not write to it through candle.
///
/// # Errors
/// If its dtype has no counterpart, or it cannot be fetched from its device.
pub fn with_borrowed<R>(
    tensor: &candle_core::Tensor,
    read: impl FnOnce(Tensor<'_>) -> R,
) -> Result<R, CandleError> {
    let mut tensor = tensor.to_device(&Device::Cpu)?;
    if tensor.dtype() == candle_core::DType::F8E4M3 {
        tensor = tensor.to_dtype(candle_core::DType::F32)?;
    }
    let (storage, layout) = tensor.storage_and_layout();
    Ok(read(match &*storage {
        Storage::Cpu(CpuStorage::U8(values)) => view(values, layout)?,
        Storage::Cpu(CpuStorage::U32(values)) => view(values, layout)?,
        Storage::Cpu(CpuStorage::I16(values)) => view(values, layout)?,
        Storage::Cpu(CpuStorage::I32(values)) => view(values, layout)?,
        Storage::Cpu(CpuStorage::I64(values)) => view(values, layout)?,
        Storage::Cpu(CpuStorage::F16(values)) => view(values, layout)?,
        Storage::Cpu(CpuStorage::BF16(values)) => view(values, layout)?,
        Storage::Cpu(CpuStorage::F32(values)) => view(values, layout)?,
        Storage::Cpu(CpuStorage::F64(values)) => view(values, layout)?,
        _ => return Err(CandleError::DType { dtype: tensor.dtype().as_str() }),
    }))
}

fn view<'a, T: Element>(values: &'a [T], layout: &Layout) -> Result<Tensor<'a>, TensorError> {
    // The offset and strides of an empty tensor may point anywhere.
    if element_count(layout.dims())? == 0 {
        return Tensor::new(layout.dims(), &values[..0]);
    }
    let values = values.get(layout.start_offset()..).unwrap_or_default();
    let view = ArrayView::from_shape(layout.dims().strides(layout.stride()), values);
    view.map(Tensor::from).map_err(foreign)
}

fn foreign(error: impl ToString) -> TensorError {
    TensorError::Foreign { library: "candle", reason: error.to_string() }
}

impl AsTensor for candle_core::Tensor {
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        from_candle(self).map_err(|error| match error {
            CandleError::Tensor { cause } => cause,
            other => foreign(other),
        })
    }
}

impl From<TensorError> for CandleError {
    fn from(cause: TensorError) -> Self {
        CandleError::Tensor { cause }
    }
}

impl From<candle_core::Error> for CandleError {
    fn from(cause: candle_core::Error) -> Self {
        CandleError::Candle { cause: Box::new(cause) }
    }
}

/// Lets `?` pass it on in a function that gives `candle_core::Result`.
impl From<CandleError> for candle_core::Error {
    fn from(error: CandleError) -> Self {
        candle_core::Error::wrap(error)
    }
}
