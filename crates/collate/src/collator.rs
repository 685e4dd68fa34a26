//! Keyed samples to a batch.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::{fmt, mem};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tensorfeed_core_tensor::{AsSample, Value};
use tensorfeed_validate::{Signature, TensorSpec};

use crate::columns::{Column, Columns, Values};
use crate::config::{Config, Keyed};
use crate::settings::{Kind, Settings};
use crate::slot::{Form, Slot};
use crate::stacker::{Leader, Stacker};
use crate::{Batch, CollateCause, CollateError, Derived, Rule};

type Function =
    dyn Fn(&[Value<'_>]) -> Result<Value<'static>, Box<dyn Error + Send + Sync>> + Send + Sync;

/// Collates keyed samples by the default rule, [`Rule::pad`].
///
/// # Errors
/// As for [`Collator::collate`].
pub fn collate<'a>(
    samples: impl IntoIterator<Item = &'a (impl AsSample + ?Sized + 'a)>,
) -> Result<Batch, CollateError> {
    Collator::new().collate_owned(samples)
}

/// Rules for a batch's fields, and the memory of its last batch.
///
/// It is serde data, with the optional keys `default`, `rules`, `derived` and `signature`. A
/// function is stored only as the fact that its field needs one. Two collators are equal if their
/// stored forms are.
#[derive(Default)]
#[must_use]
pub struct Collator {
    config: Config,
    /// The outcome of checking `config`, which then holds for every batch.
    checked: OnceLock<Result<(), CollateError>>,
    functions: Keyed<Arc<Function>>,
    batch: Batch,
}

impl Collator {
    /// A collator that treats every field by [`Rule::pad`].
    pub fn new() -> Self {
        Collator::default()
    }

    /// Sets the rule for fields that have none of their own.
    ///
    /// Its settings are for tensors that have axes. It does not cast or scale the numbers, rank-0
    /// tensors and text beside them, such as labels and names.
    pub fn default_rule(self, rule: Rule) -> Self {
        self.configure(|config| config.default = rule)
    }

    /// Sets the rule for one key, in place of the whole default rule. The samples must have the key.
    pub fn rule(self, key: impl Into<String>, rule: Rule) -> Self {
        self.configure(|config| config.rules.set(key.into(), rule))
    }

    /// Makes one key's field whatever `function` gives for the samples' values.
    pub fn function(
        mut self,
        key: impl Into<String>,
        function: impl Fn(&[Value<'_>]) -> Result<Value<'static>, Box<dyn Error + Send + Sync>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let key = key.into();
        self.functions.set(key.clone(), Arc::new(function));
        self.rule(key, Rule(Settings::new(Kind::Function)))
    }

    /// Adds a field under `key` that follows from another's lengths.
    pub fn derive(self, key: impl Into<String>, derived: Derived) -> Self {
        self.configure(|config| config.derived.set(key.into(), derived))
    }

    /// Takes dtypes and fixed sizes from a model's inputs, wherever a rule leaves them open.
    ///
    /// Each input's shape is that of the whole field, with its batch axis, whose size is not
    /// looked at. Inputs that the samples lack and fields that the model lacks are no error here.
    pub fn signature(self, signature: &Signature) -> Self {
        self.configure(|config| config.signature = Some(signature.clone()))
    }

    fn configure(mut self, change: impl FnOnce(&mut Config)) -> Self {
        change(&mut self.config);
        self.checked.take();
        self
    }

    /// The rule for a key: its own, or else the default.
    pub fn rule_for(&self, key: &str) -> &Rule {
        self.config.rule_for(key)
    }

    /// Makes the checks that need no sample.
    ///
    /// # Errors
    /// If a rule fails its [`check`](Rule::check), fields are like each other in a circle, or a
    /// derived field cannot have its dtype.
    pub fn check(&self) -> Result<(), CollateError> {
        self.checked.get_or_init(|| self.config.check()).clone()
    }

    /// Collates samples into the collator's own batch, reusing its memory.
    ///
    /// # Errors
    /// If the collator fails its [`check`](Self::check); if there are no samples, their keys
    /// differ, or a rule names a key that they lack; if a value does not fit its rule or the other
    /// samples' values; if a function fails; or if an output cannot be allocated.
    pub fn collate<'a>(
        &mut self,
        samples: impl IntoIterator<Item = &'a (impl AsSample + ?Sized + 'a)>,
    ) -> Result<&Batch, CollateError> {
        let columns = Columns::gather(samples.into_iter())?;
        let mut batch = mem::take(&mut self.batch);
        let filled = self.fill(&columns, &mut batch);
        self.batch = batch;
        filled.map(|()| &self.batch)
    }

    /// Collates samples into a new batch.
    ///
    /// # Errors
    /// As for [`Collator::collate`].
    pub fn collate_owned<'a>(
        &self,
        samples: impl IntoIterator<Item = &'a (impl AsSample + ?Sized + 'a)>,
    ) -> Result<Batch, CollateError> {
        let mut batch = Batch::default();
        self.collate_into(samples, &mut batch).map(|()| batch)
    }

    /// Collates samples into `out`, reusing its memory. Threads can so share one collator.
    ///
    /// # Errors
    /// As for [`Collator::collate`]. `out` is then empty, as it is after a panic.
    pub fn collate_into<'a>(
        &self,
        samples: impl IntoIterator<Item = &'a (impl AsSample + ?Sized + 'a)>,
        out: &mut Batch,
    ) -> Result<(), CollateError> {
        out.set_len(0);
        self.fill(&Columns::gather(samples.into_iter())?, out)
    }

    fn fill(&self, columns: &Columns<'_>, batch: &mut Batch) -> Result<(), CollateError> {
        batch.set_len(0);
        self.check()?;
        self.check_keys(columns)?;
        let derived = self.config.derived.iter().filter(|(key, _)| columns.position(key).is_none());
        let slots = batch.arrange(columns.keys().chain(derived.clone().map(|(key, _)| key)));
        let (slots, derived_slots) = slots.split_at_mut(columns.columns.len());

        // A field that is like another needs that one's width.
        for tied in [false, true] {
            for (place, column) in columns.columns.iter().enumerate() {
                let own = self.config.rules.get(column.key);
                if own.is_some_and(|rule| rule.tied_to().is_some()) == tied {
                    let filled = self.fill_field(own, columns, place, slots);
                    filled.map_err(|error| error.in_field(column.key))?;
                }
            }
        }
        for ((key, derived), slot) in derived.zip(derived_slots) {
            let source = slots[columns.require(&derived.of)?].padded()?;
            let dtype = self.config.spec_for(key).map(TensorSpec::dtype);
            slot.form = Form::Derived;
            derived.write(source, dtype, &mut slot.padded.data).map_err(|e| e.in_field(key))?;
        }
        batch.set_len(columns.samples);
        Ok(())
    }

    fn check_keys(&self, columns: &Columns<'_>) -> Result<(), CollateError> {
        if columns.samples == 0 {
            return Err(CollateCause::NoSamples.into());
        }
        for (key, _) in self.config.rules.iter() {
            columns.require(key)?;
        }
        let mut derived = self.config.derived.iter();
        match derived.find(|(key, derived)| !derived.if_absent && columns.position(key).is_some()) {
            Some((key, _)) => Err(CollateError::from(CollateCause::RepeatedKey).in_field(key)),
            None => Ok(()),
        }
    }

    fn fill_field(
        &self,
        own_rule: Option<&Rule>,
        columns: &Columns<'_>,
        place: usize,
        slots: &mut [Slot],
    ) -> Result<(), CollateError> {
        let Column { key, values } = &columns.columns[place];
        let rule = own_rule.unwrap_or_else(|| self.default_for(values));
        if rule.0.kind == Kind::Function {
            let function = self.functions.get(key).ok_or(CollateCause::NoFunction)?;
            let value = values.with(|values| function(values));
            let value = value.map_err(|cause| CollateCause::Function { cause: cause.into() })?;
            slots[place].form = Form::Custom(value);
            return Ok(());
        }
        let leader = self.config.leader_of(rule)?;
        let leader = leader.map(|leader| self.leader(leader, columns, slots)).transpose()?;
        let stacker = Stacker::new(rule, self.config.spec_for(key));
        slots[place].fill(values, &Stacker { leader: leader.as_ref(), ..stacker })
    }

    fn default_for(&self, values: &Values<'_>) -> &Rule {
        match self.config.default.0.kind {
            _ if values.have_axes() => &self.config.default,
            Kind::List => const { &Rule::list() },
            Kind::StackOrList => const { &Rule::stack_or_list() },
            _ => const { &Rule::pad() },
        }
    }

    fn leader<'a>(
        &'a self,
        key: &'a str,
        columns: &'a Columns<'a>,
        slots: &[Slot],
    ) -> Result<Leader<'a>, CollateError> {
        let place = columns.require(key)?;
        let widths = slots[place].padded()?.axes().map(|ragged| ragged.width).collect();
        Ok(Leader { key, rule: self.rule_for(key), values: &columns.columns[place].values, widths })
    }
}

/// The clone has the rules and functions, and memory of its own.
impl Clone for Collator {
    fn clone(&self) -> Self {
        let (config, functions) = (self.config.clone(), self.functions.clone());
        Collator { config, functions, ..Collator::default() }
    }
}

impl PartialEq for Collator {
    fn eq(&self, other: &Self) -> bool {
        self.config == other.config
    }
}

impl fmt::Debug for Collator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Collator").field(&self.config).finish()
    }
}

impl Serialize for Collator {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.config.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Collator {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let collator = Collator { config: Config::deserialize(deserializer)?, ..Collator::new() };
        collator.check().map(|()| collator).map_err(de::Error::custom)
    }
}
