//! Which outputs are computed, and how they are to be unpadded.

use tensorfeed_dispatch::{Engine, Request};
use tensorfeed_validate::Signature;

use crate::BuildError;

/// The caller's settings for the outputs.
#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) wanted: Vec<String>,
    pub(crate) unpads: Vec<Unpad>,
    /// The ports whose shapes the caller has vouched for.
    pub(crate) stated: Vec<String>,
    pub(crate) signature: Signature,
}

pub(crate) struct Unpad {
    pub(crate) output: String,
    pub(crate) axis: isize,
    pub(crate) lengths: Lengths,
}

pub(crate) enum Lengths {
    OfInput(String, Box<dyn Fn(usize) -> usize + Send + Sync>),
    InOutput(String),
}

impl Reading {
    /// Checks the names, and completes the list of outputs to compute.
    pub(crate) fn resolve(mut self, request: &Request<impl Engine>) -> Result<Self, BuildError> {
        self.signature = request.outputs().clone();
        let known = |name: &str| {
            self.signature.position(name).map_err(|cause| BuildError::output(name, cause))
        };
        let mut wanted = vec![self.wanted.is_empty(); self.signature.ports().len()];
        for name in &self.wanted {
            wanted[known(name)?] = true;
        }
        for Unpad { output, lengths, .. } in &self.unpads {
            let is_wanted = wanted[known(output)?];
            match lengths {
                Lengths::InOutput(name) => wanted[known(name)?] |= is_wanted,
                Lengths::OfInput(name, _) => {
                    request.inputs().position(name).map_err(|it| BuildError::input(name, it))?;
                }
            }
        }
        let ports = self.signature.ports().iter().zip(wanted).filter(|&(_, wanted)| wanted);
        self.wanted = ports.map(|(port, _)| port.name().to_owned()).collect();
        Ok(self)
    }
}
