//! One sample's fields, matched with the model's inputs.

use tensorfeed_core_tensor::{AsSample, AsTensor, MAX_RANK, Sample, Tensor, TensorError, Value};

use crate::FeedCause;
use crate::sources::{Other, Source, Sources};

/// Reads sample after sample into the same memory.
pub(crate) struct Fields<'s> {
    sources: &'s Sources,
    sample: Sample<'s>,
    /// One for each input.
    tensors: Vec<Option<Tensor<'s>>>,
}

impl<'s> Fields<'s> {
    pub(crate) fn new(sources: &'s Sources) -> Self {
        Fields { sources, sample: Sample::new(), tensors: Vec::new() }
    }

    pub(crate) fn read(
        &mut self,
        sample: &'s dyn AsSample,
    ) -> Result<&[Option<Tensor<'s>>], FeedCause> {
        let Sources { inputs, unkeyed, ignored, .. } = self.sources;
        let known = || inputs.iter().map(|source| source.port.name().to_owned()).collect();
        self.tensors.clear();
        self.tensors.resize(inputs.len(), None);
        sample.add_fields(&mut self.sample);
        let own = self.sample.len();
        for source in inputs {
            if let Some(Other::EachRow(value)) = &source.other {
                self.sample.add(source.port.name(), value);
            }
        }
        for (place, (key, value)) in self.sample.drain().enumerate() {
            let position = match key {
                Sample::UNNAMED => unkeyed.ok_or_else(|| FeedCause::NoKeys { known: known() })?,
                _ if place < own && ignored.iter().any(|ignored| ignored == key) => continue,
                _ => inputs
                    .iter()
                    .position(|source| source.port.name() == key)
                    .ok_or_else(|| FeedCause::UnknownField { name: key.into(), known: known() })?,
            };
            let (source, slot) = (&inputs[position], &mut self.tensors[position]);
            let name = || source.port.name().to_owned();
            if slot.is_some() || matches!(source.other, Some(Other::EachBatch(_))) {
                return Err(FeedCause::RepeatedField { name: name() });
            }
            let tensor = value.and_then(|value| Ok(source.tensor(value)?));
            *slot = Some(tensor.map_err(|cause| FeedCause::Field { name: name(), cause })?);
        }
        Ok(&self.tensors)
    }

    /// The sample under the inputs' names.
    pub(crate) fn named(&mut self, sample: &'s dyn AsSample) -> Result<Sample<'s>, FeedCause> {
        self.read(sample)?;
        let fields = self.sources.inputs.iter().zip(self.tensors.drain(..));
        Ok(fields.fold(Sample::new(), |named, (source, tensor)| match tensor {
            Some(tensor) => named.with(source.port.name(), tensor),
            None => named,
        }))
    }
}

impl Source {
    /// A scalar fits any input that admits one element for each sample.
    fn tensor<'s>(&self, value: Value<'s>) -> Result<Tensor<'s>, TensorError> {
        let tensor = match value {
            Value::Tensor(tensor) if tensor.rank() > 0 => return Ok(tensor),
            Value::Tensor(tensor) => tensor,
            other => other.as_tensor()?.into_owned()?,
        };
        let rank = self.port.spec().shape().axes().len().saturating_sub(1);
        tensor.reshape(&[1; MAX_RANK][..rank])
    }
}
