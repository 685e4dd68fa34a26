//! Checked inputs, as an engine gets them.

use tensorfeed_core_tensor::{Opaque, Tensor, Value};
use tensorfeed_validate::Port;

use crate::slot::{Place, Slot};
use crate::{Inputs, Report};

/// One input, as an engine gets it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input<'a> {
    /// A contiguous tensor of the port's dtype.
    Tensor(&'a Tensor<'a>),
    /// One of the engine's own tensors.
    Native(&'a Opaque),
    /// What [`Engine::copy_in`](crate::Engine::copy_in) has just written.
    InPlace,
    /// An optional input that was left out.
    Absent,
}

/// Inputs that have passed a signature's checks: one for each of its ports, in order.
#[derive(Clone, Copy, Debug)]
pub struct Bound<'a> {
    pub(crate) ports: &'a [Port],
    pub(crate) slots: &'a [Slot],
    pub(crate) given: &'a Inputs<'a>,
}

impl<'a> Bound<'a> {
    /// Each port with its input.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a Port, Input<'a>)> + use<'a> {
        let given = self.given;
        let input = move |slot: &'a Slot| match slot.place {
            Place::Buffer => Input::Tensor(&slot.buffer),
            Place::Engine => Input::InPlace,
            Place::Caller => match slot.entry.and_then(|entry| given.value(entry)) {
                Some(Value::Tensor(tensor)) => Input::Tensor(tensor),
                Some(Value::Opaque(native)) => Input::Native(native),
                _ => Input::Absent,
            },
        };
        self.ports.iter().zip(self.slots.iter().map(input))
    }

    /// The tensor of the input with a name, if it is one.
    pub fn tensor(&self, name: &str) -> Option<&'a Tensor<'a>> {
        self.iter().find_map(|(port, input)| match input {
            Input::Tensor(tensor) if port.name() == name => Some(tensor),
            _ => None,
        })
    }

    /// Which inputs were borrowed, and why the others were not.
    pub fn report(&self) -> Report<'a> {
        Report { ports: self.ports, slots: self.slots }
    }
}
