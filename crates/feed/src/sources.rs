//! Where each of a model's inputs comes from, and which of them may be padded.

use std::ops::RangeInclusive;

use tensorfeed_collate::{Collator, Derived, Rule};
use tensorfeed_core_tensor::{AsTensor, Scalar, TensorError, Value};
use tensorfeed_validate::{AxisPattern, Port, Signature};

use crate::BuildError;

/// The caller's settings for the inputs, unchecked.
#[derive(Default)]
pub(crate) struct Declared {
    pub(crate) tokens: Vec<Tokens>,
    /// A mask input, and the field that it is the mask of.
    pub(crate) masks: Vec<(String, String)>,
    pub(crate) rules: Vec<(String, Rule)>,
    pub(crate) derived: Vec<(String, Derived)>,
    pub(crate) constants: Vec<(String, Result<Value<'static>, TensorError>)>,
    pub(crate) ignored: Vec<String>,
}

pub(crate) struct Tokens {
    pub(crate) input: String,
    pub(crate) pad_id: Scalar,
    pub(crate) one_segment: bool,
}

pub(crate) struct Source {
    pub(crate) port: Port,
    /// For samples that have the field.
    pub(crate) rule: Rule,
    /// If not, only samples of one shape share a batch, and the rule finds nothing to pad.
    pub(crate) may_pad: bool,
    pub(crate) other: Option<Other>,
    /// Samples must bring it, even if the model could do without.
    pub(crate) is_demanded: bool,
    /// The rule is the caller's, and stays as it is.
    is_ruled: bool,
}

/// A source other than the samples.
pub(crate) enum Other {
    Derived(Derived),
    EachRow(Value<'static>),
    EachBatch(Value<'static>),
}

pub(crate) struct Sources {
    /// In the signature's order.
    pub(crate) inputs: Vec<Source>,
    /// The input that a sample with no keys is for.
    pub(crate) unkeyed: Option<usize>,
    pub(crate) ignored: Vec<String>,
    signature: Signature,
}

impl Sources {
    pub(crate) fn new(signature: &Signature, declared: Declared) -> Result<Self, BuildError> {
        let Declared { tokens, masks, rules, derived, constants, ignored } = declared;
        let inputs = signature.ports().iter().map(|port| Source {
            port: port.clone(),
            rule: Rule::pad(),
            may_pad: false,
            other: None,
            is_demanded: false,
            is_ruled: false,
        });
        let (inputs, signature) = (inputs.collect(), signature.clone());
        let mut sources = Sources { inputs, unkeyed: None, ignored, signature };

        for (input, rule) in rules {
            let source = sources.source(&input)?;
            (source.may_pad, source.rule, source.is_ruled) = (rule.pads(), rule, true);
        }
        for (input, value) in constants {
            let value = value.map_err(|cause| BuildError::input(&input, cause))?;
            sources.claim(&input, Other::EachBatch(value))?;
        }
        for (input, derived) in derived {
            sources.source(derived.of())?;
            sources.claim(&input, Other::Derived(derived))?;
        }
        for (input, of) in &masks {
            sources.accompany(input, of, Some(Derived::mask(of)))?;
        }
        let taken = Vec::from_iter(sources.inputs.iter().map(|source| source.other.is_some()));
        for tokens in &tokens {
            let has_mask = masks.iter().any(|(_, of)| *of == tokens.input);
            sources.declare_tokens(tokens, has_mask, &taken)?;
        }
        for Tokens { input, pad_id, .. } in &tokens {
            sources.source(input)?.pad_with(pad_id)?;
        }
        sources.unkeyed = match &tokens[..] {
            [tokens] => sources.signature.position(&tokens.input).ok(),
            _ => sources.sole_field(),
        };
        sources.check_batch_axes()?;
        sources.repeat_constants();
        sources.collator(&vec![true; sources.inputs.len()]).check()?;
        Ok(sources)
    }

    fn source(&mut self, name: &str) -> Result<&mut Source, BuildError> {
        let position = self.signature.position(name);
        Ok(&mut self.inputs[position.map_err(|cause| BuildError::input(name, cause))?])
    }

    fn claim(&mut self, name: &str, other: Other) -> Result<(), BuildError> {
        match self.source(name)?.other.replace(other) {
            Some(_) => Err(BuildError::Claimed { name: name.to_owned() }),
            None => Ok(()),
        }
    }

    /// Makes an input follow the field `of`, whether the samples bring it or it is derived.
    fn accompany(&mut self, name: &str, of: &str, made: Option<Derived>) -> Result<(), BuildError> {
        let (like, is_time_major) = (Rule::pad().like(of), self.source(of)?.rule.batch_axis() != 0);
        let source = self.source(name)?;
        if !source.is_ruled {
            source.rule = if is_time_major { like.time_major() } else { like };
            source.may_pad = true;
        }
        made.map_or(Ok(()), |derived| self.claim(name, Other::Derived(derived.if_absent())))
    }

    /// The usual companions are left alone if they are `taken` by a setting of the caller's.
    fn declare_tokens(
        &mut self,
        Tokens { input, one_segment, .. }: &Tokens,
        mut has_mask: bool,
        taken: &[bool],
    ) -> Result<(), BuildError> {
        let prefix = input.strip_suffix("input_ids").unwrap_or_default();
        let [mask, segments] = ["attention_mask", "token_type_ids"].map(|name| {
            let name = format!("{prefix}{name}");
            self.signature.position(&name).is_ok_and(|position| !taken[position]).then_some(name)
        });
        if let Some(mask) = mask.filter(|_| !has_mask) {
            self.accompany(&mask, input, Some(Derived::mask(input)))?;
            has_mask = true;
        }
        if let Some(segments) = segments {
            self.accompany(&segments, input, one_segment.then(|| Derived::constant(input, 0)))?;
            self.source(&segments)?.is_demanded = !one_segment;
        }
        let source = self.source(input)?;
        if !source.is_ruled {
            source.may_pad = has_mask;
        }
        Ok(())
    }

    fn sole_field(&self) -> Option<usize> {
        let mut needed = (0..self.inputs.len()).filter(|&position| {
            self.inputs[position].other.is_none() && !self.inputs[position].port.is_optional()
        });
        needed.next().filter(|_| needed.next().is_none())
    }

    /// Refuses an input that has its batch axis elsewhere than it will be given. A square batch
    /// would pass every later check.
    fn check_batch_axes(&self) -> Result<(), BuildError> {
        let mut names = vec!["batch", "batch_size"];
        for source in &self.inputs {
            let pattern = source.port.spec().shape();
            let layout = match &source.other {
                None => Some(source),
                // Lengths have one axis in any layout.
                Some(Other::Derived(derived)) if pattern.axes().len() > 1 => {
                    self.inputs.iter().find(|it| it.port.name() == derived.of())
                }
                Some(_) => None,
            };
            let Some(layout) = layout.filter(|_| pattern.rank().is_some()) else { continue };
            let is_batch = |axis: &AxisPattern| axis.name().is_some_and(|it| names.contains(&it));
            let expected = layout.rule.batch_axis();
            if let Some(found) =
                pattern.axes().iter().position(is_batch).filter(|&it| it != expected)
            {
                let name = source.port.name().to_owned();
                return Err(BuildError::BatchAxis { name, expected, found });
            }
            if !source.port.is_optional() {
                names.extend(pattern.axes().get(expected).and_then(AxisPattern::name));
            }
        }
        Ok(())
    }

    /// A constant for an input that has the batch axis is one sample's value.
    fn repeat_constants(&mut self) {
        let names = Vec::from_iter(self.batch_axes().filter_map(|it| Some(it.name()?.to_owned())));
        for source in &mut self.inputs {
            let name = source.batch_axis().and_then(AxisPattern::name);
            let has_batch_name = names.iter().any(|known| Some(known.as_str()) == name);
            source.other = match source.other.take() {
                Some(Other::EachBatch(value)) if has_batch_name => Some(Other::EachRow(value)),
                other => other,
            };
        }
    }

    fn batch_axes(&self) -> impl Iterator<Item = &AxisPattern> {
        // An optional input need not have a batch axis, as samples need not bring it.
        let fields = self.inputs.iter().filter(|it| it.other.is_none() && !it.port.is_optional());
        fields.filter_map(Source::batch_axis)
    }

    /// The batch sizes that every input admits.
    pub(crate) fn rows(&self) -> RangeInclusive<usize> {
        self.batch_axes().map(AxisPattern::bounds).fold(1..=usize::MAX, |all, one| {
            *all.start().max(one.start())..=*all.end().min(one.end())
        })
    }

    /// The collator for samples that have the fields marked in `present`.
    pub(crate) fn collator(&self, present: &[bool]) -> Collator {
        let has = |name: &str| self.signature.position(name).is_ok_and(|at| present[at]);
        let mut collator = Collator::new();
        for source in &self.inputs {
            let (name, dtype) = (source.port.name(), source.port.spec().dtype());
            if has(name) {
                collator = collator.rule(name, source.rule.clone().or_dtype(dtype));
            }
            if let Some(Other::Derived(derived)) = &source.other
                && has(derived.of())
            {
                collator = collator.derive(name, derived.clone().or_dtype(dtype));
            }
        }
        // Any other input's fixed width is one that its samples must have.
        let padded = self.inputs.iter().filter(|it| it.may_pad && it.rule.tied_to().is_none());
        let padded = Signature::new(padded.map(|source| source.port.clone()));
        collator.signature(&padded.expect("a signature's names are distinct"))
    }
}

impl Source {
    fn batch_axis(&self) -> Option<&AxisPattern> {
        let pattern = self.port.spec().shape();
        let rank = pattern.rank().unwrap_or(pattern.axes().len() + 2);
        pattern.expand(rank)?.nth(self.rule.batch_axis())
    }

    fn pad_with(&mut self, pad_id: &Scalar) -> Result<(), BuildError> {
        let (name, spec) = (self.port.name(), self.port.spec());
        let pad = pad_id.as_tensor().map_err(|cause| BuildError::input(name, cause))?;
        spec.check_values(&pad).map_err(|cause| BuildError::input(name, cause))?;
        if self.rule.pads() {
            self.rule = self.rule.clone().value(pad_id.clone());
        }
        Ok(())
    }
}
