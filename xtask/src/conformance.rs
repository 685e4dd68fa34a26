//! `cargo xtask conformance`.

use std::{ffi::OsString, process::ExitCode};

use anyhow::Result;

use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace, args: &[OsString]) -> Result<ExitCode> {
    workspace.run_program("--package tensorfeed --example conformance", args)
}
