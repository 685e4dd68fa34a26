//! The shared library, and the one environment that a process may have.

#[cfg(feature = "load-dynamic")]
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::sync::{Mutex, PoisonError};

use ort::environment::Environment;
use tensorfeed_dispatch::adapter::catch_panic;

use crate::{Ort, OrtError};

/// It is never dropped, since `ort` cannot make a second one.
static ENVIRONMENT: Mutex<Option<Environment>> = Mutex::new(None);

impl Ort {
    /// Opens ONNX Runtime's shared library, unless one is open already.
    ///
    /// # Errors
    /// If there is no such library, or it is too old.
    #[cfg(feature = "load-dynamic")]
    pub fn load_library(path: impl AsRef<std::path::Path>) -> Result<(), OrtError> {
        let load = || Ok(catch_panic(|| ort::init_from(path).map(drop))??);
        load().map_err(|cause| OrtError::Library { cause })
    }

    /// The environment of [`Ort::load`], made on first use with telemetry off. Make your own
    /// sessions in it too, or make your own environment and call only [`Ort::new`].
    ///
    /// With the feature `load-dynamic`, a library that is not open yet is looked for at
    /// `ORT_DYLIB_PATH` or, if that is not set, on the system's search path.
    ///
    /// # Errors
    /// If the library cannot be loaded, or the process has another environment.
    pub fn environment() -> Result<Environment, OrtError> {
        let mut shared = ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(environment) = &*shared {
            return Ok(environment.clone());
        }
        #[cfg(feature = "load-dynamic")]
        Ort::load_library(
            std::env::var_os("ORT_DYLIB_PATH")
                .filter(|path| !path.is_empty())
                .unwrap_or_else(|| format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}").into()),
        )?;
        // However else it is linked, `ort` panics here if the library is missing or too old.
        catch_panic(ort::api).map_err(|cause| OrtError::Library { cause: cause.into() })?;
        let environment = ort::init().with_telemetry(false).build();
        Ok(shared.insert(environment.map_err(|cause| OrtError::Environment { cause })?).clone())
    }
}
