//! What became of each input.

use std::fmt;

use tensorfeed_core_tensor::DType;
use tensorfeed_validate::Port;

use crate::slot::Slot;

/// How one input reached the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binding {
    /// The engine reads the caller's memory.
    Borrowed,
    /// The engine reads a copy.
    Copied(Reason),
    /// One value was written into a tensor, which every mode allows.
    Scalar,
    /// It is the engine's own tensor, and was passed on untouched.
    Native,
    /// It is optional, and was left out.
    Absent,
}

/// Why an input was copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The engine takes another dtype.
    DType {
        /// The caller's dtype.
        from: DType,
        /// The engine's dtype.
        to: DType,
    },
    /// The elements are not in row-major order.
    Layout,
    /// The value was no tensor in memory, as nested lists are not.
    Gathered,
    /// The mode is [`Mode::Copy`](crate::Mode::Copy).
    Mode,
}

/// How each input of a call reached the engine. It displays as one line for each.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    pub(crate) ports: &'a [Port],
    pub(crate) slots: &'a [Slot],
}

impl<'a> Report<'a> {
    /// Each input's name and binding, in the signature's order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a str, Binding)> + use<'a> {
        self.ports.iter().map(Port::name).zip(self.slots.iter().map(|slot| slot.binding))
    }

    /// The binding of the input with a name.
    pub fn get(&self, name: &str) -> Option<Binding> {
        self.iter().find_map(|(known, binding)| (known == name).then_some(binding))
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|(name, binding)| writeln!(f, "{name}: {binding}"))
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Binding::Borrowed => f.write_str("borrowed"),
            Binding::Copied(reason) => write!(f, "copied, because {reason}"),
            Binding::Scalar => f.write_str("written from a scalar"),
            Binding::Native => f.write_str("the engine's own tensor"),
            Binding::Absent => f.write_str("left out"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::DType { from, to } => write!(f, "it is {from} and the engine takes {to}"),
            Reason::Layout => f.write_str("it is not contiguous"),
            Reason::Gathered => f.write_str("its elements had to be gathered into a tensor"),
            Reason::Mode => f.write_str("copies were asked for"),
        }
    }
}
