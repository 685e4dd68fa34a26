//! Samples, turned into one column of values for each key.

use std::{iter, mem};

use tensorfeed_core_tensor::kernel::same_name;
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

    #[inline(always)]
    fn take(&mut self, value: &mut Value<'a>) {
        match (value, &mut *self) {
            (Value::Tensor(tensor), Values::Tensors(tensors)) => {
                tensors.extend(iter::once_with(|| mem::take(tensor)))
            }
            (value, _) => self.mix_in(mem::replace(value, Value::Tensor(Tensor::default()))),
        }
    }

    fn mix_in(&mut self, value: Value<'a>) {
        match self {
            Values::Mixed(values) => values.push(value),
            Values::Tensors(tensors) => {
                let mut values = Vec::with_capacity(tensors.capacity());
                values.extend(tensors.drain(..).map(Value::Tensor).chain([value]));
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
            sample.add_fields(&mut fields);
            columns.add(fields.fields_mut())?;
            fields.fields_mut().clear();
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
            let values = self.column(place, key).map_err(|cause| fail(key, cause))?;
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
    fn column(&mut self, place: usize, key: &'a str) -> Result<&mut Values<'a>, CollateError> {
        let place = match self.columns.get(place) {
            Some(column) if same_key(column.key, key) => place,
            _ => self.place_of(key)?,
        };
        let values = &mut self.columns[place].values;
        if values.len() > self.samples { Err(CollateCause::RepeatedKey.into()) } else { Ok(values) }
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
