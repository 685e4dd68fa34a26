//! The shared libraries of ONNX Runtime and OpenVINO, from their makers' wheels.

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    ffi::OsString,
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result};

use crate::{
    python,
    workspace::{Workspace, hand_over},
};

pub(crate) struct Engine {
    /// As the demo's `--engine` spells it.
    pub(crate) name: &'static str,
    wheel: &'static str,
    version: &'static str,
    /// The library's folder in the wheel.
    folder: &'static str,
    /// The library's name, without the platform's prefix and suffix.
    library: &'static str,
    /// The variable that tells a program where the library is.
    variable: &'static str,
}

pub(crate) const ORT: Engine = Engine {
    name: "ort",
    wheel: "onnxruntime",
    version: "1.32.0",
    folder: "onnxruntime/capi",
    library: "onnxruntime",
    variable: "ORT_DYLIB_PATH",
};

const OPENVINO: Engine = Engine {
    name: "openvino",
    wheel: "openvino",
    version: "2026.5.1",
    folder: "openvino/libs",
    library: "openvino_c",
    variable: "OPENVINO_LIBRARY",
};

pub(crate) const ALL: [Engine; 2] = [ORT, OPENVINO];

impl Engine {
    /// Points every later command at the library. One that the caller has chosen stays.
    pub(crate) fn set_up(&self, workspace: &Workspace) -> Result<()> {
        let shell = &workspace.shell;
        shell.set_var("ORT_DISABLE_TELEMETRY", "1");
        if shell.var_os(self.variable).is_none_or(|path| path.is_empty()) {
            shell.set_var(self.variable, self.install(workspace)?);
        }
        Ok(())
    }

    fn install(&self, workspace: &Workspace) -> Result<PathBuf> {
        let folder = python::wheel(workspace, self.wheel, self.version)?.join(self.folder);
        // The version comes after the suffix on Linux, and before it on macOS.
        let stem = format!("{DLL_PREFIX}{}.", self.library);
        let is_library = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(&stem) && name.contains(DLL_SUFFIX)
        };
        let library = workspace.shell.read_dir(&folder)?.into_iter().find(is_library);
        library.with_context(|| format!("{} holds no {} library", folder.display(), self.library))
    }
}

pub(crate) fn set_up_all(workspace: &Workspace) -> Result<()> {
    ALL.iter().try_for_each(|engine| engine.set_up(workspace))
}

/// `cargo xtask with-engines`.
pub(crate) fn run(workspace: &Workspace, command: &[OsString]) -> Result<ExitCode> {
    let (program, args) = command.split_first().context("no command was given")?;
    set_up_all(workspace)?;
    hand_over(workspace.command(program).args(args))
}
