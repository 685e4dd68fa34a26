//! The usual call: every input in the signature's order, and fit to be lent as it is.
//!
//! It is told from a table, with no search by name. Any other call takes the binder's full checks.

use tensorfeed_core_tensor::Value;
use tensorfeed_core_tensor::kernel::same_name;
use tensorfeed_validate::{Port, Signature};

use crate::inputs::Entry;
use crate::{Inputs, Key};

/// The most axes of all inputs together. Making the table takes the square of it.
const MAX_AXES: usize = 256;

/// The axes of all ports, end to end.
#[derive(Clone, Debug)]
pub(crate) struct UsualCall(Box<[Axis]>);

#[derive(Clone, Copy, Debug)]
struct Axis {
    min: usize,
    max: usize,
    /// The first axis with this one's name, or else itself.
    first: usize,
    /// In the call that is being looked at.
    size: usize,
}

impl UsualCall {
    /// `None` if a rank is open, values are checked, or there are too many axes.
    pub(crate) fn of(signature: &Signature) -> Option<Self> {
        let specs = || signature.ports().iter().map(Port::spec);
        let axes = Vec::from_iter(specs().flat_map(|spec| spec.shape().axes()).take(MAX_AXES + 1));
        let table = axes.iter().enumerate().map(|(place, axis)| {
            let first = axes.iter().position(|it| it.name().is_some() && it.name() == axis.name());
            let (min, max) = axis.bounds().into_inner();
            Axis { min, max, first: first.unwrap_or(place), size: 0 }
        });
        let is_plain = specs().all(|spec| spec.shape().rank().is_some() && !spec.checks_values());
        (is_plain && axes.len() <= MAX_AXES).then(|| UsualCall(table.collect()))
    }

    /// `ports` are those that it was made of.
    #[inline(always)]
    pub(crate) fn admits(&mut self, ports: &[Port], given: &Inputs<'_>) -> bool {
        let (axes, mut place) = (&mut self.0[..], 0);
        for (position, port) in ports.iter().enumerate() {
            let Some(shape) = given.entry(position).and_then(|it| lent_shape(it, position, port))
            else {
                return false;
            };
            for &size in shape {
                axes[place].size = size;
                let Axis { min, max, first, .. } = axes[place];
                if size < min || size > max || size != axes[first].size {
                    return false;
                }
                place += 1;
            }
        }
        given.entry(ports.len()).is_none()
    }
}

/// An entry's shape, if it is for this port and has its dtype and rank in the caller's own memory.
#[inline(always)]
fn lent_shape<'e>(entry: &'e Entry<'_>, position: usize, port: &Port) -> Option<&'e [usize]> {
    let Ok(Value::Tensor(tensor)) = &entry.value else { return None };
    let is_for_port = match entry.key {
        Key::Name(name) => same_name(port.name(), name),
        Key::Position(given) => given == position,
        Key::Only => position == 0 && !port.is_optional(),
    };
    let fits =
        tensor.dtype() == port.spec().dtype() && tensor.rank() == port.spec().shape().axes().len();
    (is_for_port && fits && tensor.is_borrowed() && tensor.is_contiguous()).then(|| tensor.shape())
}
