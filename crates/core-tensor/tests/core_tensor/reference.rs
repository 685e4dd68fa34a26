//! What each operation means, one element at a time and with none of the crate's logic.

use std::iter::zip;

use tensorfeed_core_tensor::{
    CastMode, DType, Element, Frame, PadMode, Scalar, Side, Tensor, TensorError, bf16, f16,
    with_dtype,
};

/// Moves values that a type holds exactly in and out of it.
pub(crate) trait Exact: Element {
    fn of(value: &Scalar) -> Self;
    fn scalar(&self) -> Scalar;
}

macro_rules! exact {
    ($($($type:ty)*: $kind:ident, |$value:ident| $of:expr, $scalar:expr;)*) => {$($(
        impl Exact for $type {
            fn of(value: &Scalar) -> Self {
                let Scalar::$kind($value) = value else { panic!("{value} is of another kind") };
                $of
            }

            fn scalar(&self) -> Scalar {
                let $value = self;
                Scalar::$kind($scalar)
            }
        }
    )*)*};
}

exact! {
    bool: Bool, |value| *value, *value;
    i8 i16 i32 i64 u8 u16 u32 u64: Int, |value| (*value).try_into().unwrap(), (*value).into();
    f16 bf16: Float, |value| Self::from_f32(*value as f32), value.to_f64();
    f32: Float, |value| *value as f32, f64::from(*value);
    f64: Float, |value| *value, *value;
    String: Text, |value| value.clone(), value.clone();
}

/// A float type's digits, and the exponents of its smallest normal and its largest value.
fn format(dtype: DType) -> Option<(i32, i32, i32)> {
    match dtype {
        DType::F16 => Some((11, -14, 15)),
        DType::Bf16 => Some((8, -126, 127)),
        DType::F32 => Some((24, -126, 127)),
        DType::F64 => Some((53, -1022, 1023)),
        _ => None,
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn round_float(value: f64, (digits, lowest, highest): (i32, i32, i32)) -> f64 {
    if digits == 53 || !value.is_finite() {
        return value;
    }
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    let spacing = power_of_two(exponent.max(lowest) + 1 - digits);
    let rounded = (value / spacing).round_ties_even() * spacing;
    if rounded.abs() < power_of_two(highest + 1) { rounded } else { f64::INFINITY.copysign(value) }
}

fn round_integer(value: i128, digits: i32) -> i128 {
    let spacing = 1 << (128 - value.abs().leading_zeros() as i32 - digits).max(0);
    let (steps, rest) = (value.div_euclid(spacing), value.rem_euclid(spacing));
    let up = 2 * rest > spacing || (2 * rest == spacing && steps % 2 != 0);
    (steps + i128::from(up)) * spacing
}

/// A number under the lossy rule, and whether the checked rule gives it too.
pub(crate) fn convert(value: &Scalar, dtype: DType) -> (Scalar, bool) {
    let values = 1i128 << (8 * dtype.size()).min(64);
    let lowest = if dtype.name().starts_with('i') { -values / 2 } else { 0 };
    match (value, format(dtype)) {
        (Scalar::Text(_), _) => (value.clone(), true),
        (&Scalar::Bool(value), _) => convert(&Scalar::Int(value.into()), dtype),
        (&Scalar::Int(value), Some(format)) => {
            let rounded = round_float(round_integer(value, format.0) as f64, format);
            (Scalar::Float(rounded), rounded as i128 == value)
        }
        (&Scalar::Float(value), Some(format)) => {
            let rounded = round_float(value, format);
            (Scalar::Float(rounded), rounded.is_finite() == value.is_finite())
        }
        (&Scalar::Int(value), None) if dtype == DType::Bool => {
            (Scalar::Bool(value != 0), value == 0 || value == 1)
        }
        (&Scalar::Float(value), None) if dtype == DType::Bool => {
            (Scalar::Bool(value != 0.0), value == 0.0 || value == 1.0)
        }
        (&Scalar::Int(value), None) => {
            let wrapped = (value - lowest).rem_euclid(values) + lowest;
            (Scalar::Int(wrapped), wrapped == value)
        }
        (&Scalar::Float(value), None) => {
            let saturated = (value as i128).clamp(lowest, lowest + values - 1);
            (Scalar::Int(saturated), value.fract() == 0.0 && saturated == value as i128)
        }
    }
}

/// Every index of a shape, in row-major order.
pub(crate) fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(move |mut position: usize| {
        let mut index = shape.to_vec();
        for size in index.iter_mut().rev() {
            (*size, position) = (position % *size, position / *size);
        }
        index
    })
}

/// A tensor as a list of its values, in row-major order.
#[derive(Clone, Debug)]
pub(crate) struct Plain {
    pub(crate) dtype: DType,
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Vec<Scalar>,
}

impl Plain {
    pub(crate) fn new(dtype: DType, shape: &[usize], at: impl Fn(&[usize]) -> Scalar) -> Self {
        let values = indices(shape).map(|index| at(&index)).collect();
        Plain { dtype, shape: shape.to_vec(), values }
    }

    pub(crate) fn at(&self, index: &[usize]) -> Scalar {
        let position = zip(index, &self.shape).fold(0, |position, (at, size)| position * size + at);
        self.values[position].clone()
    }

    pub(crate) fn tensor(&self) -> Tensor<'static> {
        with_dtype!(self.dtype, T => {
            Tensor::new(&self.shape, Vec::from_iter(self.values.iter().map(T::of))).unwrap()
        })
    }

    /// Also tells the two zeros apart.
    #[track_caller]
    pub(crate) fn assert_is(&self, tensor: &Tensor<'_>, case: &dyn std::fmt::Debug) {
        assert_eq!((tensor.dtype(), tensor.shape()), (self.dtype, &self.shape[..]), "{case:?}");
        let found: Vec<_> = with_dtype!(self.dtype, T => {
            tensor.view::<T>().unwrap().iter().map(T::scalar).collect()
        });
        for (position, pair) in zip(&found, &self.values).enumerate() {
            let same = match pair {
                (Scalar::Float(a), Scalar::Float(b)) if !b.is_nan() => a.to_bits() == b.to_bits(),
                (a, b) => a == b,
            };
            assert!(same, "(found, expected) is {pair:?} at position {position} of {case:?}");
        }
    }
}

/// All that a [`Frame`] is told.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) dtype: DType,
    /// In the input's axis order.
    pub(crate) widths: Vec<usize>,
    pub(crate) order: Vec<usize>,
    pub(crate) cast_mode: CastMode,
    pub(crate) side: Side,
    pub(crate) cut: Option<Side>,
    pub(crate) pad_mode: PadMode,
    pub(crate) pad_value: Option<Scalar>,
    pub(crate) scale: Option<(usize, Vec<f64>, Vec<f64>)>,
}

impl Rule {
    pub(crate) fn cast(dtype: DType, shape: &[usize], cast_mode: CastMode) -> Self {
        Rule {
            dtype,
            widths: shape.to_vec(),
            order: (0..shape.len()).collect(),
            cast_mode,
            side: Side::Right,
            cut: None,
            pad_mode: PadMode::Constant,
            pad_value: None,
            scale: None,
        }
    }

    pub(crate) fn frame(&self) -> Frame {
        let order: Vec<_> = self.order.iter().map(|&axis| axis as isize).collect();
        let mut frame = Frame::new(self.dtype, &self.widths).order(&order).unwrap();
        if let Some(value) = &self.pad_value {
            frame = frame.pad_value(value).unwrap();
        }
        if let Some((axis, scale, shift)) = &self.scale {
            frame = frame.scale(*axis as isize, scale, shift).unwrap();
        }
        frame.cast_mode(self.cast_mode).side(self.side).cut(self.cut).pad_mode(self.pad_mode)
    }

    pub(crate) fn shape(&self) -> Vec<usize> {
        self.order.iter().map(|&axis| self.widths[axis]).collect()
    }

    /// What is wrong with an input, whatever its values.
    pub(crate) fn refusal(&self, input: &Plain) -> Option<TensorError> {
        if (input.dtype == DType::Str) != (self.dtype == DType::Str) {
            return Some(TensorError::TextAndNumbers { from: input.dtype, to: self.dtype });
        }
        self.order.iter().find_map(|&axis| match (input.shape[axis], self.widths[axis]) {
            (size, width) if size > width && self.cut.is_none() => {
                Some(TensorError::TooLong { axis, size, width })
            }
            (0, 1..) if self.pad_mode != PadMode::Constant => {
                Some(TensorError::NothingToRepeat { axis })
            }
            _ => None,
        })
    }

    pub(crate) fn place(&self, input: &Plain) -> Result<Plain, TensorError> {
        self.refusal(input).map_or(Ok(()), Err)?;
        let zero = with_dtype!(self.dtype, T => T::default().scalar());
        let pad = convert(self.pad_value.as_ref().unwrap_or(&zero), self.dtype).0;
        let (dtype, shape) = (self.dtype, self.shape());
        let element = |output_index: Vec<usize>| {
            let mut index = vec![0; shape.len()];
            let mut channel = 0;
            for (&axis, at) in zip(&self.order, output_index) {
                let Some(source) = self.source(at, input.shape[axis], self.widths[axis]) else {
                    return Ok(pad.clone());
                };
                index[axis] = source;
                if self.scale.as_ref().is_some_and(|scale| scale.0 == axis) {
                    channel = at;
                }
            }
            let value = input.at(&index);
            match (&self.scale, convert(&value, dtype)) {
                (None, (converted, true)) => Ok(converted),
                (None, (converted, _)) if self.cast_mode == CastMode::Lossy => Ok(converted),
                (None, _) => Err(TensorError::Inexact { value, index, dtype }),
                (Some((_, scale, shift)), _) => {
                    let terms = [scale, shift].map(|terms| terms[channel % terms.len()]);
                    let scaled = self.scaled(&value, input.dtype, terms);
                    scaled.ok_or(TensorError::InexactScaled { value, index, dtype })
                }
            }
        };
        let values = indices(&shape).map(element).collect::<Result<_, _>>()?;
        Ok(Plain { dtype, shape, values })
    }

    /// The input index behind an output index, along one axis.
    fn source(&self, at: usize, size: usize, width: usize) -> Option<usize> {
        let kept = size.min(width) as isize;
        let skipped = if self.cut == Some(Side::Left) { size - kept as usize } else { 0 };
        let mut at = at as isize - if self.side == Side::Left { width as isize - kept } else { 0 };
        while !(0..kept).contains(&at) {
            at = match self.pad_mode {
                PadMode::Constant => return None,
                PadMode::Wrap => at.rem_euclid(kept),
                PadMode::Reflect if kept > 1 && at < 0 => -at,
                PadMode::Reflect if kept > 1 => 2 * (kept - 1) - at,
                PadMode::Edge | PadMode::Reflect => at.clamp(0, kept - 1),
            };
        }
        Some(skipped + at as usize)
    }

    fn scaled(&self, value: &Scalar, from: DType, [scale, shift]: [f64; 2]) -> Option<Scalar> {
        let value = f64::of(&convert(value, DType::F64).0);
        let scaled = if (from.size() <= 2 || from == DType::F32) && self.dtype != DType::F64 {
            f64::from(value as f32 * scale as f32 + shift as f32)
        } else {
            value * scale + shift
        };
        let (converted, survives) = convert(&Scalar::Float(scaled), self.dtype);
        (survives && (scaled.is_finite() || !value.is_finite())).then_some(converted)
    }
}
