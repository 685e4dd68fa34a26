//! `cargo xtask fuzz`.

use anyhow::Result;

use crate::workspace::Workspace;

const PROJECT: &str = "crates/tensorfeed/fuzz";
const CARGO_FUZZ_VERSION: &str = "0.13.2";

pub(crate) fn run(workspace: &Workspace, seconds: u32) -> Result<()> {
    let host = workspace.nightly_host()?;
    let tools = workspace.target.join("tools");
    // Cargo does nothing if this version is there already.
    let install = format!("install --quiet --locked cargo-fuzz@{CARGO_FUZZ_VERSION} --root");
    workspace.cargo(&install).arg(&tools).run()?;

    let cargo_fuzz = |action: &str| {
        let nightly = workspace.command("rustup").args(["run", "nightly"]);
        nightly.arg(tools.join("bin/cargo-fuzz")).args([action, "--fuzz-dir", PROJECT])
    };
    let output = workspace.target.join("fuzz");
    for target in cargo_fuzz("list").read()?.lines() {
        // New inputs go to the first corpus, so checked-in seeds stay as they are.
        let corpus = workspace.shell.create_dir(output.join("corpus").join(target))?;
        let seeds = workspace.root.join(PROJECT).join("seeds").join(target);
        cargo_fuzz("run")
            .env("CARGO_TARGET_DIR", &output)
            .args(["--target", &host, target])
            .arg(corpus)
            .args(seeds.exists().then_some(seeds))
            .args(["--", &format!("-max_total_time={seconds}"), "-timeout=10"])
            .run()?;
    }
    Ok(())
}
