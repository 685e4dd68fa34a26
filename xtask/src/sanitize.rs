//! `cargo xtask sanitize`.

use anyhow::{Context, Result};

use crate::{engines, workspace::Workspace};

/// The tests that reach all of the project's unsafe code: the kernels, and the adapters' FFI.
const SUITES: [&str; 2] =
    ["--package tensorfeed-core-tensor --tests", "--package tensorfeed-examples --test contract"];

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Checker {
    /// AddressSanitizer, on nightly Rust
    Address,
    /// Valgrind's memcheck: slower, but it also finds reads of uninitialised memory
    Valgrind,
}

pub(crate) fn run(workspace: &Workspace, checker: Checker) -> Result<()> {
    engines::set_up_all(workspace)?;
    let check = match checker {
        Checker::Address => address_sanitizer,
        Checker::Valgrind => valgrind,
    };
    SUITES.into_iter().try_for_each(|suite| check(workspace, suite))
}

fn address_sanitizer(workspace: &Workspace, suite: &str) -> Result<()> {
    let host = workspace.nightly_host()?;
    let tests = workspace
        .nightly_cargo(&format!("test {suite} --target {host}"))
        .env("CARGO_TARGET_DIR", workspace.target.join("sanitize"))
        .env("RUSTFLAGS", "-Zsanitizer=address")
        // Otherwise OpenVINO's thread library loads its parts in a way that the sanitizer refuses.
        .env("TBB_ENABLE_SANITIZERS", "1")
        // Tests ask for impossible sizes on purpose, and the engines never free their globals.
        .env("ASAN_OPTIONS", "allocator_may_return_null=1:detect_leaks=0");
    Ok(tests.run()?)
}

fn valgrind(workspace: &Workspace, suite: &str) -> Result<()> {
    let installed = workspace.command("valgrind").arg("--version").output().ok();
    installed.context("this needs valgrind, which is not on the PATH")?;
    // Without fair scheduling a spinning worker starves the thread that it waits for.
    let runner = "target.'cfg(all())'.runner = 'valgrind -q --error-exitcode=1 --fair-sched=yes'";
    let tests = workspace.cargo(&format!("test {suite}")).args(["--config", runner]);
    let suppressions = workspace.root.join("crates/examples/tests/contract/valgrind.supp");
    Ok(tests.env("VALGRIND_OPTS", format!("--suppressions={}", suppressions.display())).run()?)
}
