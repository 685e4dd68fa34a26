//! A session's inputs and outputs as ONNX Runtime reports them.

use std::ptr;

use ort::session::Session;
use ort::sys::{OrtSession, OrtStatusPtr, OrtTypeInfo};
use ort::value::{TensorElementType, ValueType};
use ort::{AsPointer, Error};
use tensorfeed_dispatch::adapter::dynamic_axis;
use tensorfeed_dispatch::validate::{AxisPattern, Pattern};
use tensorfeed_dispatch::{DType, Port, Signature, TensorSpec};

use crate::OrtError;

/// The model's own inputs, and after them the initializers that a call may override.
pub(crate) fn inputs(session: &Session) -> Result<Signature, OrtError> {
    let mut ports = Vec::new();
    for (index, input) in session.inputs().iter().enumerate() {
        let has_rank = || has_rank(session, ort::api().SessionGetInputTypeInfo, index);
        ports.push(match input.dtype() {
            ValueType::Optional(inner) => port(input.name(), inner, has_rank)?.optional(),
            kind => port(input.name(), kind, has_rank)?,
        });
    }
    let type_info = ort::api().SessionGetOverridableInitializerTypeInfo;
    for (index, input) in session.overridable_initializers().iter().enumerate() {
        // One that we cannot give keeps its value.
        let port = port(input.name(), input.dtype(), || has_rank(session, type_info, index));
        ports.extend(port.ok().map(Port::optional));
    }
    Signature::new(ports).map_err(|cause| OrtError::Signature { cause })
}

pub(crate) fn outputs(session: &Session) -> Result<Signature, OrtError> {
    let type_info = ort::api().SessionGetOutputTypeInfo;
    let ports = session.outputs().iter().enumerate().map(|(index, output)| {
        port(output.name(), output.dtype(), || has_rank(session, type_info, index))
    });
    Signature::new(ports.collect::<Result<Vec<_>, _>>()?)
        .map_err(|cause| OrtError::Signature { cause })
}

fn port(name: &str, kind: &ValueType, has_rank: impl Fn() -> bool) -> Result<Port, OrtError> {
    let (ValueType::Tensor { shape, dimension_symbols, .. }, Some(dtype)) = (kind, dtype(kind))
    else {
        return Err(OrtError::Unsupported { name: name.to_owned(), found: kind.to_string() });
    };
    let axes = shape.iter().zip(dimension_symbols.iter());
    let axes = axes.map(|(&size, name)| match size.try_into() {
        Ok(size) => AxisPattern::fixed(size),
        Err(_) => dynamic_axis(name),
    });
    let shape =
        if shape.is_empty() && !has_rank() { Ok(Pattern::any()) } else { Pattern::new(axes) };
    let shape = shape.map_err(|cause| OrtError::Signature { cause: cause.into() })?;
    Ok(Port::new(name, TensorSpec::new(dtype, shape)))
}

pub(crate) fn dtype(kind: &ValueType) -> Option<DType> {
    Some(match kind.tensor_type()? {
        TensorElementType::Bool => DType::Bool,
        TensorElementType::Int8 => DType::I8,
        TensorElementType::Int16 => DType::I16,
        TensorElementType::Int32 => DType::I32,
        TensorElementType::Int64 => DType::I64,
        TensorElementType::Uint8 => DType::U8,
        TensorElementType::Uint16 => DType::U16,
        TensorElementType::Uint32 => DType::U32,
        TensorElementType::Uint64 => DType::U64,
        TensorElementType::Float16 => DType::F16,
        TensorElementType::Bfloat16 => DType::Bf16,
        TensorElementType::Float32 => DType::F32,
        TensorElementType::Float64 => DType::F64,
        TensorElementType::String => DType::Str,
        _ => return None,
    })
}

type GetTypeInfo =
    unsafe extern "system" fn(*const OrtSession, usize, *mut *mut OrtTypeInfo) -> OrtStatusPtr;

/// `ort` gives a scalar and an unknown rank the same empty shape, so this asks the C interface.
/// It says no where it cannot tell, as for an optional input.
#[allow(unsafe_code)]
fn has_rank(session: &Session, get_type_info: GetTypeInfo, index: usize) -> bool {
    let (api, mut info, mut tensor) = (ort::api(), ptr::null_mut(), ptr::null());
    // SAFETY: the session is alive and the callee checks the index. `tensor` is null or points
    // into `info`, which is released once, after its last use.
    unsafe {
        if Error::result_from_status(get_type_info(session.ptr(), index, &mut info)).is_err() {
            return false;
        }
        let cast = Error::result_from_status((api.CastTypeInfoToTensorInfo)(info, &mut tensor));
        let has_rank =
            cast.is_ok() && !tensor.is_null() && (api.TensorTypeAndShape_HasShape)(tensor);
        (api.ReleaseTypeInfo)(info);
        has_rank
    }
}
