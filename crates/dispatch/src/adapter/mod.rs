//! What the adapters of real engines have in common.

#[cfg(feature = "onnx")]
mod onnx;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

#[cfg(feature = "onnx")]
pub use onnx::complete_from_onnx;
use tensorfeed_core_tensor::{Tensor, TensorError, with_number};
use tensorfeed_validate::{AxisPattern, Port, Sizes};

use crate::{Bound, Engine, Input};

/// Why an adapter refused a call, or got no answer to it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum AdapterError {
    /// The inputs were bound to a signature or an engine that is not this one.
    #[error("input `{name}` was not bound for this engine")]
    Unfit { name: String },

    /// An output's index is out of range, or given twice.
    #[error("expected distinct outputs below {count}, found {found:?}")]
    Outputs { count: usize, found: Vec<usize> },

    /// The engine's Rust code panicked.
    #[error("it panicked: {message}")]
    Panic { message: String },
}

impl AdapterError {
    /// [`AdapterError::Unfit`], for a port.
    #[cold]
    pub fn unfit(port: &Port) -> Self {
        AdapterError::Unfit { name: port.name().to_owned() }
    }
}

/// Checks the arguments of [`Engine::run`], which anyone can call with any [`Bound`].
///
/// After it, inputs line up with the engine's ports. Only the engine itself can tell whether an
/// [`Input::InPlace`] was written.
///
/// # Errors
/// If the inputs' names, dtypes or shapes are not the engine's, or it has no such outputs.
pub fn check_call(
    engine: &impl Engine,
    inputs: &Bound<'_>,
    outputs: &[usize],
) -> Result<(), AdapterError> {
    let (ports, mut sizes) = (engine.inputs().ports(), Sizes::new());
    if let Some(unmatched) = ports.get(inputs.ports.len()).or(inputs.ports.get(ports.len())) {
        return Err(AdapterError::unfit(unmatched));
    }
    for (port, (given, input)) in ports.iter().zip(inputs.iter()) {
        let mut fits = |dtype, shape: &[usize]| {
            dtype == port.spec().dtype() && sizes.bind(port.spec().shape(), shape).is_ok()
        };
        let fits = match input {
            Input::Tensor(tensor) => fits(tensor.dtype(), tensor.shape()),
            Input::Native(native) => {
                engine.describe(native).is_some_and(|(dtype, shape)| fits(dtype, &shape))
            }
            Input::InPlace => true,
            Input::Absent => port.is_optional(),
        };
        if !fits || given.name() != port.name() {
            return Err(AdapterError::unfit(given));
        }
    }
    let count = engine.outputs().ports().len();
    if outputs
        .iter()
        .enumerate()
        .any(|(at, index)| *index >= count || outputs[..at].contains(index))
    {
        return Err(AdapterError::Outputs { count, found: outputs.to_vec() });
    }
    Ok(())
}

/// Calls into an engine that panics where it should fail.
///
/// # Errors
/// With the panic's message.
pub fn catch_panic<T>(call: impl FnOnce() -> T) -> Result<T, AdapterError> {
    panic::catch_unwind(AssertUnwindSafe(call)).map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let message = literal.or(payload.downcast_ref::<String>().map(String::as_str));
        AdapterError::Panic { message: message.unwrap_or("it gave no reason").to_owned() }
    })
}

/// An axis of any size, under the name that a model file gives it.
///
/// Some exporters write one placeholder on every such axis, which must not tie them together.
pub fn dynamic_axis(name: &str) -> AxisPattern {
    match name {
        "?" | "*" | "-1" | "None" => AxisPattern::FREE,
        _ => AxisPattern::FREE.named(name),
    }
}

/// The memory that one call has lent to an engine.
///
/// An engine may hand an input back as an output, which would then outlive what it points to.
#[derive(Debug, Default)]
pub struct Loans(Vec<Range<usize>>);

impl Loans {
    /// Notes the memory of an input.
    pub fn add<T>(&mut self, start: *const T, bytes: usize) {
        self.0.push(start.addr()..start.addr().saturating_add(bytes));
    }

    /// The contiguous output itself, or a copy if it lies in lent memory.
    ///
    /// # Errors
    /// If it is not contiguous, or the copy cannot be allocated.
    pub fn detach<'e>(&self, output: Tensor<'e>) -> Result<Tensor<'e>, TensorError> {
        let start = with_number!(output.dtype(),
            T => output.as_slice::<T>()?.as_ptr().addr(),
            str => return output.into_owned(),
        );
        let end = start + output.len() * output.dtype().size();
        let is_lent = self.0.iter().any(|loan| loan.start < end && start < loan.end);
        if is_lent { output.into_owned() } else { Ok(output) }
    }
}
