//! Each `op`'s arguments, and the call that they stand for.

use serde::Deserialize;
use serde_json::json;
use tensorfeed::dispatch::Mode;
use tensorfeed::remap::{Format, RemapOptions, Table, Vocab};
use tensorfeed::shape::{broadcast, broadcast_to, sum_to};
use tensorfeed::tensor::{CastMode, DType, Scalar, Side};
use tensorfeed::transform::{
    Concatenate, Fill, Index, Mask, OneHot, PadEnd, Relation, Slice, TypeCast,
};
use tensorfeed::validate::parameter;

use super::batches::{Collate, Dispatch, flatten};
use super::compare::Found;
use super::input::{Layout, TensorData, build_all};

/// Why a call gave nothing.
pub(super) enum Stop {
    /// The library returned this error.
    Refused(String),
    /// The case fails, whatever it expects.
    Failed(String),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Stop::Refused(error.to_string())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Op {
    Cast {
        tensor: TensorData,
        to: DType,
        mode: CastMode,
    },
    Broadcast {
        shapes: Vec<Vec<usize>>,
    },
    BroadcastTo {
        tensor: TensorData,
        shape: Vec<usize>,
    },
    SumTo {
        tensor: TensorData,
        shape: Vec<usize>,
    },
    Check {
        check: Check,
        name: String,
        value: Parameter,
        within: Option<(Scalar, Scalar)>,
    },
    OneHot {
        tensor: TensorData,
        classes: Scalar,
        smoothing: Scalar,
        dtype: DType,
    },
    Fill {
        tensor: TensorData,
        value: Scalar,
    },
    Slice {
        tensor: TensorData,
        index: Vec<Index>,
    },
    Mask {
        tensor: TensorData,
        relation: Relation,
        constant: Scalar,
        dtype: DType,
    },
    PadEnd {
        tensor: TensorData,
        shape: Vec<Option<Scalar>>,
        value: Option<Scalar>,
        truncate: Option<bool>,
    },
    Concatenate {
        tensors: Vec<TensorData>,
        axis: isize,
        prepend: Option<TensorData>,
        append: Option<TensorData>,
    },
    Remap {
        table: Vec<(Scalar, Scalar)>,
        tensor: TensorData,
        dtype: DType,
        default: Option<i64>,
        column: Option<isize>,
        as_column: Option<bool>,
    },
    Vocab {
        format: Format,
        text: String,
    },
    Collate(Collate),
    Flatten {
        sequences: Vec<TensorData>,
    },
    Dispatch(Dispatch),
}

/// Applies a builder's method if the case has its argument.
pub(super) fn set<B, A>(builder: B, argument: Option<A>, method: impl FnOnce(B, A) -> B) -> B {
    match argument {
        Some(argument) => method(builder, argument),
        None => builder,
    }
}

/// Applies a builder's method if the case has its flag set.
pub(super) fn flag<B>(builder: B, flag: Option<bool>, method: impl FnOnce(B) -> B) -> B {
    if flag == Some(true) { method(builder) } else { builder }
}

impl Op {
    /// Only `dispatch` heeds the mode.
    pub(super) fn modes(&self) -> &'static [Mode] {
        if matches!(self, Op::Dispatch(_)) { &[Mode::Share, Mode::Copy] } else { &[Mode::Share] }
    }

    pub(super) fn run(&self, layout: Layout, mode: Mode) -> Result<Found, Stop> {
        Ok(Found::Tensor(match self {
            Op::Cast { tensor, to, mode } => {
                let cast =
                    flag(TypeCast::new(*to), Some(*mode == CastMode::Lossy), TypeCast::lossy);
                cast.apply(&tensor.build(layout)?)?
            }
            Op::BroadcastTo { tensor, shape } => {
                broadcast_to(&tensor.build(layout)?, shape)?.into_owned()?
            }
            Op::SumTo { tensor, shape } => sum_to(&tensor.build(layout)?, shape)?,
            Op::OneHot { tensor, classes, smoothing, dtype } => {
                // Loading it leaves a negative or fractional count for the library to refuse.
                let stored = json!({ "classes": classes, "smoothing": smoothing, "dtype": dtype });
                OneHot::deserialize(stored)?.apply(&tensor.build(layout)?)?
            }
            Op::Fill { tensor, value } => Fill::new(value.clone()).apply(&tensor.build(layout)?)?,
            Op::Slice { tensor, index } => {
                Slice::new(index.clone())?.apply(&tensor.build(layout)?)?.into_owned()?
            }
            Op::Mask { tensor, relation, constant, dtype } => {
                Mask::new(*relation, constant.clone())
                    .dtype(*dtype)?
                    .apply(&tensor.build(layout)?)?
            }
            Op::PadEnd { tensor, shape, value, truncate } => {
                // Loading it leaves a negative size for the library to refuse.
                let pad_end = PadEnd::deserialize(json!({ "shape": shape }))?;
                let pad_end = set(pad_end, value.clone(), PadEnd::value);
                flag(pad_end, *truncate, |it| it.cut(Side::Right)).apply(&tensor.build(layout)?)?
            }
            Op::Concatenate { tensors, axis, prepend, append } => {
                let mut concatenate = Concatenate::new(*axis);
                if let Some(tensor) = prepend {
                    concatenate = concatenate.prepend(&tensor.build(layout)?)?;
                }
                if let Some(tensor) = append {
                    concatenate = concatenate.append(&tensor.build(layout)?)?;
                }
                concatenate.join(&build_all(tensors, layout)?)?
            }
            Op::Remap { table, tensor, dtype, default, column, as_column } => {
                let table = set(Table::from_pairs(table.clone())?, *default, Table::default_id);
                let options = set(RemapOptions::new(*dtype), *column, RemapOptions::column);
                table.remap_tensor(
                    &tensor.build(layout)?,
                    flag(options, *as_column, RemapOptions::as_column),
                )?
            }
            Op::Vocab { format, text } => {
                return Ok(Found::plain(Vec::from_iter(Vocab::parse(text, *format)?.iter())));
            }
            Op::Broadcast { shapes } => return plan(shapes),
            Op::Check { check, name, value, within } => {
                return check.run(name, value.clone(), within.clone()).map(|()| Found::plain(true));
            }
            Op::Collate(collate) => return collate.run(layout),
            Op::Flatten { sequences } => return flatten(&build_all(sequences, layout)?),
            Op::Dispatch(dispatch) => return dispatch.run(layout, mode),
        }))
    }
}

fn plan(shapes: &[Vec<usize>]) -> Result<Found, Stop> {
    let plan = broadcast(&Vec::from_iter(shapes.iter().map(Vec::as_slice)))?;
    let reduce_axes = plan.operands().map(|operand| Vec::from_iter(operand.reduce_axes()));
    Ok(Found::members([
        ("shape", Found::plain(plan.shape())),
        ("aligned", Found::plain(Vec::from_iter(plan.operands().map(|operand| operand.aligned())))),
        ("tiles", Found::plain(Vec::from_iter(plan.operands().map(|operand| operand.tiles())))),
        ("reduce_axes", Found::plain(Vec::from_iter(reduce_axes))),
    ]))
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Check {
    U8,
    U32,
    U64,
    PositiveI32,
    NonNegativeI64,
    NonNegativeF32,
    NonNegativeF64,
    Positive,
    Within,
    Interval,
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub(super) enum Parameter {
    One(Scalar),
    Pair(Scalar, Scalar),
}

impl Check {
    fn run(
        self,
        name: &str,
        value: Parameter,
        within: Option<(Scalar, Scalar)>,
    ) -> Result<(), Stop> {
        let bounds = within.map(|(min, max)| min..=max);
        let value = match (self, value) {
            (Check::Interval, Parameter::Pair(start, end)) => {
                let bounds = bounds.unwrap_or(f64::NEG_INFINITY.into()..=f64::INFINITY.into());
                return Ok(parameter::interval(name, (start, end), bounds)?);
            }
            (_, Parameter::One(value)) => value,
            _ => return Err(Stop::Failed("only `interval` takes a pair".into())),
        };
        match self {
            Check::U8 => _ = parameter::u8(name, value.clone())?,
            Check::U32 => _ = parameter::u32(name, value.clone())?,
            Check::U64 => _ = parameter::u64(name, value.clone())?,
            Check::PositiveI32 => _ = parameter::positive_i32(name, value.clone())?,
            Check::NonNegativeI64 => _ = parameter::non_negative_i64(name, value.clone())?,
            Check::NonNegativeF32 => _ = parameter::non_negative_f32(name, value.clone())?,
            Check::NonNegativeF64 => _ = parameter::non_negative_f64(name, value.clone())?,
            Check::Positive => parameter::positive(name, value.clone())?,
            Check::Within if bounds.is_some() => {}
            Check::Within => return Err(Stop::Failed("the bounds, `within`, are missing".into())),
            Check::Interval => return Err(Stop::Failed("`interval` takes a pair".into())),
        }
        Ok(bounds.map_or(Ok(()), |bounds| parameter::within(name, value, bounds))?)
    }
}
