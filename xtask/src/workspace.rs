//! The checkout, and how commands start in it.

use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal},
    path::{self, Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell};

pub(crate) struct Workspace {
    /// Starts in the root of the checkout.
    pub(crate) shell: Shell,
    pub(crate) root: PathBuf,
    pub(crate) target: PathBuf,
}

impl Workspace {
    pub(crate) fn open() -> Result<Self> {
        let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = xtask.parent().context("xtask is not inside a workspace")?.to_owned();
        let target = match env::var_os("CARGO_TARGET_DIR") {
            Some(target) => path::absolute(target)?,
            None => root.join("target"),
        };
        let shell = Shell::new()?;
        shell.change_dir(&root);
        shell.set_var("CARGO_TARGET_DIR", &target);
        Ok(Self { shell, root, target })
    }

    /// `program`, without the variables in which cargo describes xtask's own package. Some build
    /// scripts watch those, and would run again whenever xtask and plain cargo take turns.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Cmd<'_> {
        let describes_xtask = |name: &OsString| {
            let name = name.to_string_lossy();
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        };
        let names = env::vars_os().map(|(name, _)| name).filter(describes_xtask);
        names.fold(self.shell.cmd(program), Cmd::env_remove)
    }

    /// Cargo, with the space-separated `args`.
    pub(crate) fn cargo(&self, args: &str) -> Cmd<'_> {
        self.command("cargo").args(args.split_whitespace())
    }

    /// The same on the nightly toolchain.
    pub(crate) fn nightly_cargo(&self, args: &str) -> Cmd<'_> {
        self.command("rustup").args(["run", "nightly", "cargo"]).args(args.split_whitespace())
    }

    /// The target triple of the nightly toolchain, which sanitizers need spelled out.
    pub(crate) fn nightly_host(&self) -> Result<String> {
        let rustc = self.command("rustup").args(["run", "nightly", "rustc", "--print=host-tuple"]);
        let host = rustc.ignore_stderr().read().ok();
        host.context("this needs nightly Rust: run `rustup toolchain install nightly`")
    }

    /// Builds the program that the space-separated `selection` names, and hands over to it.
    pub(crate) fn run_program(&self, selection: &str, args: &[OsString]) -> Result<ExitCode> {
        // A person sees the build's progress; a script sees only what the program prints.
        let quiet = (!io::stderr().is_terminal()).then_some("--quiet");
        let cargo = self.cargo(&format!("run {selection}")).args(quiet);
        hand_over(
            cargo.arg("--manifest-path").arg(self.root.join("Cargo.toml")).arg("--").args(args),
        )
    }
}

/// Runs `command` as if the caller had: in their directory, on their streams, with its exit code.
pub(crate) fn hand_over(command: Cmd) -> Result<ExitCode> {
    let mut command = Command::from(command);
    let status = command.current_dir(env::current_dir()?).status();
    let status =
        status.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let code = status.code().with_context(|| format!("the program ended on {status}"))?;
    Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from))
}
