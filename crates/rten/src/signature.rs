//! A model's inputs and outputs as rten reports them.

use rten::{DataType, Dimension, Model, NodeId, ValueType};
use tensorfeed_dispatch::validate::{AxisPattern, Pattern};
use tensorfeed_dispatch::{DType, Port, Signature, TensorSpec};

use crate::RtenError;

pub(crate) fn read(model: &Model, nodes: &[NodeId]) -> Result<Signature, RtenError> {
    let ports = nodes.iter().filter_map(|&node| model.node_info(node)).map(|node| {
        let name = node.name().unwrap_or_default().to_owned();
        let Some(dtype) = node.dtype().and_then(dtype) else {
            return Err(RtenError::Unsupported { name });
        };
        let shape = match node.shape() {
            Some(axes) => Pattern::new(axes.iter().map(axis)),
            None => Ok(Pattern::any()),
        };
        let shape = shape.map_err(|cause| RtenError::Signature { cause: cause.into() })?;
        Ok(Port::new(name, TensorSpec::new(dtype, shape)))
    });
    Signature::new(ports.collect::<Result<Vec<_>, _>>()?)
        .map_err(|cause| RtenError::Signature { cause })
}

pub(crate) fn dtype(value: ValueType) -> Option<DType> {
    match value {
        ValueType::Tensor(DataType::Float) => Some(DType::F32),
        ValueType::Tensor(DataType::Int32) => Some(DType::I32),
        ValueType::Tensor(DataType::Int8) => Some(DType::I8),
        ValueType::Tensor(DataType::UInt8) => Some(DType::U8),
        _ => None,
    }
}

fn axis(dimension: &Dimension) -> AxisPattern {
    match dimension {
        Dimension::Fixed(size) => AxisPattern::fixed(*size),
        // rten makes up a name for an axis that has none.
        Dimension::Symbolic(name) if name.starts_with("unnamed_") => AxisPattern::FREE,
        Dimension::Symbolic(name) => AxisPattern::FREE.named(name),
    }
}
