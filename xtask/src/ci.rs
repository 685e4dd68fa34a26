//! `cargo xtask ci`.

use anyhow::{Context, Result};

use crate::{engines, workspace::Workspace};

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    workspace.cargo("fmt --all --check").run()?;
    engines::set_up_all(workspace)?;
    workspace.cargo("clippy --workspace --all-targets --all-features -- -D warnings").run()?;
    // The benchmarks have no tests and no API, and their rivals take minutes to build.
    let packages = "--workspace --exclude tensorfeed-benches --all-features";
    workspace.cargo(&format!("test {packages} --no-fail-fast")).run()?;
    let kernels = "--test collate --test remap --test shape --test transform --test validate";
    workspace.cargo(&format!("test {packages} {kernels}")).env("TENSORFEED_BASELINE", "1").run()?;
    run_examples(workspace)?;
    workspace
        .cargo(&format!("doc {packages} --no-deps"))
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    Ok(())
}

/// Runs the programs on real models, which `cargo test` has built. Each checks its own result.
fn run_examples(workspace: &Workspace) -> Result<()> {
    for source in workspace.shell.read_dir("crates/examples/examples")? {
        let name = source.file_stem().context("an example has no name")?;
        workspace.command(workspace.target.join("debug/examples").join(name)).run()?;
    }
    Ok(())
}
