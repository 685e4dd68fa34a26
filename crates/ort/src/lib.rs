#![doc = include_str!("../README.md")]

mod environment;
mod signature;
mod value;

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

pub use ort;
use ort::logging::LogLevel;
use ort::session::{OutputSelector, RunOptions, Session};
use ort::value::DynValue;
pub use tensorfeed_dispatch as dispatch;
use tensorfeed_dispatch::adapter::{Loans, catch_panic, check_call};
use tensorfeed_dispatch::tensor::{Dims, Opaque};
use tensorfeed_dispatch::validate::ValidationError;
use tensorfeed_dispatch::{Bound, DType, Engine, EngineError, Input, Signature, Tensor};

/// Why ONNX Runtime or a model cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum OrtError {
    /// The shared library is missing, too old, or not ONNX Runtime.
    #[error(
        "cannot load ONNX Runtime: {cause}; get it with `pip install onnxruntime`, and set \
         ORT_DYLIB_PATH to the library in that package's `capi` folder"
    )]
    Library { cause: EngineError },

    /// The process's one environment could not be made, or was made elsewhere.
    #[error(
        "cannot make ONNX Runtime's environment: {cause}; if you have one, make the session in it \
         and call `Ort::new`"
    )]
    Environment { cause: ort::Error },

    /// ONNX Runtime could not load the file.
    #[error("cannot load {}: {cause}", path.display())]
    Load { path: PathBuf, cause: EngineError },

    /// An input or output is a sequence or a map, or has a dtype that tensorfeed lacks.
    #[error("`{name}` is {found}, and not a tensor of a dtype that tensorfeed has")]
    Unsupported { name: String, found: String },

    /// The model's names or shapes make no signature.
    #[error("the model's signature is not valid: {cause}")]
    Signature { cause: ValidationError },
}

/// A session of ONNX Runtime.
pub struct Ort {
    /// The last call's outputs, which its tensors borrow.
    results: Vec<DynValue>,
    session: Session,
    inputs: Signature,
    outputs: Signature,
}

impl Ort {
    /// Loads a model with ONNX Runtime's default options, in [`Ort::environment`].
    ///
    /// # Errors
    /// If ONNX Runtime cannot load it, or as for [`Ort::environment`] and [`Ort::new`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, OrtError> {
        let (path, environment) = (path.as_ref(), Ort::environment()?);
        let commit = || -> ort::Result<Session> {
            // Failures come back as errors, and would otherwise be printed as well.
            Session::builder(&environment)?.with_log_level(LogLevel::Fatal)?.commit_from_file(path)
        };
        let load = || {
            // This names a missing file plainly, and refuses a NUL, on which `ort` panics.
            File::open(path)?;
            Ok(catch_panic(commit)??)
        };
        Ort::new(load().map_err(|cause| OrtError::Load { path: path.to_owned(), cause })?)
    }

    /// Wraps a session that is already made, with whatever options and providers it has.
    ///
    /// # Errors
    /// If an input or output is not a tensor of a dtype that tensorfeed has.
    pub fn new(session: Session) -> Result<Self, OrtError> {
        let (inputs, outputs) = (signature::inputs(&session)?, signature::outputs(&session)?);
        Ok(Ort { results: Vec::new(), session, inputs, outputs })
    }

    /// The session.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Leaves the outputs in `results`.
    fn compute(&mut self, inputs: &Bound, outputs: &[usize]) -> Result<Loans, EngineError> {
        let mut loans = Loans::default();
        let given = inputs.iter().filter(|(_, input)| !matches!(input, Input::Absent));
        let values =
            given.map(|(port, input)| Ok((port.name(), value::lend(port, input, &mut loans)?)));
        let values = values.collect::<Result<Vec<_>, EngineError>>()?;

        let names = outputs.iter().map(|&index| self.outputs.ports()[index].name());
        let chosen = names.fold(OutputSelector::no_default(), OutputSelector::with);
        let options = RunOptions::new()?.with_outputs(chosen);
        let results = self.session.run_with_options(values, &options)?;
        self.results.extend(results.into_iter().map(|(_, value)| value));
        Ok(loans)
    }
}

impl Engine for Ort {
    fn inputs(&self) -> &Signature {
        &self.inputs
    }

    fn outputs(&self) -> &Signature {
        &self.outputs
    }

    fn run(&mut self, inputs: &Bound, outputs: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        check_call(self, inputs, outputs)?;
        // Their memory goes back to the session's arena in time for this call.
        self.results.clear();
        if outputs.is_empty() {
            return Ok(Vec::new());
        }
        let loans = catch_panic(|| self.compute(inputs, outputs))??;
        self.results.iter().map(|result| Ok(loans.detach(value::read(result)?)?)).collect()
    }

    fn describe(&self, native: &Opaque) -> Option<(DType, Dims)> {
        value::describe(native.get()?)
    }
}

impl fmt::Debug for Ort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ort").field("session", &self.session).finish_non_exhaustive()
    }
}
