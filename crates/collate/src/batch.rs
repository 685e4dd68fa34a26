//! A collated batch, and its ways out.

use std::fmt;

use tensorfeed_core_tensor::{AsSample, AsTensor, Sample, Tensor, Value};

use crate::columns::same_key;
use crate::slot::{Form, Slot};
use crate::views::{check_size, split};
use crate::{CollateCause, CollateError, Padded};

/// The fields of collated samples, in the first sample's key order and then the derived ones.
///
/// As a sample itself, a batch holds every field but its lists. That is how it becomes a model's
/// inputs.
#[derive(Clone, Default)]
pub struct Batch {
    slots: Vec<Slot>,
    /// Zero while a call writes the slots, which hides them if that call fails or panics.
    len: usize,
}

/// One field of a [`Batch`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'b> {
    /// Tensors, padded to one shape.
    Padded(&'b Padded),
    /// Numbers, or tensors of one shape.
    Stacked(&'b Tensor<'static>),
    /// Each sample's value.
    List(&'b [Value<'static>]),
    /// What a function of the user's made of the values.
    Custom(&'b Value<'static>),
    /// What a [`Derived`](crate::Derived) made of another field's lengths.
    Derived(&'b Tensor<'static>),
}

impl<'b> Field<'b> {
    /// The field's data, if that is one tensor.
    pub fn tensor(self) -> Option<&'b Tensor<'static>> {
        match self {
            Field::Padded(padded) => Some(padded.data()),
            Field::Stacked(tensor) | Field::Derived(tensor) => Some(tensor),
            Field::Custom(Value::Tensor(tensor)) => Some(tensor),
            Field::List(_) | Field::Custom(_) => None,
        }
    }

    pub(crate) fn mistaken_for(self, expected: &'static str) -> CollateError {
        let found = match self {
            Field::Padded(_) => "a padded field",
            Field::Stacked(_) => "a stacked field",
            Field::List(_) => "a list",
            Field::Custom(_) => "a function's result",
            Field::Derived(_) => "a derived field",
        };
        CollateCause::Kind { expected, found }.into()
    }
}

impl Batch {
    /// The number of samples.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it is new, or the last call that wrote into it failed. It then has no fields.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Each field with its key.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, Field<'_>)> {
        self.slots().iter().map(|slot| (slot.key.as_str(), slot.field()))
    }

    /// Each field's key.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.iter().map(|(key, _)| key)
    }

    /// Each field that is one tensor, with its key.
    pub fn tensors(&self) -> impl Iterator<Item = (&str, &Tensor<'static>)> {
        self.iter().filter_map(|(key, field)| Some((key, field.tensor()?)))
    }

    /// The field with a key.
    pub fn get(&self, key: &str) -> Option<Field<'_>> {
        self.slots().iter().find(|slot| same_key(&slot.key, key)).map(Slot::field)
    }

    /// A field's data.
    ///
    /// # Errors
    /// If there is no such field, or it is no tensor.
    pub fn tensor(&self, key: &str) -> Result<&Tensor<'static>, CollateError> {
        let field = self.slot(key)?.field();
        field.tensor().ok_or_else(|| field.mistaken_for("a tensor").in_field(key))
    }

    /// A padded field, with its lengths.
    ///
    /// # Errors
    /// If there is no such field, or it is not padded.
    pub fn padded(&self, key: &str) -> Result<&Padded, CollateError> {
        self.slot(key)?.padded()
    }

    /// A listed field.
    ///
    /// # Errors
    /// If there is no such field, or it is no list.
    pub fn list(&self, key: &str) -> Result<&[Value<'static>], CollateError> {
        match self.slot(key)?.field() {
            Field::List(values) => Ok(values),
            other => Err(other.mistaken_for("a list").in_field(key)),
        }
    }

    /// Hands every field that is one tensor to `function`, which may move it to a device.
    ///
    /// # Errors
    /// The function's first.
    pub fn map<'b, R, E>(
        &'b self,
        mut function: impl FnMut(&str, &'b Tensor<'static>) -> Result<R, E>,
    ) -> Result<Vec<(&'b str, R)>, E> {
        self.tensors().map(|(key, tensor)| Ok((key, function(key, tensor)?))).collect()
    }

    /// Hands the chosen fields to `function`, and gives its results in their order.
    ///
    /// # Errors
    /// As for [`Batch::tensor`], or the function's first.
    pub fn map_fields<'b, R, E: From<CollateError>, const N: usize>(
        &'b self,
        keys: [&str; N],
        mut function: impl FnMut(&str, &'b Tensor<'static>) -> Result<R, E>,
    ) -> Result<[R; N], E> {
        let results = keys.iter().map(|key| function(key, self.tensor(key)?));
        let mut results = results.collect::<Result<Vec<R>, E>>()?.into_iter();
        Ok(keys.map(|_| results.next().expect("each key has a result")))
    }

    /// Each field that is one tensor, with its key and without a copy.
    pub fn into_tensors(mut self) -> impl Iterator<Item = (String, Tensor<'static>)> {
        self.slots.truncate(self.slots().len());
        self.slots.into_iter().filter_map(|slot| match slot.form {
            Form::Padded | Form::Stacked | Form::Derived => Some((slot.key, slot.padded.data)),
            Form::Custom(Value::Tensor(tensor)) => Some((slot.key, tensor)),
            Form::List | Form::Custom(_) => None,
        })
    }

    /// Each sample's unpadded view, of every field that is not derived.
    ///
    /// A function's tensor is split on its first axis. Its other results go to every sample.
    ///
    /// # Errors
    /// If such a tensor does not have a row for each sample.
    pub fn unpad(&self) -> Result<Vec<Sample<'_>>, CollateError> {
        let mut samples = vec![Sample::new(); self.len];
        for slot in self.slots() {
            let values = self.split(slot).map_err(|error| error.in_field(&slot.key))?;
            for (sample, value) in samples.iter_mut().zip(values) {
                sample.add(&slot.key, value);
            }
        }
        Ok(samples)
    }

    pub(crate) fn split<'b>(&self, slot: &'b Slot) -> Result<Vec<Value<'b>>, CollateError> {
        let unstack = |tensor: &'b Tensor<'_>, axis: usize| {
            check_size(tensor, axis, self.len)?;
            split(tensor.borrowed(), self.len, |all, row| all.select(axis as isize, row as isize))
        };
        let rows = match slot.field() {
            Field::Padded(padded) => padded.rows()?,
            Field::Stacked(tensor) => unstack(tensor, slot.padded.batch_axis())?,
            Field::Custom(Value::Tensor(tensor)) => unstack(tensor, 0)?,
            Field::Custom(value) => return Ok(vec![value.clone(); self.len]),
            Field::List(values) => {
                return Ok(values.iter().map(Value::as_value).collect::<Result<_, _>>()?);
            }
            Field::Derived(_) => Vec::new(),
        };
        Ok(rows.into_iter().map(Value::Tensor).collect())
    }

    pub(crate) fn slots(&self) -> &[Slot] {
        if self.is_empty() { &[] } else { &self.slots }
    }

    fn slot(&self, key: &str) -> Result<&Slot, CollateError> {
        let slot = self.slots().iter().find(|slot| same_key(&slot.key, key));
        slot.ok_or_else(|| CollateError::unknown_key(key, self.keys()))
    }

    pub(crate) fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// One slot for each key, in order, each with the memory that its key had before.
    pub(crate) fn arrange<'k>(&mut self, keys: impl Iterator<Item = &'k str>) -> &mut [Slot] {
        let mut count = 0;
        for key in keys {
            let known = self.slots[count..].iter().position(|slot| same_key(&slot.key, key));
            let place = known.map_or(self.slots.len(), |offset| count + offset);
            if known.is_none() {
                self.slots.push(Slot::default());
                self.slots[place].key = key.to_owned();
            }
            if place != count {
                self.slots.swap(count, place);
            }
            count += 1;
        }
        self.slots.truncate(count);
        &mut self.slots
    }
}

impl AsSample for Batch {
    fn add_fields<'a>(&'a self, sample: &mut Sample<'a>) {
        for (key, field) in self.iter() {
            if let Field::Custom(value) = field {
                sample.add(key, value);
            } else if let Some(tensor) = field.tensor() {
                sample.add(key, tensor);
            }
        }
    }
}

impl PartialEq for Batch {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Batch of {} ", self.len)?;
        f.debug_map().entries(self.iter()).finish()
    }
}
