//! From the caller's values to checked inputs.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::kernel::same_name;
use tensorfeed_validate::{Failure, Signature, Sizes, ValidationError};

use crate::check::check;
use crate::slot::{Place, Slot};
use crate::usual::UsualCall;
use crate::{Binding, Bound, DispatchError, Engine, Inputs, Key, Report};

/// When an input is copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Borrow what has the right dtype and layout, and convert the rest once.
    #[default]
    Share,
    /// Copy every input, into the engine's own buffers where it has them.
    Copy,
    /// Refuse an input that would need a copy.
    NeverCopy,
}

/// Checks and converts inputs for a signature, with no engine. It reuses its buffers.
#[derive(Clone, Debug)]
pub struct Binder {
    signature: Signature,
    usual: Option<UsualCall>,
    pub(crate) mode: Mode,
    slots: Vec<Slot>,
    pub(crate) last_call_succeeded: bool,
}

impl Binder {
    /// A binder in [`Mode::Share`].
    pub fn new(signature: Signature) -> Self {
        let slots = signature.ports().iter().map(|_| Slot::new()).collect();
        let usual = UsualCall::of(&signature);
        Binder { signature, usual, mode: Mode::Share, slots, last_call_succeeded: false }
    }

    /// Replaces the signature with a tighter one of the same ports.
    pub(crate) fn tighten<E>(
        self,
        tighten: impl FnOnce(Signature) -> Result<Signature, E>,
    ) -> Result<Self, E> {
        let signature = tighten(self.signature)?;
        Ok(Binder { usual: UsualCall::of(&signature), signature, ..self })
    }

    /// Sets when an input is copied.
    pub fn mode(self, mode: Mode) -> Self {
        Binder { mode, ..self }
    }

    /// Changes the mode between calls.
    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
    }

    /// What the inputs are checked against.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// How the last call's inputs were bound. It is empty if that call failed.
    pub fn report(&self) -> Report<'_> {
        let slots = if self.last_call_succeeded { &self.slots[..] } else { &[] };
        Report { ports: self.signature.ports(), slots }
    }

    /// Checks every input, and converts those that need it. Nothing carries over between calls.
    ///
    /// # Errors
    /// If an input is missing, unknown or given twice, has the wrong shape or values, does not
    /// survive its conversion, or needs a copy that the mode forbids.
    #[inline]
    pub fn bind<'a>(&'a mut self, inputs: &'a Inputs<'_>) -> Result<Bound<'a>, DispatchError> {
        self.bind_for(inputs, None)
    }

    #[inline]
    pub(crate) fn bind_for<'a>(
        &'a mut self,
        given: &'a Inputs<'a>,
        engine: Option<&mut (dyn Engine + '_)>,
    ) -> Result<Bound<'a>, DispatchError> {
        self.last_call_succeeded = false;
        if !self.lend_all(given) {
            self.check_and_convert(given, engine)?;
        }
        self.last_call_succeeded = true;
        Ok(Bound { ports: self.signature.ports(), slots: &self.slots, given })
    }

    /// Binds the usual call, and tells whether this is one.
    fn lend_all(&mut self, given: &Inputs<'_>) -> bool {
        let usual = self.usual.as_mut().filter(|_| self.mode != Mode::Copy);
        if !usual.is_some_and(|usual| usual.admits(self.signature.ports(), given)) {
            return false;
        }
        for (position, slot) in self.slots.iter_mut().enumerate() {
            (slot.entry, slot.binding, slot.place) =
                (Some(position), Binding::Borrowed, Place::Caller);
        }
        true
    }

    fn check_and_convert(
        &mut self,
        given: &Inputs<'_>,
        mut engine: Option<&mut (dyn Engine + '_)>,
    ) -> Result<(), DispatchError> {
        let mut failures = Vec::new();
        self.assign(given, &mut failures)?;

        let (ports, mode) = (self.signature.ports(), self.mode);
        let (mut sizes, mut all_borrowed) = (Sizes::new(), true);
        for (port, slot) in ports.iter().zip(&mut self.slots) {
            let entry = slot.entry.and_then(|entry| given.entry(entry));
            match check(port, entry, mode, &mut sizes, engine.as_deref()) {
                Ok(binding) => (slot.binding, slot.place) = (binding, Place::Caller),
                Err(cause) => failures.push(Failure::new(port.name(), *cause)),
            }
            all_borrowed &= matches!(slot.binding, Binding::Borrowed);
        }
        if !failures.is_empty() {
            return Err(DispatchError::Inputs { failures });
        }
        if !all_borrowed {
            for (position, (port, slot)) in ports.iter().zip(&mut self.slots).enumerate() {
                if let Some(value) = slot.entry.and_then(|entry| given.value(entry)) {
                    slot.place = slot.fill((position, port), value, mode, engine.as_deref_mut())?;
                }
            }
        }
        Ok(())
    }

    /// Tells each slot which entry is for it.
    #[inline(always)]
    fn assign(&mut self, given: &Inputs, failures: &mut Vec<Failure>) -> Result<(), DispatchError> {
        let ports = self.signature.ports();
        self.slots.iter_mut().for_each(|slot| slot.entry = None);
        for (index, entry) in (0..).map_while(|index| given.entry(index)).enumerate() {
            let position = match entry.key {
                Key::Name(name)
                    if ports.get(index).is_some_and(|port| same_name(port.name(), name)) =>
                {
                    index
                }
                Key::Name(name) => match self.signature.position(name) {
                    Ok(position) => position,
                    Err(cause) => {
                        failures.push(Failure::new(name, cause));
                        continue;
                    }
                },
                Key::Position(position) => position,
                Key::Only => ports.iter().position(|port| !port.is_optional()).unwrap_or(0),
            };
            let Some(slot) = self.slots.get_mut(position) else {
                let known = ports.iter().map(|port| port.name().to_owned()).collect();
                return Err(DispatchError::Position { position, known });
            };
            if slot.entry.replace(index).is_some() {
                failures.push(Failure::new(ports[position].name(), ValidationError::Repeated));
            }
        }
        Ok(())
    }
}
