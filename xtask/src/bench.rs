//! `cargo xtask bench`: sets up what the chosen workloads need. The benchmark program does the rest.

#[path = "../../benches/src/options.rs"]
mod options;

use std::{env, fs, process::ExitCode};

use anyhow::Result;

pub(crate) use self::options::Options;
use crate::{engines, python, workspace::Workspace};

const UV_VERSION: &str = "0.14.0";

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<ExitCode> {
    let mut selection = "--release --package tensorfeed-benches".to_owned();
    if options.chooses("jobs", "embed") {
        engines::ORT.set_up(workspace)?;
        selection += if options.peers { " --features fastembed" } else { " --features embed" };
    }
    if options.peers && options.filter != ["embed"] && options.filter != ["jobs"] {
        options::PEER_ENVIRONMENTS.into_iter().try_for_each(|name| set_up(workspace, name))?;
    }
    workspace.run_program(&selection, &Vec::from_iter(env::args_os().skip(2)))
}

/// Makes the virtual environment `target/python/NAME`, or brings it up to date.
fn set_up(workspace: &Workspace, name: &str) -> Result<()> {
    let requirements = workspace.root.join(format!("benches/peers/{name}.txt"));
    let environment = workspace.target.join("python").join(name);
    let installed = environment.join("requirements.txt");
    if fs::read(&installed).ok() == Some(fs::read(&requirements)?) {
        return Ok(());
    }
    let uv = python::wheel(workspace, "uv", UV_VERSION)?.join("bin/uv");
    workspace
        .command(&uv)
        .args(["venv", "--allow-existing", "--no-python-downloads", "--python"])
        .arg(python::interpreter(workspace)?)
        .arg(&environment)
        .run()?;
    let install = workspace.command(&uv).args(["pip", "install", "--python"]).arg(&environment);
    // Where seqpacker has no wheel it is built from source, which must stay out of our `target/`.
    install.env_remove("CARGO_TARGET_DIR").arg("--requirements").arg(&requirements).run()?;
    Ok(workspace.shell.copy_file(requirements, installed)?)
}
