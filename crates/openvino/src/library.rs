//! The shared library, and the core that `OpenVino::load` compiles with.

use std::sync::{Mutex, PoisonError};

use openvino::{Core, DeviceType, RwPropertyKey};
use tensorfeed_dispatch::adapter::catch_panic;

use crate::{OpenVino, OpenVinoError};

/// It is never dropped, so that its plugins are loaded only once.
static CORE: Mutex<Option<Core>> = Mutex::new(None);

impl OpenVino {
    /// Opens OpenVINO's shared library `openvino_c`, unless one is open already.
    ///
    /// # Errors
    /// If there is no such library, or it is too old.
    #[cfg(feature = "runtime-linking")]
    #[allow(unsafe_code)]
    pub fn load_library(path: impl AsRef<std::path::Path>) -> Result<(), OpenVinoError> {
        let path = path.as_ref();
        let load = || {
            // `openvino-sys` keeps whatever it opens, and with the wrong library every later call
            // panics. So look first.
            // SAFETY: this runs the library's initialisers, which is what the caller asks for.
            let library = unsafe { libloading::Library::new(path) }?;
            // SAFETY: the symbol is never used.
            unsafe { library.get::<*const ()>(b"ov_get_openvino_version") }?;
            Ok(catch_panic(|| openvino_sys::library::load_from(path))??)
        };
        load().map_err(|cause| OpenVinoError::Library { cause })
    }

    /// A new core, with OpenVINO's own defaults.
    ///
    /// With the feature `runtime-linking`, a library that is not open yet is looked for at
    /// `OPENVINO_LIBRARY` or, if that is not set, where OpenVINO is usually installed.
    ///
    /// # Errors
    /// If the library cannot be loaded.
    pub fn core() -> Result<Core, OpenVinoError> {
        #[cfg(feature = "runtime-linking")]
        if let Some(path) = std::env::var_os("OPENVINO_LIBRARY").filter(|path| !path.is_empty()) {
            OpenVino::load_library(path)?;
        }
        let create = || Ok(catch_panic(Core::new)??);
        create().map_err(|cause| OpenVinoError::Library { cause })
    }
}

pub(crate) fn with_shared_core<T>(
    call: impl FnOnce(&mut Core) -> Result<T, OpenVinoError>,
) -> Result<T, OpenVinoError> {
    let mut shared = CORE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(core) = &mut *shared {
        return call(core);
    }
    let mut core = OpenVino::core()?;
    // Left alone, OpenVINO computes in bf16 or f16 on a CPU that has them.
    core.set_property(&DeviceType::CPU, &RwPropertyKey::HintInferencePrecision, "f32")?;
    call(shared.insert(core))
}
