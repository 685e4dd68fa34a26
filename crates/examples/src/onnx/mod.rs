//! A builder of tiny ONNX models, for tests and examples.
//!
//! ```
//! use tensorfeed::tensor::DType::F32;
//! use tensorfeed_examples::onnx::Model;
//!
//! let model = Model::new()
//!     .input("x", F32, "batch seq 4")
//!     .constant("axes", &[1i64])
//!     .node("ReduceSum", ["x", "axes"], ["sums"])
//!     .attribute("keepdims", 0)
//!     .output("sums", F32, "batch 4");
//! assert!(!model.to_bytes()?.is_empty());
//! # anyhow::Ok(())
//! ```

mod proto;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use prost::Message;
use tensorfeed::dispatch::Engine;
use tensorfeed::shape::Pattern;
use tensorfeed::tensor::{AsTensor, DType, Tensor, bf16, f16};

use crate::engines::EngineKind;

/// An ONNX graph in opset 18. A mistake in any step is reported when the model is written.
#[derive(Clone, Debug, Default)]
pub struct Model {
    graph: proto::Graph,
    mistake: Option<String>,
}

impl Model {
    /// A model with nothing in it.
    pub fn new() -> Self {
        Model::default()
    }

    /// Adds an input. Its shape is a [`Pattern`] of sizes, names and `_`, or `...` for any rank.
    pub fn input(self, name: &str, dtype: DType, shape: &str) -> Self {
        self.add(name, port(name, dtype, shape), |graph| &mut graph.inputs)
    }

    /// Adds an input of ONNX's optional type.
    pub fn optional_input(self, name: &str, dtype: DType, shape: &str) -> Self {
        let port = port(name, dtype, shape).map(|proto::Port { name, kind: inner }| {
            let optional = Some(Box::new(proto::OptionalKind { inner }));
            proto::Port { name, kind: Some(proto::Kind { tensor: None, optional }) }
        });
        self.add(name, port, |graph| &mut graph.inputs)
    }

    /// Adds an output, as [`Model::input`] adds an input.
    pub fn output(self, name: &str, dtype: DType, shape: &str) -> Self {
        self.add(name, port(name, dtype, shape), |graph| &mut graph.outputs)
    }

    /// Adds an output whose dtype and shape are left for the engine to work out.
    pub fn untyped_output(mut self, name: &str) -> Self {
        self.graph.outputs.push(proto::Port { name: name.to_owned(), kind: None });
        self
    }

    /// Adds an initializer. Under the name of an input, it is that input's default.
    pub fn constant(self, name: &str, values: &(impl AsTensor + ?Sized)) -> Self {
        let tensor = values.as_tensor().map_err(Into::into);
        let tensor = tensor.and_then(|tensor| initializer(name, &tensor));
        self.add(name, tensor, |graph| &mut graph.initializers)
    }

    /// Adds a node. Nodes come in the order in which they can run.
    pub fn node<'n>(
        mut self,
        operator: &str,
        inputs: impl IntoIterator<Item = &'n str>,
        outputs: impl IntoIterator<Item = &'n str>,
    ) -> Self {
        self.graph.nodes.push(proto::Node {
            inputs: inputs.into_iter().map(Into::into).collect(),
            outputs: outputs.into_iter().map(Into::into).collect(),
            operator: operator.to_owned(),
            attributes: Vec::new(),
        });
        self
    }

    /// Gives the last node an attribute.
    pub fn attribute(mut self, name: &str, value: impl Into<Attribute>) -> Self {
        let attribute = proto::Attribute { name: name.to_owned(), ..value.into().0 };
        match self.graph.nodes.last_mut() {
            Some(node) => node.attributes.push(attribute),
            None => _ = self.mistake.get_or_insert(format!("`{name}` comes before any node")),
        }
        self
    }

    /// The contents of an `.onnx` file.
    ///
    /// # Errors
    /// The first mistake in the building, such as a shape that ONNX cannot state.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        if let Some(mistake) = &self.mistake {
            bail!("the model is not valid: {mistake}");
        }
        let graph = proto::Graph { name: "model".to_owned(), ..self.graph.clone() };
        let opset = proto::Opset { domain: String::new(), version: 18 };
        Ok(proto::Model { ir_version: 8, graph, opset }.encode_to_vec())
    }

    /// Writes an `.onnx` file.
    ///
    /// # Errors
    /// As for [`Model::to_bytes`], or if the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        fs::write(path, self.to_bytes()?)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Loads the model on an engine, by way of a temporary file.
    ///
    /// # Errors
    /// As for [`Model::save`] and [`EngineKind::load`].
    pub fn load(&self, kind: EngineKind) -> Result<Box<dyn Engine>> {
        let file = tempfile::Builder::new().suffix(".onnx").tempfile()?.into_temp_path();
        self.save(&file)?;
        kind.load(&file)
    }

    fn add<T>(
        mut self,
        name: &str,
        part: Result<T>,
        list: fn(&mut proto::Graph) -> &mut Vec<T>,
    ) -> Self {
        match part {
            Ok(part) => list(&mut self.graph).push(part),
            Err(cause) => _ = self.mistake.get_or_insert(format!("`{name}`: {cause}")),
        }
        self
    }
}

/// An `i64` or an `f32`, an array of either, text, or a dtype such as `Cast` takes.
#[derive(Clone, Debug)]
pub struct Attribute(proto::Attribute);

macro_rules! attributes {
    ($($(const $size:ident)? ($type:ty) $kind:literal $field:ident: $convert:expr;)*) => {$(
        impl<$(const $size: usize)?> From<$type> for Attribute {
            fn from(value: $type) -> Self {
                let $field = $convert(value);
                Attribute(proto::Attribute { kind: $kind, $field, ..Default::default() })
            }
        }
    )*};
}
attributes! {
    (f32) 1 float: Some;
    (i64) 2 int: Some;
    (DType) 2 int: |dtype| Some(code(dtype).into());
    (&str) 3 text: |text: &str| Some(text.to_owned());
    const N ([f32; N]) 6 floats: Vec::from;
    const N ([i64; N]) 7 ints: Vec::from;
}

fn port(name: &str, dtype: DType, shape: &str) -> Result<proto::Port> {
    let pattern: Pattern = shape.parse()?;
    let axes = pattern.axes().iter().map(|axis| match (axis.size(), axis.name()) {
        (Some(size), None) => Ok(proto::Axis { size: Some(size.try_into()?), name: None }),
        (_, name) if axis.bounds() == (0..=usize::MAX) => {
            Ok(proto::Axis { size: None, name: name.map(Into::into) })
        }
        _ => bail!("an ONNX axis has a size or a name, so it cannot be `{axis}`"),
    });
    let shape = match pattern.rank() {
        Some(_) => Some(proto::Shape { axes: axes.collect::<Result<_>>()? }),
        None if pattern.axes().is_empty() => None,
        None => bail!("an ONNX shape of any rank has no axes, so it cannot be `{pattern}`"),
    };
    let tensor = Some(proto::TensorKind { dtype: code(dtype), shape });
    Ok(proto::Port { name: name.to_owned(), kind: Some(proto::Kind { tensor, optional: None }) })
}

fn initializer(name: &str, tensor: &Tensor<'_>) -> Result<proto::Tensor> {
    macro_rules! bytes {
        ($($variant:ident $type:ty),*) => {
            match tensor.dtype() {
                $(DType::$variant => {
                    Some(tensor.view::<$type>()?.iter().flat_map(|n| n.to_le_bytes()).collect())
                })*
                DType::Bool => Some(tensor.cast(DType::U8)?.into_vec()?),
                DType::Str => None,
            }
        };
    }
    let little_endian = bytes!(
        I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
        F16 f16, Bf16 bf16, F32 f32, F64 f64
    );
    Ok(proto::Tensor {
        shape: tensor.shape().iter().map(|&size| size.try_into()).collect::<Result<_, _>>()?,
        dtype: code(tensor.dtype()),
        texts: if little_endian.is_none() { tensor.to_vec()? } else { Vec::new() },
        name: name.to_owned(),
        little_endian,
    })
}

fn code(dtype: DType) -> i32 {
    match dtype {
        DType::F32 => 1,
        DType::U8 => 2,
        DType::I8 => 3,
        DType::U16 => 4,
        DType::I16 => 5,
        DType::I32 => 6,
        DType::I64 => 7,
        DType::Str => 8,
        DType::Bool => 9,
        DType::F16 => 10,
        DType::F64 => 11,
        DType::U32 => 12,
        DType::U64 => 13,
        DType::Bf16 => 16,
    }
}
