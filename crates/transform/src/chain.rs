//! Operations, one after another.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::Tensor;

use crate::{Operation, TransformError};

/// Operations that are applied in turn. In JSON it is a list of them.
///
/// A slice in the middle is a view, and a cast shares one pass with a last padding that does not
/// cut. Every other step but the last allocates its result. An error names its step, and the empty
/// chain copies its input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Chain {
    steps: Vec<Operation>,
}

impl Chain {
    /// Adds an operation at the end.
    pub fn then(mut self, next: impl Into<Operation>) -> Self {
        self.steps.push(next.into());
        self
    }

    /// The operations, in order.
    pub fn steps(&self) -> &[Operation] {
        &self.steps
    }

    pub(crate) fn write(
        &self,
        input: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        let Some((last, earlier)) = self.steps.split_last() else {
            return Ok(input.cast_into(input.dtype(), Default::default(), out)?);
        };
        let at = |step| move |cause| TransformError::Step { step, cause: Box::new(cause) };
        let mut current = input.borrowed();
        for (step, operation) in earlier.iter().enumerate() {
            // If the one pass fails, the two steps tell which of them is at fault.
            if let [Operation::TypeCast(cast), Operation::PadEnd(pad)] = &self.steps[step..]
                && pad.keeps_all()
                && pad.write_as(&current, *cast, out).is_ok()
            {
                return Ok(());
            }
            current = match operation {
                Operation::Slice(slice) => slice.take(current),
                operation => operation.apply(&current),
            }
            .map_err(at(step))?;
        }
        last.write(&current, out).map_err(at(earlier.len()))
    }
}

impl<O: Into<Operation>> FromIterator<O> for Chain {
    fn from_iter<I: IntoIterator<Item = O>>(operations: I) -> Self {
        Chain { steps: operations.into_iter().map(Into::into).collect() }
    }
}
