//! The memory of one field, and how a column of values fills it.

use tensorfeed_core_tensor::kernel::Work;
use tensorfeed_core_tensor::{AsTensor, DType, Scalar, Tensor, Value, with_dtype};

use crate::columns::Values;
use crate::settings::Kind;
use crate::stacker::{Stacker, check_shapes, common_dtype};
use crate::{CollateCause, CollateError, Field, Padded};

/// It keeps the memory of every form, as a field may be stacked in one batch and listed in the next.
#[derive(Clone, Default)]
pub(crate) struct Slot {
    pub(crate) key: String,
    pub(crate) form: Form,
    /// Also holds the stacked and derived forms, whose padding tells only the batch axis.
    pub(crate) padded: Padded,
    list: Vec<Value<'static>>,
    /// The tensors of earlier lists, the first on top.
    spare: Vec<Tensor<'static>>,
}

#[derive(Clone, Default)]
pub(crate) enum Form {
    Padded,
    Stacked,
    Derived,
    #[default]
    List,
    Custom(Value<'static>),
}

impl Slot {
    pub(crate) fn field(&self) -> Field<'_> {
        match &self.form {
            Form::Padded => Field::Padded(&self.padded),
            Form::Stacked => Field::Stacked(&self.padded.data),
            Form::Derived => Field::Derived(&self.padded.data),
            Form::List => Field::List(&self.list),
            Form::Custom(value) => Field::Custom(value),
        }
    }

    pub(crate) fn padded(&self) -> Result<&Padded, CollateError> {
        match self.field() {
            Field::Padded(padded) => Ok(padded),
            other => Err(other.mistaken_for("a padded field").in_field(&self.key)),
        }
    }

    pub(crate) fn fill(
        &mut self,
        values: &Values<'_>,
        stacker: &Stacker<'_>,
    ) -> Result<(), CollateError> {
        let rule = stacker.rule;
        if let Some(setting) = rule.0.needs_axes().filter(|_| !values.have_axes()) {
            return Err(CollateCause::Conflict { setting, other: "values with no axis" }.into());
        }
        match (rule.0.kind, values) {
            (kind, Values::Sequences(list)) => {
                self.form = if kind == Kind::Pad { Form::Padded } else { Form::Stacked };
                if stacker.stack_sequences(&list.sequences(), &mut self.padded) {
                    return Ok(());
                }
                self.fill(&Values::Tensors(list.tensors()), stacker)
            }
            (Kind::Pad, Values::Tensors(rows)) if values.have_axes() => {
                self.form = Form::Padded;
                stacker.stack(rows, rule.ragged_axes(), &mut self.padded)
            }
            _ if lists(values, stacker) => values.with(|values| self.list(values, stacker)),
            (_, Values::Tensors(rows)) => self.stack(rows, stacker),
            (_, Values::Mixed(values)) => self.stack_mixed(values, stacker),
        }
    }

    fn stack(&mut self, rows: &[Tensor<'_>], stacker: &Stacker<'_>) -> Result<(), CollateError> {
        self.form = Form::Stacked;
        stacker.stack(rows, &[], &mut self.padded)
    }

    /// Plain numbers have no dtype of their own, and take that of any tensors among them.
    fn stack_mixed(
        &mut self,
        values: &[Value<'_>],
        stacker: &Stacker<'_>,
    ) -> Result<(), CollateError> {
        check_kinds(values)?;
        let mut tensors = values.iter().filter(|value| matches!(value, Value::Tensor(_)));
        let own_dtype = tensors.next().and_then(|value| Some(value.as_tensor().ok()?.dtype()));
        let dtype = stacker.dtype.or(own_dtype).unwrap_or_else(|| plain_dtype(values));
        if own_dtype.is_none() && stacker.only_casts() {
            return self.stack_plain(values, dtype, stacker);
        }
        let rows = values.iter().enumerate().map(|(sample, value)| {
            let row = match (value, stacker.dtype) {
                (Value::Scalar(scalar), None) => {
                    with_dtype!(dtype, T => scalar.to::<T>().map(Tensor::scalar))
                }
                _ => value.as_tensor(),
            };
            row.map_err(|cause| CollateError::at(sample, cause))
        });
        self.stack(&rows.collect::<Result<Vec<_>, _>>()?, stacker)
    }

    fn stack_plain(
        &mut self,
        values: &[Value<'_>],
        dtype: DType,
        stacker: &Stacker<'_>,
    ) -> Result<(), CollateError> {
        if let Some(value) = &stacker.rule.0.value {
            value.cast(dtype)?;
        }
        self.form = Form::Stacked;
        _ = self.padded.padding.reset(Default::default(), 0, 0);
        with_dtype!(dtype, T => self.padded.data.write(&[values.len()], Work::SMALL, |_, writer| {
            for (sample, scalar) in scalars(values).enumerate() {
                writer.push(scalar.to::<T>().map_err(|cause| CollateError::at(sample, cause))?);
            }
            Ok(())
        }))
    }

    fn list(&mut self, values: &[Value<'_>], stacker: &Stacker<'_>) -> Result<(), CollateError> {
        self.form = Form::List;
        self.spare.extend(self.list.drain(..).rev().filter_map(|value| match value {
            Value::Tensor(tensor) => Some(tensor),
            _ => None,
        }));
        let converts = stacker.rule.0.converts();
        for (sample, value) in values.iter().enumerate() {
            match value {
                Value::Scalar(scalar) if !converts => self.list.push(Value::Scalar(scalar.clone())),
                Value::Opaque(opaque) if !converts => self.list.push(Value::Opaque(opaque.clone())),
                _ => {
                    let mut out = self.spare.pop().unwrap_or_default();
                    let done = value.as_tensor().and_then(|row| stacker.convert(&row, &mut out));
                    // Even on failure, so that its memory is found again.
                    self.list.push(Value::Tensor(out));
                    done.map_err(|cause| CollateError::at(sample, cause))?;
                }
            }
        }
        Ok(())
    }
}

fn lists(values: &Values<'_>, stacker: &Stacker<'_>) -> bool {
    // Text is stacked where a dtype asks for that.
    let listed = |value: &Value<'_>| match value {
        Value::Scalar(Scalar::Text(_)) => stacker.dtype.is_none(),
        other => matches!(other, Value::Opaque(_)),
    };
    match (stacker.rule.0.kind, values) {
        (Kind::List, _) => true,
        (Kind::Pad, Values::Mixed(values)) => values.iter().all(listed),
        (Kind::StackOrList, Values::Tensors(rows)) => {
            check_shapes(rows, &[]).is_err()
                || (stacker.dtype.is_none() && common_dtype(rows).is_err())
        }
        (Kind::StackOrList, Values::Mixed(values)) => {
            values.iter().any(listed) || check_kinds(values).is_err()
        }
        _ => false,
    }
}

/// Demands that all values are of the first one's kind, and can be stacked.
fn check_kinds(values: &[Value<'_>]) -> Result<(), CollateError> {
    let kind = |value: &Value<'_>| match value {
        Value::Tensor(tensor) if tensor.rank() > 0 => "a tensor with axes",
        Value::Tensor(tensor) if tensor.dtype() == DType::Str => "text",
        Value::Scalar(Scalar::Text(_)) => "text",
        Value::Tensor(_) | Value::Scalar(_) => "a number",
        Value::Opaque(_) => "an opaque value",
    };
    let expected = match values.first() {
        None | Some(Value::Opaque(_)) => "a tensor, a number or text",
        Some(first) => kind(first),
    };
    match values.iter().map(kind).enumerate().find(|&(_, found)| found != expected) {
        Some((sample, found)) => {
            Err(CollateError::at(sample, CollateCause::Kind { expected, found }))
        }
        None => Ok(()),
    }
}

fn scalars<'v>(values: &'v [Value<'_>]) -> impl Iterator<Item = &'v Scalar> {
    values.iter().filter_map(|value| match value {
        Value::Scalar(scalar) => Some(scalar),
        _ => None,
    })
}

/// One large integer does not turn a field into `u64`: it is an error until the rule asks for that.
fn plain_dtype(values: &[Value<'_>]) -> DType {
    scalars(values).fold(DType::Bool, |dtype, scalar| match scalar {
        Scalar::Int(_) if dtype == DType::Bool => DType::I64,
        Scalar::Float(_) => DType::F64,
        Scalar::Text(_) => DType::Str,
        _ => dtype,
    })
}
