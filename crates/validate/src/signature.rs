//! What a set of named tensors must be.

use std::{fmt, slice};

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::kernel::same_name;
use tensorfeed_core_tensor::{AsSample, AsTensor, DType, Sample, Scalar, Tensor, Value};
use tensorfeed_shape::{Pattern, Sizes};

use crate::{Failure, TensorSpec, ValidationError};

/// One named input or output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Port {
    name: String,
    spec: TensorSpec,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
}

impl Port {
    /// A port that must be given.
    pub fn new(name: impl Into<String>, spec: TensorSpec) -> Self {
        Port { name: name.into(), spec, optional: false }
    }

    /// Lets it be left out.
    pub fn optional(self) -> Self {
        Port { optional: true, ..self }
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What its tensor must be.
    #[inline]
    pub fn spec(&self) -> &TensorSpec {
        &self.spec
    }

    /// Whether it may be left out.
    #[inline]
    pub fn is_optional(&self) -> bool {
        self.optional
    }
}

/// As in `mask: bool [batch seq], optional`.
impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}{}", self.name, self.spec, if self.optional { ", optional" } else { "" })
    }
}

/// An ordered set of named specs, in which each axis name stands for one size.
///
/// ```
/// use tensorfeed_core_tensor::{DType, Sample};
/// use tensorfeed_validate::Signature;
///
/// let signature = Signature::parse([("ids", DType::I64, "seq"), ("mask", DType::Bool, "seq")])?;
/// let error = signature.check(&Sample::new().with("ids", &[1u8, 2]).with("mask", &[true]));
/// assert_eq!(
///     error.unwrap_err().to_string(),
///     "`ids`: expected i64, found u8; `mask`: axis 0 has size 1, but `seq` is already 2"
/// );
/// # Ok::<(), tensorfeed_validate::ValidationError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Port>", into = "Vec<Port>")]
pub struct Signature {
    ports: Vec<Port>,
}

impl Signature {
    /// A signature of these ports, in this order.
    ///
    /// # Errors
    /// If two have one name.
    pub fn new(ports: impl IntoIterator<Item = Port>) -> Result<Self, ValidationError> {
        let ports = Vec::from_iter(ports);
        let mut names = std::collections::HashSet::new();
        match ports.iter().find(|port| !names.insert(port.name())) {
            Some(port) => Err(ValidationError::Repeated.named(port.name())),
            None => Ok(Signature { ports }),
        }
    }

    /// A signature from each port's name, dtype and shape pattern.
    ///
    /// # Errors
    /// If two have one name, or a text is no [`Pattern`].
    pub fn parse<'t>(
        ports: impl IntoIterator<Item = (&'t str, DType, &'t str)>,
    ) -> Result<Self, ValidationError> {
        let ports = ports.into_iter().map(|(name, dtype, shape)| {
            let spec = TensorSpec::parse(dtype, shape).map_err(|cause| cause.named(name))?;
            Ok(Port::new(name, spec))
        });
        Signature::new(ports.collect::<Result<Vec<_>, ValidationError>>()?)
    }

    /// The ports, in order.
    #[inline]
    pub fn ports(&self) -> &[Port] {
        &self.ports
    }

    /// The port with a name.
    pub fn get(&self, name: &str) -> Option<&Port> {
        self.ports.iter().find(|port| same_name(&port.name, name))
    }

    /// The index of the port with a name.
    ///
    /// # Errors
    /// If there is none, which lists the known names.
    pub fn position(&self, name: &str) -> Result<usize, ValidationError> {
        self.ports.iter().position(|port| same_name(&port.name, name)).ok_or_else(|| {
            let known = self.ports.iter().map(|port| port.name.clone()).collect();
            ValidationError::Unknown { known }
        })
    }

    /// Checks named tensors, and gives the size behind each axis name.
    ///
    /// A plain number or text has rank 0, and must survive in its port's dtype.
    ///
    /// # Errors
    /// [`ValidationError::Named`], with every failure.
    pub fn check(&self, tensors: &(impl AsSample + ?Sized)) -> Result<Sizes<'_>, ValidationError> {
        let mut sample = Sample::new();
        tensors.add_fields(&mut sample);
        let (mut given, mut failures) = (vec![None; self.ports.len()], Vec::new());
        for (name, value) in sample.drain() {
            match self.position(name) {
                Ok(index) if given[index].is_none() => given[index] = Some(value),
                Ok(_) => failures.push(Failure::new(name, ValidationError::Repeated)),
                Err(cause) => failures.push(Failure::new(name, cause)),
            }
        }
        let mut sizes = Sizes::new();
        for (port, value) in self.ports.iter().zip(&given) {
            let mut fail = |cause| failures.push(Failure::new(&port.name, cause));
            let tensor = value.as_ref().map(|value| match value {
                Ok(Value::Scalar(scalar)) => {
                    Tensor::from_scalars(port.spec.dtype(), &[], slice::from_ref(scalar))
                }
                Ok(value) => value.as_tensor(),
                Err(cause) => Err((**cause).clone()),
            });
            match tensor {
                Some(Ok(tensor)) => port.spec.failures(&tensor, &mut sizes).for_each(fail),
                Some(Err(cause)) => fail(cause.into()),
                None if port.optional => {}
                None => fail(ValidationError::Missing),
            }
        }
        if failures.is_empty() { Ok(sizes) } else { Err(ValidationError::Named { failures }) }
    }

    /// Adds a pattern's bounds and names to a port's own. An axis that already has another name
    /// is renamed in every port, so that it stays tied to the others.
    ///
    /// # Errors
    /// If there is no such port, no shape would be left, or axes of one name would get two.
    pub fn shape(mut self, name: &str, pattern: &Pattern) -> Result<Self, ValidationError> {
        if let Some(port) = self.get(name) {
            let renames = port.spec.shape.renames(pattern);
            self = self
                .rename_axes(&renames.map_err(|cause| ValidationError::from(cause).named(name))?);
        }
        self.tighten(name, |mut spec| {
            spec.shape = spec.shape.intersect(pattern)?;
            Ok(spec)
        })
    }

    /// Limits a port's values, as [`TensorSpec::within`] does.
    ///
    /// # Errors
    /// As there, or if there is no such port.
    pub fn within(
        self,
        name: &str,
        min: impl Into<Scalar>,
        max: impl Into<Scalar>,
    ) -> Result<Self, ValidationError> {
        self.tighten(name, |spec| spec.within(min, max))
    }

    /// Refuses NaN and infinities in a port.
    ///
    /// # Errors
    /// If there is no such port, or it holds text.
    pub fn finite(self, name: &str) -> Result<Self, ValidationError> {
        self.tighten(name, TensorSpec::finite)
    }

    /// Gives each axis that has the first name of a pair the second.
    pub fn rename_axes(mut self, renames: &[(String, String)]) -> Self {
        self.ports.iter_mut().for_each(|port| port.spec.shape.rename(renames));
        self
    }

    fn tighten(
        mut self,
        name: &str,
        tighten: impl FnOnce(TensorSpec) -> Result<TensorSpec, ValidationError>,
    ) -> Result<Self, ValidationError> {
        let index = self.position(name).map_err(|cause| cause.named(name))?;
        let spec = &mut self.ports[index].spec;
        *spec = tighten(spec.clone()).map_err(|cause| cause.named(name))?;
        Ok(self)
    }
}

/// One line for each port.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ports.iter().try_for_each(|port| writeln!(f, "{port}"))
    }
}

impl TryFrom<Vec<Port>> for Signature {
    type Error = ValidationError;

    fn try_from(ports: Vec<Port>) -> Result<Self, ValidationError> {
        Signature::new(ports)
    }
}

impl From<Signature> for Vec<Port> {
    fn from(signature: Signature) -> Self {
        signature.ports
    }
}
