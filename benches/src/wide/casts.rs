//! Every pair of numeric dtypes, checked and lossy, beside a loop of `as` that checks nothing.

use anyhow::Result;
use half::{bf16, f16};
use tensorfeed::tensor::{CastMode, DType, Element, Tensor, with_number};

use super::{CAST_FAMILIES, Case, Run};
use crate::{output::Output, plain::refill, row::Row};

pub(super) fn features() -> Vec<(String, Run)> {
    let mut features = Vec::new();
    for (family, prefix) in CAST_FAMILIES.into_iter().enumerate() {
        for &from in DType::ALL.iter() {
            for &to in DType::ALL.iter().filter(|&&to| to != from) {
                let runs = with_number!(from, S => with_number!(to, T => runs::<S, T>(), str => continue), str => continue);
                features.push((format!("{prefix}{from}-{to}"), runs[family]));
            }
        }
    }
    features
}

fn runs<S: Plain, T: Plain>() -> [Run; 2] {
    [|case| pair::<S, T>(case, CastMode::Checked), |case| pair::<S, T>(case, CastMode::Lossy)]
}

#[inline(never)]
fn pair<S: Plain, T: Plain>(case: &mut Case, mode: CastMode) -> Result<Row> {
    let values = draw::<S>(case, T::DTYPE);
    race::<T>(case, &Tensor::from(&values), mode, &|out| {
        refill(out, values.iter().map(|&value| value.plainly()));
    })
}

/// Values that survive a cast to `to`.
#[inline(never)]
fn draw<S: Plain>(case: &mut Case, to: DType) -> Vec<S> {
    let most = if [S::DTYPE, to].contains(&DType::Bool) { 1 } else { 100 };
    case.data.values(case.cells, 0..=most).into_iter().map(u8::plainly).collect()
}

#[inline(never)]
fn race<T: Plain>(
    case: &Case,
    values: &Tensor,
    mode: CastMode,
    plain: &(dyn Fn(&mut Vec<T>) + Sync),
) -> Result<Row> {
    case.filling_erased(&|out| Ok(values.cast_into(T::DTYPE, mode, out)?), plain)
}

/// `as`, by way of a type that holds the source exactly. The optimiser takes the detour out.
trait Plain: Element + Output + Copy {
    fn plainly<T: Plain>(self) -> T;
    fn from_i64(value: i64) -> Self;
    fn from_u64(value: u64) -> Self;
    fn from_f32(value: f32) -> Self;
    fn from_f64(value: f64) -> Self;
}

macro_rules! plain {
    ($($($type:ty),* => $via:ident, |$value:ident| $from:expr;)*) => {$($(
        impl Plain for $type {
            fn plainly<T: Plain>(self) -> T { T::$via(self.into()) }
            fn from_i64($value: i64) -> Self { $from }
            fn from_u64($value: u64) -> Self { $from }
            fn from_f32($value: f32) -> Self { $from }
            fn from_f64($value: f64) -> Self { $from }
        }
    )*)*};
}

plain! {
    bool => from_u64, |value| is_not_zero(value);
    i8, i16, i32, i64 => from_i64, |value| value as Self;
    u8, u16, u32, u64 => from_u64, |value| value as Self;
    f16, bf16 => from_f32, |value| Self::from_f32(value.plainly());
    f32 => from_f32, |value| value as Self;
    f64 => from_f64, |value| value as Self;
}

fn is_not_zero<T: Default + PartialEq>(value: T) -> bool {
    value != T::default()
}
