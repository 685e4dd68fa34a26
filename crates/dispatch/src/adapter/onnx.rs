//! What an ONNX file declares and an engine forgets.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use rten_onnx::onnx::{DataType, Dimension, TypeProtoTensor, ValueInfoProto};
use rten_onnx::protobuf::{
    DecodeMessage, Fields, OwnedValues, ProtobufError, ReadValue, ValueReader,
};
use tensorfeed_validate::{AxisPattern, Pattern, Port, Signature, TensorSpec};

use super::dynamic_axis;
use crate::EngineError;

/// The format's field numbers.
const MODEL_GRAPH: u64 = 7;
const GRAPH_INITIALIZER: u64 = 5;
const GRAPH_INPUT: u64 = 11;
const GRAPH_OUTPUT: u64 = 12;
const TENSOR_NAME: u64 = 8;

/// Restores what an engine forgot from the file that it has just loaded: the names of ports, the
/// names and sizes of axes, and that a `bool` input which it takes as a number is 0 or 1.
///
/// The engine must list its ports in the file's order, without the inputs that have initializers.
/// The weights are not read. A file whose name does not end in `.onnx` changes nothing.
///
/// # Errors
/// If the file cannot be read.
pub fn complete_from_onnx(
    path: &Path,
    inputs: &mut Signature,
    outputs: &mut Signature,
) -> Result<(), EngineError> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
        let (declared_inputs, declared_outputs) = read(File::open(path)?)?;
        *inputs = complete(inputs, &declared_inputs, true)?;
        *outputs = complete(outputs, &declared_outputs, false)?;
    }
    Ok(())
}

fn read(file: File) -> Result<(Vec<ValueInfoProto>, Vec<ValueInfoProto>), ProtobufError> {
    let (mut inputs, mut outputs, mut initializers) = (Vec::new(), Vec::new(), HashSet::new());
    let mut reader = ValueReader::from_file(file);
    let mut model = Fields::new(&mut reader, None);
    while let Some(mut field) = model.next()? {
        if field.number() != MODEL_GRAPH {
            field.skip()?;
            continue;
        }
        let mut graph = field.read_message(None)?;
        while let Some(mut field) = graph.next()? {
            match field.number() {
                GRAPH_INITIALIZER => _ = initializers.insert(name(field.read_message(None)?)?),
                GRAPH_INPUT => inputs.push(ValueInfoProto::decode_field(&mut field)?),
                GRAPH_OUTPUT => outputs.push(ValueInfoProto::decode_field(&mut field)?),
                _ => field.skip()?,
            }
        }
    }
    inputs.retain(|input| !initializers.contains(&input.name));
    Ok((inputs, outputs))
}

fn name(
    mut tensor: Fields<impl ReadValue<Types = OwnedValues>>,
) -> Result<Option<String>, ProtobufError> {
    let mut name = None;
    while let Some(mut field) = tensor.next()? {
        match field.number() {
            TENSOR_NAME => name = Some(field.read_string()?),
            _ => field.skip()?,
        }
    }
    Ok(name)
}

fn complete(
    signature: &Signature,
    declared: &[ValueInfoProto],
    are_inputs: bool,
) -> Result<Signature, EngineError> {
    let ports = signature.ports();
    let by_name = |port: &Port| declared.iter().find(|it| it.name.as_deref() == Some(port.name()));
    // An engine that removes a node next to a port may keep the wrong one of the two names.
    let by_position = ports.len() == declared.len() && ports.iter().any(|it| by_name(it).is_none());
    let ports = ports.iter().enumerate().map(|(position, port)| {
        let declared = if by_position { declared.get(position) } else { by_name(port) };
        let name = declared.and_then(|value| value.name.as_deref()).unwrap_or(port.name());
        let mut spec = port.spec().clone();
        if let Some(tensor) = declared.and_then(|it| it.r#type.as_ref()?.tensor_type.as_ref()) {
            spec = TensorSpec::new(spec.dtype(), shape(spec.shape(), tensor)?);
            if are_inputs && tensor.elem_type == Some(DataType::BOOL) && spec.dtype().is_integer() {
                spec = spec.within(0, 1)?;
            }
        }
        Ok(Port::new(name, spec))
    });
    Ok(Signature::new(ports.collect::<Result<Vec<_>, EngineError>>()?)?)
}

/// Where the two disagree, the engine is right.
fn shape(known: &Pattern, declared: &TypeProtoTensor) -> Result<Pattern, EngineError> {
    let pairs = declared
        .shape
        .as_ref()
        .and_then(|shape| Some(known.expand(shape.dim.len())?.zip(shape.dim.iter().map(axis))));
    let Some(pairs) = pairs else { return Ok(known.clone()) };
    Ok(Pattern::new(pairs.map(|(known, declared)| match known {
        _ if *known == AxisPattern::FREE => declared,
        _ if known.name().is_some() || known.size().is_some() => known.clone(),
        _ => known.clone().named(declared.name().unwrap_or_default()),
    }))?)
}

fn axis(dimension: &Dimension) -> AxisPattern {
    match dimension.dim_value.and_then(|size| size.try_into().ok()) {
        Some(size) => AxisPattern::fixed(size),
        None => dynamic_axis(dimension.dim_param.as_deref().unwrap_or_default()),
    }
}
