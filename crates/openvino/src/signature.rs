//! A compiled model's inputs and outputs as OpenVINO reports them.

use openvino::{Dimension, ElementType, InferenceError, Node};
use tensorfeed_dispatch::validate::{AxisPattern, Pattern, ShapeError};
use tensorfeed_dispatch::{DType, Port, Signature, TensorSpec};

use crate::OpenVinoError;

pub(crate) fn read(
    count: usize,
    node: impl Fn(usize) -> Result<Node, InferenceError>,
) -> Result<Signature, OpenVinoError> {
    let mut ports = Vec::<Port>::new();
    for index in 0..count {
        let node = node(index)?;
        // A port may have no name, and two outputs of one tensor may have the same.
        let name = node.get_name().ok().filter(|name| ports.iter().all(|port| port.name() != name));
        ports.push(port(name.unwrap_or_else(|| index.to_string()), &node)?);
    }
    Signature::new(ports).map_err(|cause| OpenVinoError::Signature { cause })
}

fn port(name: String, node: &Node) -> Result<Port, OpenVinoError> {
    let found = node.get_element_type()?;
    let Some(dtype) = dtype(found) else {
        return Err(OpenVinoError::Unsupported { name, found: found.to_string() });
    };
    let shape = node.get_partial_shape()?;
    let shape = if shape.get_rank().is_dynamic() {
        Ok(Pattern::any())
    } else {
        shape
            .get_dimensions()
            .iter()
            .map(axis)
            .collect::<Result<Vec<_>, _>>()
            .and_then(Pattern::new)
    };
    let shape = shape.map_err(|cause| OpenVinoError::Signature { cause: cause.into() })?;
    Ok(Port::new(name, TensorSpec::new(dtype, shape)))
}

/// A bound of -1 is none.
fn axis(dimension: &Dimension) -> Result<AxisPattern, ShapeError> {
    let (min, max) = (dimension.get_min().try_into(), dimension.get_max().try_into());
    AxisPattern::bounded(min.unwrap_or(0)..=max.unwrap_or(usize::MAX))
}

pub(crate) fn dtype(element: ElementType) -> Option<DType> {
    DType::ALL.into_iter().find(|&dtype| element_type(dtype) == element)
}

pub(crate) fn element_type(dtype: DType) -> ElementType {
    match dtype {
        DType::Bool => ElementType::Boolean,
        DType::I8 => ElementType::I8,
        DType::I16 => ElementType::I16,
        DType::I32 => ElementType::I32,
        DType::I64 => ElementType::I64,
        DType::U8 => ElementType::U8,
        DType::U16 => ElementType::U16,
        DType::U32 => ElementType::U32,
        DType::U64 => ElementType::U64,
        DType::F16 => ElementType::F16,
        DType::Bf16 => ElementType::Bf16,
        DType::F32 => ElementType::F32,
        DType::F64 => ElementType::F64,
        DType::Str => ElementType::String,
    }
}
