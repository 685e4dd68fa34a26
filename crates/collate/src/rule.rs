//! How one field is collated.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::{CastMode, DType, PadMode, Scalar, Side, resolve_index};

use crate::CollateError;
use crate::settings::{Kind, Scale, Settings};

/// How the samples' values for one key become a field of the batch.
///
/// Axes are numbered as in a sample, and negative ones count from the end. A rule is serde data:
/// `as` names its constructor, and the other keys are named after the methods that set them. It is
/// checked when it is used or loaded.
///
/// ```
/// # use tensorfeed_collate::{DType, Rule, Side};
/// let rule = Rule::pad().value(-100).side(Side::Left).multiple(8).dtype(DType::I64);
/// let json = r#"{"as": "pad", "value": -100, "side": "left", "multiple": 8, "dtype": "i64"}"#;
/// assert_eq!(rule, serde_json::from_str(json)?);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Settings")]
#[must_use]
pub struct Rule(pub(crate) Settings);

impl Rule {
    /// The default. Pads tensors with zeros, on the right of their first axis, to the longest.
    ///
    /// What has no axis is not padded: rank-0 tensors are stacked in their own dtype, plain numbers
    /// as `i64` or, if any is a float, as `f64`, and text and opaque values are listed.
    pub const fn pad() -> Self {
        Rule(Settings::new(Kind::Pad))
    }

    /// Stacks values on a new axis. Shapes that differ are an error.
    pub const fn stack() -> Self {
        Rule(Settings::new(Kind::Stack))
    }

    /// Stacks numbers and tensors of one shape, and lists anything else.
    pub const fn stack_or_list() -> Self {
        Rule(Settings::new(Kind::StackOrList))
    }

    /// Keeps a copy of each value apart.
    pub const fn list() -> Self {
        Rule(Settings::new(Kind::List))
    }

    /// Sets the pad value. It must fit the output's dtype, even when nothing is padded.
    pub fn value(self, value: impl Into<Scalar>) -> Self {
        Rule(Settings { value: Some(value.into()), ..self.0 })
    }

    /// Sets the side that padding goes on.
    pub fn side(self, side: Side) -> Self {
        Rule(Settings { side: Some(side), ..self.0 })
    }

    /// Sets what padding is made of.
    pub fn mode(self, mode: PadMode) -> Self {
        Rule(Settings { mode: Some(mode), ..self.0 })
    }

    /// Pads each ragged axis to a fixed width.
    pub fn width(self, width: usize) -> Self {
        Rule(Settings { width: Some(width), ..self.0 })
    }

    /// Pads each ragged axis to the next multiple.
    pub fn multiple(self, multiple: usize) -> Self {
        Rule(Settings { multiple: Some(multiple), ..self.0 })
    }

    /// Pads each ragged axis to the smallest of these widths that holds the longest sample, or
    /// else to the largest.
    pub fn widths(self, widths: impl IntoIterator<Item = usize>) -> Self {
        Rule(Settings { widths: Some(widths.into_iter().collect()), ..self.0 })
    }

    /// Lets the width follow the longest sample only up to a limit.
    pub fn max_width(self, max_width: usize) -> Self {
        Rule(Settings { max_width: Some(max_width), ..self.0 })
    }

    /// Fixes a sample's rank and some of its sizes. A ragged axis is padded to its size, whatever
    /// width the rule has, and any other axis must have it.
    pub fn shape(self, sizes: impl IntoIterator<Item = Option<usize>>) -> Self {
        Rule(Settings { shape: Some(sizes.into_iter().collect()), ..self.0 })
    }

    /// Cuts a sample that is over the width, which is otherwise an error. It loses elements on
    /// `side`, so [`Side::Right`] keeps the start.
    pub fn cut(self, side: Side) -> Self {
        Rule(Settings { cut: Some(side), ..self.0 })
    }

    /// Sets the axes in which samples may differ. The first is the *time axis*, along which
    /// lengths and positions count.
    pub fn axes(self, axes: impl IntoIterator<Item = isize>) -> Self {
        Rule(Settings { axes: Some(axes.into_iter().collect()), ..self.0 })
    }

    /// Takes the side, width and cut of another field, and demands its lengths. The ragged axes of
    /// the two pair up in order.
    pub fn like(self, key: impl Into<String>) -> Self {
        Rule(Settings { like: Some(key.into()), ..self.0 })
    }

    /// Sets the output's dtype. Tensors of mixed dtypes need one.
    pub fn dtype(self, dtype: DType) -> Self {
        Rule(Settings { dtype: Some(dtype), ..self.0 })
    }

    /// Sets how elements are cast. The default is checked, and the pad value always is.
    pub fn cast(self, mode: CastMode) -> Self {
        Rule(Settings { cast: Some(mode), ..self.0 })
    }

    /// Reorders each sample's axes: `[2, 0, 1]` turns HWC into CHW.
    pub fn order(self, order: impl IntoIterator<Item = isize>) -> Self {
        Rule(Settings { order: Some(order.into_iter().collect()), ..self.0 })
    }

    /// Puts the time axis first and the batch axis second.
    pub fn time_major(self) -> Self {
        Rule(Settings { time_major: Some(true), ..self.0 })
    }

    /// Writes `x * scale + shift` for each element `x`. Each list has one value, or one for each
    /// index of `axis`. The pad value is not scaled.
    pub fn scale(self, axis: isize, scale: &[f64], shift: &[f64]) -> Self {
        let scale = Scale { axis, scale: scale.to_vec(), shift: shift.to_vec() };
        Rule(Settings { scale: Some(scale), ..self.0 })
    }

    /// Sets the [`scale`](Self::scale) that gives `(x / range - mean) / std` for each index of
    /// `axis`. For `u8` pixels, `range` is 255.
    pub fn normalize<const N: usize>(
        self,
        axis: isize,
        range: f64,
        mean: [f64; N],
        std: [f64; N],
    ) -> Self {
        let shift: [f64; N] = std::array::from_fn(|channel| -mean[channel] / std[channel]);
        self.scale(axis, &std.map(|std| 1.0 / (range * std)), &shift)
    }

    /// Sets the dtype, unless the rule has one.
    pub fn or_dtype(self, dtype: DType) -> Self {
        if self.0.dtype.is_some() || self.0.kind == Kind::Function {
            return self;
        }
        self.dtype(dtype)
    }

    /// Whether it pads tensors that have an axis.
    pub fn pads(&self) -> bool {
        self.0.kind == Kind::Pad
    }

    /// The axis of the field that counts samples: 0, or 1 if it is time-major.
    #[inline]
    pub fn batch_axis(&self) -> usize {
        usize::from(self.0.time_major == Some(true))
    }

    /// The axes that it pads, the time axis first. None if it does not pad.
    #[inline]
    pub fn ragged_axes(&self) -> &[isize] {
        if self.pads() { self.0.axes.as_deref().unwrap_or(&[0]) } else { &[] }
    }

    /// The key of the field that it is [`like`](Self::like), whose rule then decides the width.
    pub fn tied_to(&self) -> Option<&str> {
        self.0.like.as_deref()
    }

    /// The width of the time axis in a batch whose longest sample has this length. It is less than
    /// that if the sample has to be cut or refused.
    pub fn width_for(&self, longest: usize) -> usize {
        let fixed = || {
            let (shape, &time) = (self.0.shape.as_ref()?, self.ragged_axes().first()?);
            shape[resolve_index(time, shape.len())?]
        };
        fixed().unwrap_or_else(|| self.round(longest))
    }

    /// Makes the checks that need no sample.
    ///
    /// # Errors
    /// If a setting is out of range, contradicts another, or means nothing to this kind of rule.
    pub fn check(&self) -> Result<(), CollateError> {
        self.0.check()
    }

    pub(crate) fn bounds_width(&self) -> bool {
        let Settings { width, widths, max_width, like, .. } = &self.0;
        width.is_some() || widths.is_some() || max_width.is_some() || like.is_some()
    }

    /// The width of a ragged axis that has no size of its own. One that overflows is refused later,
    /// with the shape that it is part of.
    #[inline]
    pub(crate) fn round(&self, longest: usize) -> usize {
        let width = match &self.0 {
            Settings { width: Some(width), .. } => *width,
            Settings { widths: Some(widths), .. } => {
                let fitting = widths.iter().filter(|&&width| width >= longest).min();
                *fitting.or(widths.iter().max()).unwrap_or(&longest)
            }
            Settings { multiple: Some(multiple), .. } => {
                longest.checked_next_multiple_of(*multiple.max(&1)).unwrap_or(usize::MAX)
            }
            _ => longest,
        };
        width.min(self.0.max_width.unwrap_or(usize::MAX))
    }
}

impl TryFrom<Settings> for Rule {
    type Error = CollateError;

    fn try_from(settings: Settings) -> Result<Self, CollateError> {
        settings.check().map(|()| Rule(settings))
    }
}
