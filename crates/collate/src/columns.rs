//! Samples, turned into one column of values for each key.

use std::{iter, mem};

use tensorfeed_core_tensor::kernel::{SequenceList, same_name};
use tensorfeed_core_tensor::{AsSample, Sample, Tensor, TensorError, Value};

use crate::{CollateCause, CollateError};

/// A struct's keys have one address in every sample.
#[inline]
pub(crate) fn same_key(a: &str, b: &str) -> bool {
    std::ptr::eq(a, b) || same_name(a, b)
}

/// Every sample's value for one key.
pub(crate) struct Column<'a> {
    pub(crate) key: &'a str,
    pub(crate) values: Values<'a>,
}

/// Values are kept in the quickest form that suits all of them so far.
pub(crate) enum Values<'a> {
    Sequences(SequenceList<'a>),
    Tensors(Vec<Tensor<'a>>),
    Mixed(Vec<Value<'a>>),
}

impl<'a> Values<'a> {
    /// An empty column for values like `first`.
    fn new(first: Option<&Value<'_>>, room: usize) -> Self {
        match first {
            Some(Value::Tensor(first)) if SequenceList::suits(first) => {
                Values::Sequences(SequenceList::new(first.dtype(), room))
            }
            Some(Value::Tensor(_)) => Values::Tensors(Vec::with_capacity(room)),
            _ => Values::Mixed(Vec::with_capacity(room)),
        }
    }

    #[inline]
    fn len(&self) -> usize {
        match self {
            Values::Sequences(list) => list.sequences().lengths().len(),
            Values::Tensors(tensors) => tensors.len(),
            Values::Mixed(values) => values.len(),
        }
    }

    #[inline(always)]
    fn take(&mut self, value: &mut Value<'a>) {
        let is_taken = match (&mut *value, &mut *self) {
            (Value::Tensor(tensor), Values::Sequences(list)) => list.push(tensor),
            (Value::Tensor(tensor), Values::Tensors(tensors)) => {
                tensors.extend(iter::once_with(|| mem::take(tensor)));
                true
            }
            _ => false,
        };
        if !is_taken {
            self.mix_in(value);
        }
    }

    fn mix_in(&mut self, value: &mut Value<'a>) {
        *self = match self {
            Values::Sequences(list) => Values::Tensors(list.tensors()),
            Values::Tensors(tensors) => {
                let mut values = Vec::with_capacity(tensors.capacity());
                values.extend(tensors.drain(..).map(Value::Tensor));
                Values::Mixed(values)
            }
            Values::Mixed(values) => {
                return values.push(mem::replace(value, Value::Tensor(Tensor::default())));
            }
        };
        self.take(value);
    }

    /// Whether any is a tensor with an axis.
    pub(crate) fn have_axes(&self) -> bool {
        match self {
            Values::Sequences(_) => true,
            Values::Tensors(tensors) => tensors.iter().any(|tensor| tensor.rank() > 0),
            Values::Mixed(values) => {
                values.iter().any(|value| matches!(value, Value::Tensor(row) if row.rank() > 0))
            }
        }
    }

    /// Calls `read` with the values in one form.
    pub(crate) fn with<R>(&self, read: impl FnOnce(&[Value<'_>]) -> R) -> R {
        match self {
            Values::Mixed(values) => read(values),
            Values::Tensors(tensors) => {
                read(&Vec::from_iter(tensors.iter().map(Tensor::borrowed).map(Value::Tensor)))
            }
            Values::Sequences(list) => Values::Tensors(list.tensors()).with(read),
        }
    }
}

/// The columns, in the first sample's key order.
pub(crate) struct Columns<'a> {
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) samples: usize,
    room: usize,
}

impl<'a> Columns<'a> {
    #[inline]
    pub(crate) fn gather(
        samples: impl Iterator<Item = &'a (impl AsSample + ?Sized + 'a)>,
    ) -> Result<Self, CollateError> {
        // An iterator's hint is not to be trusted with much memory.
        const MAX_ROOM: usize = 1 << 16;
        let room = samples.size_hint().0.min(MAX_ROOM);
        let mut columns = Columns { columns: Vec::new(), samples: 0, room };
        let mut fields = Sample::new();
        for sample in samples {
            if let [Column { key: Sample::UNNAMED, values: Values::Sequences(list) }] =
                &mut columns.columns[..]
                && sample.add_unnamed(list)
            {
                columns.samples += 1;
                continue;
            }
            sample.add_fields(&mut fields);
            columns.add(fields.fields_mut())?;
            fields.clear();
        }
        Ok(columns)
    }

    /// Moves a sample's values to their columns.
    #[inline(always)]
    fn add(
        &mut self,
        fields: &mut [(&'a str, Result<Value<'a>, Box<TensorError>>)],
    ) -> Result<(), CollateError> {
        let (sample, count) = (self.samples, fields.len());
        let fail = |key, cause: CollateError| cause.at_sample(sample).in_field(key);
        for (place, &mut (key, ref mut value)) in fields.iter_mut().enumerate() {
            let values =
                self.column(place, key, value.as_ref().ok()).map_err(|cause| fail(key, cause))?;
            match value {
                Ok(value) => values.take(value),
                Err(cause) => return Err(fail(key, (**cause).clone().into())),
            }
        }
        if count < self.columns.len()
            && let Some(lacking) = self.columns.iter().find(|it| it.values.len() == sample)
        {
            return Err(fail(lacking.key, CollateCause::MissingKey.into()));
        }
        self.samples += 1;
        Ok(())
    }

    /// The column that is waiting for a key's value. Samples of one type have it at one `place`.
    #[inline(always)]
    fn column(
        &mut self,
        place: usize,
        key: &'a str,
        value: Option<&Value<'_>>,
    ) -> Result<&mut Values<'a>, CollateError> {
        let place = match self.columns.get(place) {
            Some(column) if same_key(column.key, key) => place,
            _ => self.place_of(key, value)?,
        };
        let values = &mut self.columns[place].values;
        if values.len() > self.samples { Err(CollateCause::RepeatedKey.into()) } else { Ok(values) }
    }

    fn place_of(&mut self, key: &'a str, value: Option<&Value<'_>>) -> Result<usize, CollateError> {
        match self.position(key) {
            Some(place) => Ok(place),
            None if self.samples > 0 => Err(CollateCause::ExtraKey.into()),
            None => {
                self.columns.push(Column { key, values: Values::new(value, self.room) });
                Ok(self.columns.len() - 1)
            }
        }
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.keys().position(|known| same_key(known, key))
    }

    /// The place of a key that a rule or a derived field names.
    pub(crate) fn require(&self, key: &str) -> Result<usize, CollateError> {
        self.position(key).ok_or_else(|| CollateError::unknown_key(key, self.keys()))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.columns.iter().map(|column| column.key)
    }
}
