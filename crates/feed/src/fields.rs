//! One sample's fields, matched with the model's inputs.

use std::mem;

use tensorfeed_core_tensor::kernel::same_name;
use tensorfeed_core_tensor::{AsSample, AsTensor, MAX_RANK, Sample, Tensor, TensorError, Value};

use crate::FeedCause;
use crate::sources::{Other, Source, Sources};

/// Samples' fields, as one tensor or none for each input.
pub(crate) struct Rows<'s> {
    sources: &'s Sources,
    /// The sample that is being read.
    sample: Sample<'s>,
    tensors: Vec<Option<Tensor<'s>>>,
    len: usize,
}

/// One sample under the inputs' names.
pub(crate) struct Row<'r> {
    inputs: &'r [Source],
    tensors: &'r [Option<Tensor<'r>>],
}

impl<'s> Rows<'s> {
    pub(crate) fn new(sources: &'s Sources) -> Self {
        Rows { sources, sample: Sample::new(), tensors: Vec::new(), len: 0 }
    }

    pub(crate) fn clear(&mut self) {
        self.tensors.clear();
        self.len = 0;
    }

    /// Adds a sample, and gives its fields. After an error it has to be cleared.
    pub(crate) fn add(
        &mut self,
        sample: &'s dyn AsSample,
    ) -> Result<&[Option<Tensor<'s>>], FeedCause> {
        let Sources { inputs, unkeyed, ignored, .. } = self.sources;
        let known = || inputs.iter().map(|source| source.port.name().to_owned()).collect();
        self.sample.clear();
        sample.add_fields(&mut self.sample);
        let (own, start) = (self.sample.len(), self.tensors.len());
        self.tensors.resize_with(start + inputs.len(), || None);
        for source in inputs {
            if let Some(Other::EachRow(value)) = &source.other {
                self.sample.add(source.port.name(), value);
            }
        }
        let tensors = &mut self.tensors[start..];
        for (place, &mut (key, ref mut value)) in self.sample.fields_mut().iter_mut().enumerate() {
            let position = match key {
                Sample::UNNAMED => unkeyed.ok_or_else(|| FeedCause::NoKeys { known: known() })?,
                _ if place < own && ignored.iter().any(|ignored| ignored == key) => continue,
                _ => inputs
                    .iter()
                    .position(|source| same_name(source.port.name(), key))
                    .ok_or_else(|| FeedCause::UnknownField { name: key.into(), known: known() })?,
            };
            let (source, slot) = (&inputs[position], &mut tensors[position]);
            let name = || source.port.name().to_owned();
            if slot.is_some() || matches!(source.other, Some(Other::EachBatch(_))) {
                return Err(FeedCause::RepeatedField { name: name() });
            }
            let failed = |cause| FeedCause::Field { name: name(), cause };
            match value {
                Ok(Value::Tensor(tensor)) if tensor.rank() > 0 => *slot = Some(mem::take(tensor)),
                Ok(scalar) => {
                    *slot = Some(source.one_element(scalar).map_err(|it| failed(it.into()))?)
                }
                Err(cause) => return Err(failed(cause.clone())),
            }
        }
        self.len += 1;
        Ok(tensors)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        let inputs = &self.sources.inputs[..];
        (0..self.len).map(move |row| Row { inputs, tensors: &self.tensors[row * inputs.len()..] })
    }
}

impl AsSample for Row<'_> {
    #[inline]
    fn add_fields<'a>(&'a self, sample: &mut Sample<'a>) {
        for (source, tensor) in self.inputs.iter().zip(self.tensors) {
            if let Some(tensor) = tensor {
                sample.add(source.port.name(), tensor.borrowed());
            }
        }
    }
}

impl Source {
    /// A scalar fits any input that admits one element for each sample.
    fn one_element(&self, scalar: &Value<'_>) -> Result<Tensor<'static>, TensorError> {
        let tensor = scalar.as_tensor()?.into_owned()?;
        let rank = self.port.spec().shape().axes().len().saturating_sub(1);
        tensor.reshape(&[1; MAX_RANK][..rank])
    }
}
