//! The ops that take several values: `collate`, `flatten` and `dispatch`.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};
use tensorfeed::collate::{Collator, Field, Joined, Rule, flatten_into};
use tensorfeed::dispatch::{Binder, Inputs, Key, Mode};
use tensorfeed::tensor::{DType, PadMode, Scalar, Side, Tensor, TensorError, Value};
use tensorfeed::validate::{AxisPattern, Pattern, Port, Signature, TensorSpec};

use super::compare::Found;
use super::input::{Held, Layout, ValueData};
use super::op::{Stop, flag, set};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Collate {
    samples: Vec<SampleData>,
    fields: Option<BTreeMap<String, RuleData>>,
}

/// The fields, in the case's order.
struct SampleData(Vec<(String, ValueData)>);

impl<'de> Deserialize<'de> for SampleData {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = serde_json::Map::deserialize(deserializer)?.into_iter();
        let fields =
            fields.map(|(key, value)| ValueData::deserialize(value).map(|value| (key, value)));
        fields.collect::<Result<_, _>>().map(SampleData).map_err(de::Error::custom)
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleData {
    r#as: Option<Kind>,
    value: Option<Scalar>,
    side: Option<Side>,
    mode: Option<PadMode>,
    width: Option<usize>,
    multiple: Option<usize>,
    truncate: Option<bool>,
    axes: Option<Vec<isize>>,
    dtype: Option<DType>,
    like: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Stack,
}

impl RuleData {
    fn build(self) -> Rule {
        let rule = self.r#as.map_or(Rule::pad(), |Kind::Stack| Rule::stack());
        let rule = set(rule, self.value, Rule::value);
        let rule = set(rule, self.side, Rule::side);
        let rule = set(rule, self.mode, Rule::mode);
        let rule = set(rule, self.width, Rule::width);
        let rule = set(rule, self.multiple, Rule::multiple);
        let rule = flag(rule, self.truncate, |rule| rule.cut(Side::Right));
        let rule = set(rule, self.axes, Rule::axes);
        let rule = set(rule, self.dtype, Rule::dtype);
        set(rule, self.like, Rule::like)
    }
}

fn build_pairs<K>(
    pairs: &[(K, ValueData)],
    layout: Layout,
) -> Result<Vec<(&K, Held)>, TensorError> {
    pairs.iter().map(|(key, value)| Ok((key, value.build(layout)?))).collect()
}

impl Collate {
    pub(super) fn run(&self, layout: Layout) -> Result<Found, Stop> {
        let samples = self.samples.iter().map(|SampleData(fields)| build_pairs(fields, layout));
        let samples: Vec<_> = samples.collect::<Result<_, _>>()?;
        let rules = self.fields.iter().flatten();
        let mut collator = rules.fold(Collator::new(), |collator, (key, rule)| {
            collator.rule(key, rule.clone().build())
        });
        Ok(Found::members(
            collator.collate(&samples)?.iter().map(|(key, field)| (key, describe(field))),
        ))
    }
}

fn describe(field: Field<'_>) -> Found {
    let item = |value: &Value<'static>| match value {
        Value::Tensor(tensor) => Found::Tensor(tensor.clone()),
        Value::Scalar(scalar) => Found::plain(scalar),
        Value::Opaque(opaque) => Found::Refused(format!("{opaque:?} has no JSON form")),
    };
    let mut members =
        Vec::from_iter(field.tensor().map(|data| ("data", Found::Tensor(data.clone()))));
    match field {
        Field::List(values) => {
            members.push(("list", Found::List(values.iter().map(item).collect())))
        }
        Field::Padded(padded) => members.extend([
            ("lengths", Found::plain(padded.lengths())),
            ("relative", Found::Tensor(padded.relative_lengths().into())),
            ("mask", Found::tensor(padded.mask::<i64>())),
            ("positions", Found::tensor(padded.positions::<i64>())),
        ]),
        _ => {}
    }
    Found::members(members)
}

pub(super) fn flatten(sequences: &[Tensor<'_>]) -> Result<Found, Stop> {
    let mut joined = Joined::default();
    flatten_into(sequences, None, &mut joined)?;
    Ok(Found::members([
        ("data", Found::Tensor(joined.data().clone())),
        ("labels", Found::tensor(joined.labels::<i64>())),
        ("positions", Found::tensor(joined.positions::<i64>())),
        ("offsets", Found::plain(joined.offsets())),
        ("longest", Found::plain(joined.longest())),
    ]))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Dispatch {
    signature: Vec<PortData>,
    calls: Vec<Call>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PortData {
    name: String,
    dtype: DType,
    shape: Vec<Option<NumberOrName>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum NumberOrName {
    Number(usize),
    Name(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    Single(ValueData),
    Positional(Vec<ValueData>),
    Keyed(Vec<(NumberOrName, ValueData)>),
}

impl PortData {
    fn build(&self) -> Result<Port, Stop> {
        let axes = self.shape.iter().map(|axis| match axis {
            Some(NumberOrName::Number(size)) => AxisPattern::fixed(*size),
            Some(NumberOrName::Name(name)) => AxisPattern::FREE.named(name),
            None => AxisPattern::FREE,
        });
        Ok(Port::new(&self.name, TensorSpec::new(self.dtype, Pattern::new(axes)?)))
    }
}

impl Dispatch {
    pub(super) fn run(&self, layout: Layout, mode: Mode) -> Result<Found, Stop> {
        let Some((last, earlier)) = self.calls.split_last() else {
            return Err(Stop::Failed("there is no call".into()));
        };
        let ports: Vec<_> = self.signature.iter().map(PortData::build).collect::<Result<_, _>>()?;
        let mut binder = Binder::new(Signature::new(ports)?).mode(mode);
        for (number, call) in earlier.iter().enumerate() {
            if let Err(Stop::Refused(message) | Stop::Failed(message)) =
                call.run(&mut binder, layout)
            {
                return Err(Stop::Failed(format!(
                    "call {number}, before the last, was refused: {message}"
                )));
            }
        }
        last.run(&mut binder, layout)
    }
}

impl Call {
    fn run(&self, binder: &mut Binder, layout: Layout) -> Result<Found, Stop> {
        match self {
            Call::Single(value) => bind(binder, &Inputs::single(&value.build(layout)?)),
            Call::Positional(values) => {
                let values: Vec<_> =
                    values.iter().map(|value| value.build(layout)).collect::<Result<_, _>>()?;
                bind(binder, &Inputs::positional(&values))
            }
            Call::Keyed(pairs) => {
                let pairs = build_pairs(pairs, layout)?;
                let pairs = pairs.iter().map(|(key, value)| match key {
                    NumberOrName::Number(position) => (Key::Position(*position), value),
                    NumberOrName::Name(name) => (Key::Name(name), value),
                });
                bind(binder, &Inputs::keyed(pairs))
            }
        }
    }
}

fn bind(binder: &mut Binder, inputs: &Inputs<'_>) -> Result<Found, Stop> {
    let bound = binder.bind(inputs)?;
    let tensors =
        bound.iter().filter_map(|(port, _)| Some((port.name(), bound.tensor(port.name())?)));
    Ok(Found::members(
        tensors.map(|(name, tensor)| (name, Found::tensor(tensor.borrowed().into_owned()))),
    ))
}
