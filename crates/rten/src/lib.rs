#![doc = include_str!("../README.md")]

mod signature;
mod value;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use rten;
use rten::{Model, RunOptions};
pub use tensorfeed_dispatch as dispatch;
use tensorfeed_dispatch::adapter::{catch_panic, check_call, complete_from_onnx};
use tensorfeed_dispatch::tensor::{Dims, Opaque};
use tensorfeed_dispatch::validate::ValidationError;
use tensorfeed_dispatch::{Bound, DType, Engine, EngineError, Signature, Tensor};

/// Why a model cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum RtenError {
    /// rten could not load the file.
    #[error("cannot load {}: {cause}", path.display())]
    Load { path: PathBuf, cause: EngineError },

    /// An input or output is a sequence, or has a dtype that rten lacks.
    #[error("`{name}` is not a tensor of a dtype that rten has")]
    Unsupported { name: String },

    /// The model's names or shapes make no signature.
    #[error("the model's signature is not valid: {cause}")]
    Signature { cause: ValidationError },
}

/// A model on rten. Clones share it, so each thread can have one.
#[derive(Clone)]
pub struct Rten {
    model: Arc<Model>,
    options: Option<RunOptions>,
    inputs: Signature,
    outputs: Signature,
}

impl Rten {
    /// Loads an `.onnx` file.
    ///
    /// # Errors
    /// If rten cannot load it, or as for [`Rten::new`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, RtenError> {
        let path = path.as_ref();
        let not_loaded = |cause| RtenError::Load { path: path.to_owned(), cause };
        let load = || match catch_panic(|| Model::load_file(path))?? {
            // rten takes an empty file for a model.
            model if model.output_ids().is_empty() => Err("it has no outputs".into()),
            model => Ok(model),
        };
        let mut engine = Rten::new(load().map_err(not_loaded)?)?;
        complete_from_onnx(path, &mut engine.inputs, &mut engine.outputs).map_err(not_loaded)?;
        Ok(engine)
    }

    /// Wraps a model that is already loaded.
    ///
    /// It lacks what [`Rten::load`] reads from the file: which `i32` inputs are `bool`, the names of
    /// axes that only outputs have, and the name of a constant output, which is called by its index.
    ///
    /// # Errors
    /// If an input or output is not a tensor of a dtype that rten has.
    pub fn new(model: impl Into<Arc<Model>>) -> Result<Self, RtenError> {
        let model = model.into();
        let inputs = signature::inputs(&model)?;
        let outputs = signature::outputs(&model, &inputs)?;
        Ok(Rten { model, options: None, inputs, outputs })
    }

    /// Sets the options of every run, such as the thread pool.
    pub fn options(self, options: RunOptions) -> Self {
        Rten { options: Some(options), ..self }
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }
}

impl Engine for Rten {
    fn inputs(&self) -> &Signature {
        &self.inputs
    }

    fn outputs(&self) -> &Signature {
        &self.outputs
    }

    fn run(&mut self, inputs: &Bound, outputs: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        check_call(self, inputs, outputs)?;
        let inputs = self.model.input_ids().iter().zip(inputs.iter());
        let inputs =
            inputs.map(|(&node, (port, input))| Ok((node, value::lend(port, input)?.into())));
        let inputs = inputs.collect::<Result<_, EngineError>>()?;
        let outputs = Vec::from_iter(outputs.iter().map(|&index| self.model.output_ids()[index]));
        let values = catch_panic(|| self.model.run(inputs, &outputs, self.options.clone()))??;
        values.into_iter().map(value::take).collect()
    }

    fn describe(&self, native: &Opaque) -> Option<(DType, Dims)> {
        value::describe(native.get()?)
    }
}

impl fmt::Debug for Rten {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Rten { inputs, outputs, .. } = self;
        f.debug_struct("Rten").field("inputs", inputs).field("outputs", outputs).finish()
    }
}
