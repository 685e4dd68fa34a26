//! The one trait for "named tensors".

use std::collections::{BTreeMap, HashMap};
use std::{iter, mem};

use crate::kernel::SequenceList;
use crate::{AsTensor, IntoValue, TensorError, Value};

/// Values by key, in the order in which they were added.
///
/// A value that fails to convert keeps its error, which whoever reads the sample reports with the
/// key and the sample's index.
///
/// ```
/// use tensorfeed_core_tensor::Sample;
///
/// let wave = [0.5f32, -0.5];
/// let sample = Sample::new().with("id", "utt1").with("wave", &wave).with("label", 3);
/// assert_eq!(sample.len(), 3);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sample<'a> {
    fields: Vec<(&'a str, Result<Value<'a>, Box<TensorError>>)>,
}

impl<'a> Sample<'a> {
    /// The key of a sample that is just one tensor.
    pub const UNNAMED: &'static str = "";

    /// A sample with no fields.
    pub fn new() -> Self {
        Sample::default()
    }

    /// Adds a field.
    #[inline]
    pub fn with(mut self, key: &'a str, value: impl IntoValue<'a>) -> Self {
        self.add(key, value);
        self
    }

    /// Adds a field in place.
    #[inline(always)]
    pub fn add(&mut self, key: &'a str, value: impl IntoValue<'a>) -> &mut Self {
        // Unlike `push`, this makes room first, so that the value is built in its place.
        self.fields.extend(iter::once_with(|| (key, value.into_value().map_err(Box::new))));
        self
    }

    /// The number of fields.
    #[inline]
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// Whether it has no fields.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Removes every field, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        // A field's destructor is a call, which costs more than all else that a short row needs.
        while let Some((_, Ok(Value::Tensor(tensor)))) = self.fields.last()
            && tensor.data.is_slice()
            && !tensor.shape.spilled()
        {
            mem::forget(self.fields.pop());
        }
        self.fields.clear();
    }

    /// Each key with its value or its error, for a reader that cannot afford to move them.
    #[doc(hidden)]
    #[inline]
    pub fn fields_mut(&mut self) -> &mut Vec<(&'a str, Result<Value<'a>, Box<TensorError>>)> {
        &mut self.fields
    }

    /// Takes out each key with its value or its error, and leaves the sample empty for reuse.
    #[inline]
    pub fn drain(
        &mut self,
    ) -> impl ExactSizeIterator<Item = (&'a str, Result<Value<'a>, Box<TensorError>>)> {
        self.fields.drain(..)
    }
}

/// Anything that can be seen as a [`Sample`]: maps, lists of pairs, a struct through
/// [`impl_sample`](crate::impl_sample), or one tensor, whose key is [`Sample::UNNAMED`].
pub trait AsSample {
    /// Adds each field to `sample`, borrowing its data.
    fn add_fields<'a>(&'a self, sample: &mut Sample<'a>);

    /// Adds the sample to `list` if it is one sequence with no key, which spares a [`Sample`].
    #[doc(hidden)]
    #[inline(always)]
    fn add_unnamed<'a>(&'a self, _list: &mut SequenceList<'a>) -> bool {
        false
    }
}

/// Makes a struct a sample, with the named fields as its keys. Nothing is copied.
///
/// ```
/// struct Utterance { id: String, wave: Vec<f32>, speaker: u32 }
///
/// tensorfeed_core_tensor::impl_sample!(Utterance { id, wave, speaker });
/// ```
#[macro_export]
macro_rules! impl_sample {
    ($type:ty { $($field:ident),+ $(,)? }) => {
        impl $crate::AsSample for $type {
            fn add_fields<'sample>(&'sample self, sample: &mut $crate::Sample<'sample>) {
                $(
                    let key = const {
                        match stringify!($field) {
                            raw if matches!(raw.as_bytes(), [b'r', b'#', ..]) => raw.split_at(2).1,
                            key => key,
                        }
                    };
                    sample.add(key, &self.$field);
                )+
            }
        }
    };
}

impl<T: AsTensor + ?Sized> AsSample for T {
    #[inline]
    fn add_fields<'a>(&'a self, sample: &mut Sample<'a>) {
        sample.add(Sample::UNNAMED, self);
    }

    #[inline(always)]
    fn add_unnamed<'a>(&'a self, list: &mut SequenceList<'a>) -> bool {
        matches!(&self.as_value(), Ok(Value::Tensor(tensor)) if list.push(tensor))
    }
}

impl AsSample for Sample<'_> {
    fn add_fields<'a>(&'a self, sample: &mut Sample<'a>) {
        for (key, value) in &self.fields {
            match value {
                Ok(value) => _ = sample.add(key, value),
                Err(error) => sample.fields.push((key, Err(error.clone()))),
            }
        }
    }
}

macro_rules! pairs {
    ($([$($generics:tt)*] $pairs:ty),*) => {$(
        impl<K: AsRef<str>, V: AsTensor, $($generics)*> AsSample for $pairs {
            fn add_fields<'a>(&'a self, sample: &mut Sample<'a>) {
                for (key, value) in self {
                    sample.add(key.as_ref(), value);
                }
            }
        }
    )*};
}
pairs!([S] HashMap<K, V, S>, [] BTreeMap<K, V>, [] Vec<(K, V)>, [] [(K, V)], [const N: usize] [(K, V); N]);
