//! An engine behind its checks.

use smallvec::SmallVec;
use tensorfeed_core_tensor::Scalar;
use tensorfeed_validate::{Pattern, Signature, ValidationError};

use crate::{Binder, DispatchError, Engine, Inputs, Mode, Outputs, Report};

/// Runs an engine on inputs that it has checked and converted. It reuses its buffers.
///
/// The engine may be owned, borrowed as `&mut`, or a `Box<dyn Engine>`.
#[derive(Debug)]
pub struct Request<E> {
    engine: E,
    binder: Binder,
    outputs: Signature,
}

impl<E: Engine> Request<E> {
    /// A request in [`Mode::Share`], with the engine's own signature.
    pub fn new(engine: E) -> Self {
        let (binder, outputs) = (Binder::new(engine.inputs().clone()), engine.outputs().clone());
        Request { engine, binder, outputs }
    }

    /// Sets when an input is copied.
    pub fn mode(self, mode: Mode) -> Self {
        Request { binder: self.binder.mode(mode), ..self }
    }

    /// Changes the mode between calls.
    pub fn set_mode(&mut self, mode: Mode) {
        self.binder.set_mode(mode);
    }

    /// Adds names and bounds to the shape of an input or an output, as in `"batch seq:..=512"`.
    /// An axis that the model names otherwise is renamed everywhere.
    ///
    /// # Errors
    /// If there is no such input or output, the text is no pattern, no shape would be left, or
    /// axes of one name would get two.
    pub fn shape(mut self, name: &str, pattern: &str) -> Result<Self, DispatchError> {
        let pattern = pattern.parse::<Pattern>().map_err(not_tightened)?;
        let is_output = self.inputs().get(name).is_none() && self.outputs.get(name).is_some();
        let near = if is_output { &self.outputs } else { self.inputs() };
        // A pattern that cannot rename is refused below, by the signature that has the port.
        let renames = near.get(name).and_then(|port| port.spec().shape().renames(&pattern).ok());
        let tighten = |signature: Signature, is_near: bool| match is_near {
            true => signature.shape(name, &pattern).map_err(not_tightened),
            false => Ok(signature.rename_axes(renames.as_deref().unwrap_or_default())),
        };
        self.binder = self.binder.tighten(|inputs| tighten(inputs, !is_output))?;
        self.outputs = tighten(self.outputs, is_output)?;
        Ok(self)
    }

    /// Refuses an input with a value outside `min..=max`.
    ///
    /// # Errors
    /// If there is no such input, it holds text, or no number is in the range.
    pub fn within(
        mut self,
        name: &str,
        min: impl Into<Scalar>,
        max: impl Into<Scalar>,
    ) -> Result<Self, DispatchError> {
        self.binder =
            self.binder.tighten(|inputs| inputs.within(name, min, max)).map_err(not_tightened)?;
        Ok(self)
    }

    /// Refuses an input with NaN or an infinity.
    ///
    /// # Errors
    /// If there is no such input, or it holds text.
    pub fn finite(mut self, name: &str) -> Result<Self, DispatchError> {
        self.binder = self.binder.tighten(|inputs| inputs.finite(name)).map_err(not_tightened)?;
        Ok(self)
    }

    /// A request with this one's mode and tightened signature, for another instance of the model.
    ///
    /// # Errors
    /// If the engine has other inputs or outputs than this request's.
    pub fn replicate<F: Engine>(&self, engine: F) -> Result<Request<F>, DispatchError> {
        if (engine.inputs(), engine.outputs()) != (self.engine.inputs(), self.engine.outputs()) {
            return Err(DispatchError::OtherModel);
        }
        let binder = Binder::new(self.inputs().clone()).mode(self.binder.mode);
        Ok(Request { engine, binder, outputs: self.outputs.clone() })
    }

    /// What the model takes, as tightened.
    pub fn inputs(&self) -> &Signature {
        self.binder.signature()
    }

    /// What the model gives, as tightened.
    pub fn outputs(&self) -> &Signature {
        &self.outputs
    }

    /// How the last call's inputs were bound. It is empty if that call was refused.
    pub fn report(&self) -> Report<'_> {
        self.binder.report()
    }

    /// The engine.
    pub fn engine(&self) -> &E {
        &self.engine
    }

    /// Gives the engine back.
    pub fn into_engine(self) -> E {
        self.engine
    }

    /// Computes every output.
    ///
    /// # Errors
    /// As for [`Binder::bind`], in which case the engine does not run, or if the engine fails.
    pub fn run(&mut self, inputs: &Inputs<'_>) -> Result<Outputs<'_>, DispatchError> {
        let all: SmallVec<[usize; 8]> = (0..self.outputs.ports().len()).collect();
        self.compute(inputs, &all)
    }

    /// Computes only the outputs with these names.
    ///
    /// # Errors
    /// As for [`Request::run`], or if a name is unknown or given twice.
    pub fn run_for(
        &mut self,
        inputs: &Inputs<'_>,
        outputs: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Outputs<'_>, DispatchError> {
        self.binder.last_call_succeeded = false;
        let mut wanted = SmallVec::<[usize; 8]>::new();
        for name in outputs {
            let name = name.as_ref();
            match self.outputs.position(name) {
                Ok(position) if !wanted.contains(&position) => wanted.push(position),
                Ok(_) => return Err(DispatchError::output(name, ValidationError::Repeated)),
                Err(cause) => return Err(DispatchError::output(name, cause)),
            }
        }
        self.compute(inputs, &wanted)
    }

    fn compute(&mut self, inputs: &Inputs, wanted: &[usize]) -> Result<Outputs<'_>, DispatchError> {
        let bound = self.binder.bind_for(inputs, Some(&mut self.engine))?;
        let tensors =
            self.engine.run(&bound, wanted).map_err(|cause| DispatchError::Engine { cause })?;
        if tensors.len() != wanted.len() {
            let (expected, found) = (wanted.len(), tensors.len());
            return Err(DispatchError::OutputCount { expected, found });
        }
        let names = wanted.iter().map(|&position| self.outputs.ports()[position].name());
        Ok(names.zip(tensors).collect())
    }
}

fn not_tightened(cause: impl Into<ValidationError>) -> DispatchError {
    DispatchError::Tighten { cause: cause.into() }
}
