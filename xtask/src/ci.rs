//! `cargo xtask ci`.

use anyhow::Result;

use crate::{engines, workspace::Workspace};

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    workspace.cargo("fmt --all --check").run()?;
    engines::set_up_all(workspace)?;
    workspace.cargo("clippy --workspace --all-targets --all-features -- -D warnings").run()?;
    // The benchmarks have no tests and no API, and their rivals take minutes to build.
    let packages = "--workspace --exclude tensorfeed-benches --all-features";
    workspace.cargo(&format!("test {packages} --no-fail-fast")).run()?;
    workspace
        .cargo(&format!("doc {packages} --no-deps"))
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    Ok(())
}
