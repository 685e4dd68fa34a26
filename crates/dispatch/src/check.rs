//! The checks of one value, as the caller gave it.

use tensorfeed_core_tensor::{AsTensor, MAX_RANK, Opaque, TensorError, Value};
use tensorfeed_validate::{Port, Sizes, ValidationError};

use crate::inputs::Entry;
use crate::{Binding, Engine, Mode, Reason};

/// Also decides how the value will be bound.
#[inline(always)]
pub(crate) fn check<'p>(
    port: &'p Port,
    entry: Option<&Entry<'_>>,
    mode: Mode,
    sizes: &mut Sizes<'p>,
    engine: Option<&(dyn Engine + '_)>,
) -> Result<Binding, Box<ValidationError>> {
    let spec = port.spec();
    let (value, lent) = match entry {
        Some(Entry { value: Ok(value), lent, .. }) => (value, *lent),
        Some(Entry { value: Err(cause), .. }) => return Err(boxed((**cause).clone())),
        None if port.is_optional() => return Ok(Binding::Absent),
        None => return Err(boxed(ValidationError::Missing)),
    };
    let tensor = match value {
        Value::Tensor(tensor) if tensor.rank() > 0 || spec.shape().axes().is_empty() => tensor,
        Value::Opaque(native) => return check_native(port, native, sizes, engine).map_err(boxed),
        _ => return check_scalar(port, value, sizes).map_err(boxed),
    };
    sizes.bind(spec.shape(), tensor.shape()).map_err(boxed)?;
    spec.check_values(tensor).map_err(boxed)?;
    let (from, to) = (tensor.dtype(), spec.dtype());
    Ok(Binding::Copied(match mode {
        _ if from != to => Reason::DType { from, to },
        _ if !tensor.is_contiguous() => Reason::Layout,
        _ if lent && !tensor.is_borrowed() => Reason::Gathered,
        Mode::Copy => Reason::Mode,
        Mode::Share | Mode::NeverCopy => return Ok(Binding::Borrowed),
    }))
}

#[cold]
fn boxed(cause: impl Into<ValidationError>) -> Box<ValidationError> {
    Box::new(cause.into())
}

fn check_scalar<'p>(
    port: &'p Port,
    value: &Value<'_>,
    sizes: &mut Sizes<'p>,
) -> Result<Binding, ValidationError> {
    sizes.bind(port.spec().shape(), one_element(port))?;
    if port.spec().checks_values() {
        port.spec().check_values(&value.as_tensor()?)?;
    }
    Ok(Binding::Scalar)
}

/// The shape that a scalar takes.
pub(crate) fn one_element(port: &Port) -> &'static [usize] {
    &[1; MAX_RANK][..port.spec().shape().axes().len()]
}

fn check_native<'p>(
    port: &'p Port,
    native: &Opaque,
    sizes: &mut Sizes<'p>,
    engine: Option<&(dyn Engine + '_)>,
) -> Result<Binding, ValidationError> {
    let Some((found, shape)) = engine.and_then(|engine| engine.describe(native)) else {
        return Err(TensorError::Opaque { type_name: native.type_name() }.into());
    };
    let expected = port.spec().dtype();
    if found != expected {
        return Err(ValidationError::DType { expected, found });
    }
    sizes.bind(port.spec().shape(), &shape)?;
    Ok(Binding::Native)
}
