//! What one call gives.

use std::borrow::Cow;

use tensorfeed_core_tensor::kernel::same_name;
use tensorfeed_core_tensor::ndarray::ArrayViewD;
use tensorfeed_core_tensor::{AsSample, Element, Sample, Tensor};
use tensorfeed_validate::ValidationError;

use crate::DispatchError;

/// Named outputs, which may borrow the engine until its next call.
///
/// They are inputs too: by name through [`Inputs::named`](crate::Inputs::named), and by position
/// as `Inputs::positional(outputs.tensors())`.
#[derive(Clone, Debug, PartialEq)]
pub struct Outputs<'e> {
    pub(crate) named: Vec<(Cow<'e, str>, Tensor<'e>)>,
}

impl<'e> Outputs<'e> {
    /// The output with a name.
    ///
    /// # Errors
    /// If it was not computed, which lists those that were.
    pub fn get(&self, name: &str) -> Result<&Tensor<'e>, DispatchError> {
        Ok(&self.named[self.position(name)?].1)
    }

    /// The output with a name, as an ndarray view.
    ///
    /// # Errors
    /// If it was not computed, or holds another type.
    pub fn view<T: Element>(&self, name: &str) -> Result<ArrayViewD<'_, T>, DispatchError> {
        self.get(name)?.view().map_err(|cause| DispatchError::output(name, cause))
    }

    /// Takes out the output with a name.
    ///
    /// # Errors
    /// As for [`Outputs::get`].
    pub fn remove(&mut self, name: &str) -> Result<Tensor<'e>, DispatchError> {
        Ok(self.named.remove(self.position(name)?).1)
    }

    /// Each name and tensor, in the order in which they were asked for.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Tensor<'e>)> {
        self.named.iter().map(|(name, tensor)| (&**name, tensor))
    }

    /// The tensors, in the order in which they were asked for.
    pub fn tensors(&self) -> impl ExactSizeIterator<Item = &Tensor<'e>> {
        self.named.iter().map(|(_, tensor)| tensor)
    }

    /// Outputs that outlive the engine's next call. Only those that borrow it are copied.
    ///
    /// # Errors
    /// If a copy cannot be allocated.
    pub fn into_owned(self) -> Result<Outputs<'static>, DispatchError> {
        let named = self.named.into_iter().map(|(name, tensor)| match tensor.into_owned() {
            Ok(tensor) => Ok((Cow::Owned(name.into_owned()), tensor)),
            Err(cause) => Err(DispatchError::output(&name, cause)),
        });
        Ok(Outputs { named: named.collect::<Result<_, _>>()? })
    }

    fn position(&self, name: &str) -> Result<usize, DispatchError> {
        self.iter().position(|(known, _)| same_name(known, name)).ok_or_else(|| {
            let known = self.iter().map(|(known, _)| known.to_owned()).collect();
            DispatchError::output(name, ValidationError::Unknown { known })
        })
    }
}

impl<'e, N: Into<Cow<'e, str>>> FromIterator<(N, Tensor<'e>)> for Outputs<'e> {
    fn from_iter<I: IntoIterator<Item = (N, Tensor<'e>)>>(named: I) -> Self {
        Outputs { named: named.into_iter().map(|(name, tensor)| (name.into(), tensor)).collect() }
    }
}

impl AsSample for Outputs<'_> {
    fn add_fields<'a>(&'a self, sample: &mut Sample<'a>) {
        self.named.add_fields(sample);
    }
}
