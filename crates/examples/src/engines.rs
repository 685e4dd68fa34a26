//! The choice of an engine at run time.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use tensorfeed::dispatch::Engine;
use tensorfeed::openvino::OpenVino;
use tensorfeed::ort::Ort;
use tensorfeed::rten::Rten;

/// An engine that runs ONNX models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum EngineKind {
    /// rten, in pure Rust
    Rten,
    /// ONNX Runtime, from the library at ORT_DYLIB_PATH
    Ort,
    /// OpenVINO on the CPU, from the library at OPENVINO_LIBRARY
    Openvino,
}

impl EngineKind {
    /// Every engine.
    pub const ALL: [EngineKind; 3] = [EngineKind::Rten, EngineKind::Ort, EngineKind::Openvino];

    /// Loads a model, and before it the library that `cargo xtask with-engines` points to.
    /// Every engine computes in `f32`.
    ///
    /// # Errors
    /// If either cannot be loaded.
    pub fn load(self, model: &Path) -> Result<Box<dyn Engine>> {
        Ok(match self {
            EngineKind::Rten => Box::new(Rten::load(model)?),
            EngineKind::Ort => Box::new(Ort::load(model)?),
            EngineKind::Openvino => Box::new(OpenVino::load(model)?),
        })
    }
}

impl fmt::Display for EngineKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            EngineKind::Rten => "rten",
            EngineKind::Ort => "ort",
            EngineKind::Openvino => "openvino",
        })
    }
}
