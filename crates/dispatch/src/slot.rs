//! One input's buffer, and the conversion into it.

use std::fmt;

use tensorfeed_core_tensor::kernel::Work;
use tensorfeed_core_tensor::{CastMode, Scalar, Tensor, TensorError, Value, with_dtype};
use tensorfeed_validate::Port;

use crate::check::one_element;
use crate::{Binding, DispatchError, Engine, Mode, Reason};

/// Whose memory the engine reads.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Caller,
    Buffer,
    Engine,
}

/// Every call sets all of it anew, and only the buffer's memory is reused.
#[derive(Clone)]
pub(crate) struct Slot {
    /// The index among the caller's inputs.
    pub(crate) entry: Option<usize>,
    pub(crate) binding: Binding,
    pub(crate) place: Place,
    pub(crate) buffer: Tensor<'static>,
}

/// Without the buffer, which may hold an earlier call's values.
impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.binding.fmt(f)
    }
}

impl Slot {
    pub(crate) fn new() -> Self {
        let (binding, place) = (Binding::Absent, Place::Caller);
        Slot { entry: None, binding, place, buffer: Tensor::default() }
    }

    /// Carries out the binding of a value that has passed its checks.
    pub(crate) fn fill(
        &mut self,
        (position, port): (usize, &Port),
        value: &Value<'_>,
        mode: Mode,
        engine: Option<&mut (dyn Engine + '_)>,
    ) -> Result<Place, DispatchError> {
        let (name, spec) = (port.name(), port.spec());
        let written = match (value, self.binding, mode) {
            (Value::Opaque(_), ..) if spec.checks_values() => {
                return Err(DispatchError::UncheckedNative { name: name.to_owned() });
            }
            (_, Binding::Copied(reason), Mode::NeverCopy) => {
                return Err(DispatchError::WouldCopy { name: name.to_owned(), reason });
            }
            (Value::Opaque(_), ..)
            | (_, Binding::Borrowed, _)
            | (_, Binding::Copied(Reason::Gathered), Mode::Share) => return Ok(Place::Caller),
            (Value::Tensor(tensor), Binding::Copied(_), _) => {
                let copied = engine.filter(|_| mode == Mode::Copy);
                match copied.map_or(Ok(false), |engine| engine.copy_in(position, tensor)) {
                    Ok(true) => return Ok(Place::Engine),
                    Ok(false) => {
                        tensor.cast_into(spec.dtype(), CastMode::Checked, &mut self.buffer)
                    }
                    Err(cause) => match cause.downcast::<TensorError>() {
                        Ok(cause) => Err(*cause),
                        Err(cause) => return Err(DispatchError::Engine { cause }),
                    },
                }
            }
            (Value::Tensor(tensor), ..) => {
                self.write_scalar(port, &tensor.get(&[]).expect("only rank 0 binds as a scalar"))
            }
            (Value::Scalar(scalar), ..) => self.write_scalar(port, scalar),
        };
        written.map(|()| Place::Buffer).map_err(|cause| DispatchError::input(name, cause))
    }

    fn write_scalar(&mut self, port: &Port, scalar: &Scalar) -> Result<(), TensorError> {
        with_dtype!(port.spec().dtype(), T => {
            self.buffer.write(one_element(port), Work::SMALL, |_, writer| {
                writer.push(scalar.to::<T>()?);
                Ok(())
            })
        })
    }
}
