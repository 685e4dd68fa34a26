//! Samples, turned into one column of values for each key.

use std::mem;

use tensorfeed_core_tensor::{Sample, Tensor, TensorError, Value};

use crate::{CollateCause, CollateError};

/// Every sample's value for one key.
pub(crate) struct Column<'a> {
    pub(crate) key: &'a str,
    pub(crate) values: Values<'a>,
}

/// Tensors are kept in the form that the kernel takes, until a value comes that is none.
pub(crate) enum Values<'a> {
    Tensors(Vec<Tensor<'a>>),
    Mixed(Vec<Value<'a>>),
}

impl<'a> Values<'a> {
    #[inline]
    fn len(&self) -> usize {
        match self {
            Values::Tensors(tensors) => tensors.len(),
            Values::Mixed(values) => values.len(),
        }
    }

    #[inline]
    fn push(&mut self, value: Value<'a>) {
        match (&mut *self, value) {
            (Values::Tensors(tensors), Value::Tensor(tensor)) => tensors.push(tensor),
            (Values::Mixed(values), value) => values.push(value),
            (Values::Tensors(tensors), value) => {
                let mut values = Vec::with_capacity(tensors.capacity());
                values.extend(mem::take(tensors).into_iter().map(Value::Tensor).chain([value]));
                *self = Values::Mixed(values);
            }
        }
    }

    /// Whether any is a tensor with an axis.
    pub(crate) fn have_axes(&self) -> bool {
        match self {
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
    pub(crate) fn new(expected_samples: usize) -> Self {
        // An iterator's hint is not to be trusted with memory.
        const MAX_ROOM: usize = 1 << 12;
        Columns { columns: Vec::new(), samples: 0, room: expected_samples.min(MAX_ROOM) }
    }

    /// Moves a sample's values to their columns.
    #[inline]
    pub(crate) fn add(&mut self, sample: &mut Sample<'a>) -> Result<(), CollateError> {
        let (number, keys) = (self.samples, sample.len());
        for (place, (key, value)) in sample.drain().enumerate() {
            self.push(place, key, value).map_err(|error| error.at_sample(number).in_field(key))?;
        }
        if keys < self.columns.len()
            && let Some(column) = self.columns.iter().find(|column| column.values.len() == number)
        {
            return Err(CollateError::at(number, CollateCause::MissingKey).in_field(column.key));
        }
        self.samples += 1;
        Ok(())
    }

    #[inline]
    fn push(
        &mut self,
        place: usize,
        key: &'a str,
        value: Result<Value<'a>, Box<TensorError>>,
    ) -> Result<(), CollateError> {
        // Samples of one type have their keys in one order, and mostly at one address.
        let place = match self.columns.get(place) {
            Some(column) if std::ptr::eq(column.key, key) || column.key == key => place,
            _ => self.place_of(key)?,
        };
        let values = &mut self.columns[place].values;
        if values.len() > self.samples {
            return Err(CollateCause::RepeatedKey.into());
        }
        values.push(value.map_err(|cause| *cause)?);
        Ok(())
    }

    fn place_of(&mut self, key: &'a str) -> Result<usize, CollateError> {
        match self.position(key) {
            Some(place) => Ok(place),
            None if self.samples > 0 => Err(CollateCause::ExtraKey.into()),
            None => {
                let values = Values::Tensors(Vec::with_capacity(self.room));
                self.columns.push(Column { key, values });
                Ok(self.columns.len() - 1)
            }
        }
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.keys().position(|known| known == key)
    }

    /// The place of a key that a rule or a derived field names.
    pub(crate) fn require(&self, key: &str) -> Result<usize, CollateError> {
        self.position(key).ok_or_else(|| CollateError::unknown_key(key, self.keys()))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.columns.iter().map(|column| column.key)
    }
}
