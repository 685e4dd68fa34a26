//! What an engine must offer.

use tensorfeed_core_tensor::{DType, Dims, Opaque, Tensor};
use tensorfeed_validate::Signature;

use crate::Bound;

/// Whatever an engine has to say when it fails.
pub type EngineError = Box<dyn std::error::Error + Send + Sync>;

/// A loaded model. Implement it to add an engine, and call it through a
/// [`Request`](crate::Request).
pub trait Engine {
    /// What the model takes, in the dtypes that the engine wants. It never changes.
    fn inputs(&self) -> &Signature;

    /// What the model gives. It never changes.
    fn outputs(&self) -> &Signature;

    /// Computes the outputs with these indices, which are distinct, in that order.
    ///
    /// The engine keeps no hold on `inputs`, and uses nothing from an earlier call in their place.
    ///
    /// # Errors
    /// If the engine fails, or `inputs` were bound to another signature and do not fit.
    fn run(
        &mut self,
        inputs: &Bound<'_>,
        outputs: &[usize],
    ) -> Result<Vec<Tensor<'_>>, EngineError>;

    /// Converts a tensor of any dtype and layout into the engine's own buffer for an input, with
    /// [`Tensor::cast_to_slice`], and says whether it has such a buffer. If so, the next run gets
    /// [`Input::InPlace`](crate::Input::InPlace) there.
    ///
    /// # Errors
    /// If the engine fails, or with the [`TensorError`](crate::tensor::TensorError) itself if a
    /// value does not survive.
    fn copy_in(&mut self, _input: usize, _tensor: &Tensor<'_>) -> Result<bool, EngineError> {
        Ok(false)
    }

    /// The dtype and shape of one of the engine's own tensors, or `None` for any other value.
    fn describe(&self, _native: &Opaque) -> Option<(DType, Dims)> {
        None
    }
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<E: Engine + ?Sized> Engine for $pointer {
            fn inputs(&self) -> &Signature {
                E::inputs(self)
            }

            fn outputs(&self) -> &Signature {
                E::outputs(self)
            }

            fn run(&mut self, inputs: &Bound<'_>, outputs: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
                E::run(self, inputs, outputs)
            }

            fn copy_in(&mut self, input: usize, tensor: &Tensor<'_>) -> Result<bool, EngineError> {
                E::copy_in(self, input, tensor)
            }

            fn describe(&self, native: &Opaque) -> Option<(DType, Dims)> {
                E::describe(self, native)
            }
        }
    )*};
}
forward!(&mut E, Box<E>);
