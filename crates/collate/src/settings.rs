//! The stored form of a rule, and the checks that need no sample.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::{
    CastMode, DType, Frame, MAX_RANK, PadMode, Scalar, Side, TensorError,
};

use crate::{CollateCause, CollateError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    #[default]
    Pad,
    Stack,
    StackOrList,
    List,
    Function,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scale {
    pub(crate) axis: isize,
    pub(crate) scale: Vec<f64>,
    pub(crate) shift: Vec<f64>,
}

/// Declares the settings once, each absent until it is set.
macro_rules! settings {
    ($($name:ident: $type:ty,)*) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct Settings {
            #[serde(default, rename = "as")]
            pub(crate) kind: Kind,
            $(#[serde(skip_serializing_if = "Option::is_none")] pub(crate) $name: Option<$type>,)*
        }

        impl Settings {
            pub(crate) const fn new(kind: Kind) -> Self {
                Settings { kind, $($name: None,)* }
            }
        }
    };
}

settings! {
    value: Scalar,
    side: Side,
    mode: PadMode,
    width: usize,
    multiple: usize,
    widths: Vec<usize>,
    max_width: usize,
    shape: Vec<Option<usize>>,
    cut: Side,
    axes: Vec<isize>,
    like: String,
    dtype: DType,
    cast: CastMode,
    order: Vec<isize>,
    time_major: bool,
    scale: Scale,
}

/// The name of the first of these settings that is set.
macro_rules! first_set {
    ($settings:ident: $($name:ident),*) => {
        None$(.or($settings.$name.is_some().then_some(stringify!($name))))*
    };
}

impl Settings {
    #[inline]
    pub(crate) fn check(&self) -> Result<(), CollateError> {
        // The usual rule has only settings that can be neither wrong nor in conflict.
        let sizes = first_set!(self: multiple, widths, max_width, shape);
        let others = first_set!(self: value, axes, like, order, scale);
        if self.kind == Kind::Pad && sizes.or(others).is_none() {
            return Ok(());
        }
        self.check_conflicts()?;
        self.check_values()
    }

    /// The first setting that a value with no axes cannot meet.
    pub(crate) fn needs_axes(&self) -> Option<&'static str> {
        first_set!(self: width, multiple, widths, axes, like)
    }

    /// Whether it stacks, and does no more than cast, and cut and pad the first axis.
    #[inline]
    pub(crate) fn suits_sequences(&self) -> bool {
        let more = first_set!(self: shape, axes, order, time_major, scale);
        matches!(self.kind, Kind::Pad | Kind::Stack | Kind::StackOrList) && more.is_none()
    }

    /// Whether values change on their way into the batch.
    pub(crate) fn converts(&self) -> bool {
        first_set!(self: dtype, order, scale).is_some()
    }

    fn check_conflicts(&self) -> Result<(), CollateCause> {
        let refuse = |applies: bool, setting: Option<&'static str>, other| match setting {
            Some(setting) if applies => Err(CollateCause::Conflict { setting, other }),
            _ => Ok(()),
        };
        let geometry = first_set!(self: side, width, multiple, widths, max_width, cut);
        let padding = geometry.or(first_set!(self: value, mode, axes, like));
        let stacks = matches!(self.kind, Kind::Pad | Kind::Stack);
        refuse(self.kind != Kind::Pad, padding, "a rule that does not pad")?;
        refuse(!stacks, first_set!(self: shape, time_major), "a rule that may not stack")?;
        let conversion = first_set!(self: dtype, cast, order, scale);
        refuse(self.kind == Kind::Function, conversion, "a function")?;
        refuse(self.like.is_some(), geometry, "`like`, which takes it from the other field")?;
        refuse(self.width.is_some(), first_set!(self: multiple, widths, max_width), "`width`")?;
        refuse(self.widths.is_some(), first_set!(self: multiple, max_width), "`widths`")?;
        refuse(self.scale.is_some(), first_set!(self: cast), "`scale`, whose result is checked")
    }

    fn check_values(&self) -> Result<(), CollateError> {
        if self.multiple == Some(0) {
            return Err(bad_setting("multiple", "at least 1", &0));
        }
        if let (Some(max), Some(multiple)) = (self.max_width, self.multiple)
            && max % multiple != 0
        {
            return Err(bad_setting("max_width", "a multiple of `multiple`", &max));
        }
        if let Some(widths @ []) = self.widths.as_deref() {
            return Err(bad_setting("widths", "at least one width", &widths));
        }
        if let Some(axes) = &self.axes {
            check_axes(axes)?;
        }
        if let (Some(value), Some(dtype)) = (&self.value, self.dtype) {
            value.cast(dtype)?;
        }
        // A frame of the right rank or channel count knows what it accepts.
        if let Some(order) = &self.order {
            Frame::new(DType::F32, &vec![0; order.len()]).order(order)?;
        }
        if let Some(Scale { scale, shift, .. }) = &self.scale {
            Frame::new(DType::F32, &[scale.len().max(shift.len()).max(1)])
                .scale(0, scale, shift)?;
        }
        Ok(())
    }
}

pub(crate) fn check_axes<A: PartialEq + Debug>(axes: &[A]) -> Result<(), CollateError> {
    if axes.len() > MAX_RANK {
        return Err(TensorError::RankLimit { rank: axes.len() }.into());
    }
    let mut earlier = axes.iter().enumerate();
    if axes.is_empty() || earlier.any(|(index, axis)| axes[..index].contains(axis)) {
        return Err(bad_setting("axes", "one or more different axes", &axes));
    }
    Ok(())
}

#[cold]
pub(crate) fn bad_setting(
    setting: &'static str,
    expected: &'static str,
    found: &dyn Debug,
) -> CollateError {
    CollateCause::Setting { setting, expected, found: format!("{found:?}") }.into()
}
