//! A model's inputs and outputs as rten reports them.

use rten::{DataType, Dimension, Model, NodeId, ValueType};
use tensorfeed_dispatch::adapter::dynamic_axis;
use tensorfeed_dispatch::validate::{AxisPattern, Pattern};
use tensorfeed_dispatch::{DType, Port, Signature, TensorSpec};

use crate::RtenError;

pub(crate) fn inputs(model: &Model) -> Result<Signature, RtenError> {
    // rten makes up a name for an axis that has none.
    let is_made_up = |name: &str| {
        name.strip_prefix("unnamed_").is_some_and(|count| count.parse::<u32>().is_ok())
    };
    read(model, model.input_ids(), |name| !is_made_up(name))
}

/// rten replaces the names in the file with what it infers: an input's axis, an expression such as
/// `seq - 2`, or a name that it makes up. Only the first is a name that users know.
pub(crate) fn outputs(model: &Model, inputs: &Signature) -> Result<Signature, RtenError> {
    let axes = || inputs.ports().iter().flat_map(|port| port.spec().shape().axes());
    read(model, model.output_ids(), |name| axes().any(|axis| axis.name() == Some(name)))
}

fn read(
    model: &Model,
    nodes: &[NodeId],
    is_name: impl Fn(&str) -> bool,
) -> Result<Signature, RtenError> {
    let axis = |dimension: &Dimension| match dimension {
        Dimension::Fixed(size) => AxisPattern::fixed(*size),
        Dimension::Symbolic(name) if is_name(name) => dynamic_axis(name),
        Dimension::Symbolic(_) => AxisPattern::FREE,
    };
    let ports = nodes.iter().enumerate().map(|(index, &node)| {
        let node = model.node_info(node);
        // An output that rten folds into a constant loses its name.
        let name = node.as_ref().and_then(|node| node.name());
        let name = name.map_or_else(|| index.to_string(), str::to_owned);
        let Some((dtype, node)) = node.and_then(|node| Some((dtype(node.dtype()?)?, node))) else {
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
