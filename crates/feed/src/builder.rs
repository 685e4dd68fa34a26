//! A feeder's settings.

use tensorfeed_collate::{Derived, Rule};
use tensorfeed_core_tensor::{IntoValue, Scalar, TensorError, Value};
use tensorfeed_dispatch::{DispatchError, Engine, Request};

use crate::job::{Hook, Setup};
use crate::lane::{Lane, Replica};
use crate::reading::{Lengths, Reading, Unpad};
use crate::schedule::Limits;
use crate::sources::{Declared, Sources, Tokens};
use crate::{BuildError, Feeder, Progress};

/// The settings of a [`Feeder`]. Nothing is reported as wrong before [`build`](Self::build).
#[must_use]
pub struct FeederBuilder<E> {
    request: Result<Request<E>, DispatchError>,
    replicas: Vec<Replica>,
    declared: Declared,
    reading: Reading,
    limits: Limits,
    window: usize,
    hook: Option<Hook>,
}

impl<E: Engine> FeederBuilder<E> {
    pub(crate) fn new(engine: E) -> Self {
        FeederBuilder {
            request: Ok(Request::new(engine)),
            replicas: Vec::new(),
            declared: Declared::default(),
            reading: Reading::default(),
            limits: Limits::default(),
            window: 1024,
            hook: None,
        }
    }

    /// Declares an input to be the token ids of one segment. A sample with no keys is this input.
    ///
    /// `attention_mask` and all-zero `token_type_ids` are built if the model takes them and a
    /// sample lacks them. A prefix carries over, so `decoder_input_ids` gets
    /// `decoder_attention_mask`. The ids are padded with `pad_id` only if the model takes the mask.
    pub fn tokens(self, input: &str, pad_id: impl Into<Scalar>) -> Self {
        self.declare_tokens(input, pad_id.into(), true)
    }

    /// As [`tokens`](Self::tokens), for pairs of texts: each sample must bring its segment ids.
    pub fn token_pairs(self, input: &str, pad_id: impl Into<Scalar>) -> Self {
        self.declare_tokens(input, pad_id.into(), false)
    }

    fn declare_tokens(mut self, input: &str, pad_id: Scalar, one_segment: bool) -> Self {
        self.declared.tokens.push(Tokens { input: input.to_owned(), pad_id, one_segment });
        self
    }

    /// Names the input that takes the mask of the field `of`, where that is not `attention_mask`.
    pub fn mask(mut self, input: &str, of: &str) -> Self {
        self.declared.masks.push((input.to_owned(), of.to_owned()));
        self
    }

    /// Collates a field by a rule. With one that pads, you vouch that the model ignores the padding.
    pub fn rule(mut self, input: &str, rule: Rule) -> Self {
        self.declared.rules.push((input.to_owned(), rule));
        self
    }

    /// Builds an input from another's lengths, such as `Derived::positions("input_ids", 0)`.
    pub fn derive(mut self, input: &str, derived: Derived) -> Self {
        self.declared.derived.push((input.to_owned(), derived));
        self
    }

    /// Gives an input one value in every batch. If the input has the batch axis, the value is that
    /// of one sample, and is repeated.
    pub fn constant<'v>(mut self, input: &str, value: impl IntoValue<'v>) -> Self {
        let value: Result<_, TensorError> = value.into_value().and_then(Value::into_owned);
        self.declared.constants.push((input.to_owned(), value));
        self
    }

    /// Leaves out a field that is not for the model, which is otherwise an error.
    pub fn ignore(mut self, key: &str) -> Self {
        self.declared.ignored.push(key.to_owned());
        self
    }

    /// Adds names and bounds to the shape of an input or an output, batch axis included, as
    /// [`Request::shape`] does: `"batch seq:..=512"`.
    pub fn shape(mut self, name: &str, pattern: &str) -> Self {
        self.reading.stated.push(name.to_owned());
        FeederBuilder { request: self.request.and_then(|it| it.shape(name, pattern)), ..self }
    }

    /// Refuses a sample with a value outside `min..=max` in an input.
    pub fn within(self, input: &str, min: impl Into<Scalar>, max: impl Into<Scalar>) -> Self {
        FeederBuilder { request: self.request.and_then(|it| it.within(input, min, max)), ..self }
    }

    /// Refuses a sample with NaN or an infinity in an input.
    pub fn finite(self, input: &str) -> Self {
        FeederBuilder { request: self.request.and_then(|it| it.finite(input)), ..self }
    }

    /// Computes only these outputs. The default is all.
    pub fn outputs(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.reading.wanted = names.into_iter().map(Into::into).collect();
        self
    }

    /// Unpads an axis of an output to a function of the sample's length in an input. The axis is
    /// numbered as in the model's output, batch axis included.
    pub fn lengths_by(
        self,
        output: &str,
        axis: isize,
        input: &str,
        length: impl Fn(usize) -> usize + Send + Sync + 'static,
    ) -> Self {
        self.unpad(output, axis, Lengths::OfInput(input.to_owned(), Box::new(length)))
    }

    /// Unpads an axis of an output to the length that another output gives for each sample.
    pub fn lengths_from(self, output: &str, axis: isize, lengths: &str) -> Self {
        self.unpad(output, axis, Lengths::InOutput(lengths.to_owned()))
    }

    fn unpad(mut self, output: &str, axis: isize, lengths: Lengths) -> Self {
        self.reading.unpads.push(Unpad { output: output.to_owned(), axis, lengths });
        self
    }

    /// Sets the most cells in a batch, padding included. A cell is one token, or 256 values of a
    /// waveform, an image or features. The default of 512 suits a CPU; for a GPU try 16,384.
    pub fn budget(mut self, cells: usize) -> Self {
        self.limits.budget = cells;
        self
    }

    /// Puts at most this many samples in a batch.
    pub fn max_rows(mut self, rows: usize) -> Self {
        self.limits.max_rows = rows;
        self
    }

    /// Sets how many samples of a stream are held and sorted at a time. The default is 1,024. A
    /// larger window pads less, and a smaller one gives its first result sooner.
    pub fn window(self, samples: usize) -> Self {
        FeederBuilder { window: samples, ..self }
    }

    /// Adds another instance of the model, which runs batches on a thread of its own.
    ///
    /// Use one for each further GPU. On a CPU, one single-threaded ONNX Runtime session for each
    /// core is faster than one session on all cores, at the cost of each holding the weights.
    pub fn replica(mut self, engine: impl Engine + Send + 'static) -> Self {
        self.replicas.push(Box::new(engine));
        self
    }

    /// Calls `hook` after each batch.
    pub fn on_progress(self, hook: impl FnMut(Progress) + Send + 'static) -> Self {
        FeederBuilder { hook: Some(Box::new(hook)), ..self }
    }

    /// Checks the settings against each other and the model.
    ///
    /// # Errors
    /// If one names an input or output that the model lacks, a pad id or a rule does not fit its
    /// input, an input has two sources, no batch size is possible, or a replica is of another model.
    pub fn build(self) -> Result<Feeder<E>, BuildError> {
        let FeederBuilder { request, replicas, declared, reading, limits, window, hook } = self;
        let request = request?;
        if window == 0 {
            return Err(BuildError::Zero { setting: "window" });
        }
        let sources = Sources::new(request.inputs(), declared)?;
        let limits = limits.within(sources.rows())?;
        let reading = reading.resolve(&request)?;
        let setup = Setup { sources, reading, limits, model: request.engine().inputs().clone() };
        let replicas = replicas.into_iter().map(|engine| request.replicate(engine).map(Lane::new));
        let replicas = replicas.collect::<Result<_, _>>()?;
        let progress = Progress::default();
        Ok(Feeder { lane: Lane::new(request), replicas, setup, window, progress, hook })
    }
}
