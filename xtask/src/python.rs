//! Wheels from PyPI, unpacked under `target/`.

use std::{fs, path::PathBuf, process};

use anyhow::{Context, Result, bail};

use crate::workspace::Workspace;

/// The name of a Python that has pip.
pub(crate) fn interpreter(workspace: &Workspace) -> Result<&'static str> {
    let has_pip =
        |python: &&str| workspace.command(python).args(["-m", "pip", "--version"]).output().is_ok();
    let python = ["python3", "python"].into_iter().find(has_pip);
    python.context("this needs Python 3 with pip, but `python3 -m pip` does not run")
}

/// The folder that holds one wheel without its dependencies, installed on first use.
pub(crate) fn wheel(workspace: &Workspace, name: &str, version: &str) -> Result<PathBuf> {
    let wheels = workspace.target.join("python");
    let folder = wheels.join(format!("{name}-{version}"));
    if folder.exists() {
        return Ok(folder);
    }
    let python = interpreter(workspace)?;
    eprintln!("installing {name} {version} into {}", folder.display());
    // The folder appears whole or not at all, so an interrupted install is not taken for a good one.
    let staging = wheels.join(format!("{name}-{}.partial", process::id()));
    let pip = workspace
        .command(python)
        .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"])
        .args(["--no-compile", "--only-binary=:all:", &format!("{name}=={version}"), "--target"])
        .arg(&staging)
        .ignore_status()
        .output()?;
    if !pip.status.success() {
        let complaint = String::from_utf8_lossy(&pip.stderr);
        let reason = complaint.trim().lines().last().unwrap_or("it gave no reason");
        bail!("pip cannot install {name} {version}: {reason}");
    }
    match fs::rename(&staging, &folder) {
        // Another xtask got there first.
        Err(_) if folder.exists() => fs::remove_dir_all(&staging)?,
        renamed => renamed.with_context(|| format!("cannot create {}", folder.display()))?,
    }
    Ok(folder)
}
