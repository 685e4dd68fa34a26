//! The project's commands, run as `cargo xtask COMMAND`. Each does its own set-up, under `target/`.

mod bench;
mod ci;
mod conformance;
mod demo;
mod engines;
mod fuzz;
mod python;
mod release_check;
mod sanitize;
mod workspace;

use std::{ffi::OsString, process::ExitCode};

use anyhow::Result;
use clap::Parser;

use crate::workspace::Workspace;

/// The project's commands. Each does its own set-up, under `target/`.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Embed each line of a file with a real model
    #[command(disable_help_flag = true)]
    Demo(Forwarded),
    /// Check formatting, lints, tests, doctests and documentation
    Ci,
    /// Time tensorfeed beside its rivals
    Bench(bench::Options),
    /// Run a folder of recorded cases against the library
    #[command(disable_help_flag = true)]
    Conformance(Forwarded),
    /// Build and run projects outside the checkout against each crate, from git and as packaged
    ReleaseCheck,
    /// Run the tests of all unsafe code under a memory checker
    Sanitize {
        /// The memory checker
        #[arg(value_enum, default_value = "address")]
        checker: sanitize::Checker,
    },
    /// Fuzz the parsers and the loading of configuration (needs nightly Rust)
    Fuzz {
        /// How long to run each target
        #[arg(default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
        seconds: u32,
    },
    /// Run a command that needs ONNX Runtime or OpenVINO
    WithEngines {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
}

/// Arguments that another program parses, `--help` included.
#[derive(clap::Args)]
struct Forwarded {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

fn run(task: Task) -> Result<ExitCode> {
    let workspace = &Workspace::open()?;
    match task {
        Task::Demo(Forwarded { args }) => return demo::run(workspace, &args),
        Task::Bench(options) => return bench::run(workspace, &options),
        Task::Conformance(Forwarded { args }) => return conformance::run(workspace, &args),
        Task::WithEngines { command } => return engines::run(workspace, &command),
        Task::Ci => ci::run(workspace)?,
        Task::ReleaseCheck => release_check::run(workspace)?,
        Task::Sanitize { checker } => sanitize::run(workspace, checker)?,
        Task::Fuzz { seconds } => fuzz::run(workspace, seconds)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
