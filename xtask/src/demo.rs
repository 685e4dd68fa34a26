//! `cargo xtask demo`.

use std::{ffi::OsString, process::ExitCode};

use anyhow::Result;

use crate::{engines, workspace::Workspace};

pub(crate) fn run(workspace: &Workspace, args: &[OsString]) -> Result<ExitCode> {
    if let Some(engine) = engines::ALL.iter().find(|engine| asks_for(args, engine.name)) {
        engine.set_up(workspace)?;
    }
    workspace.run_program("--release --package tensorfeed-examples --bin demo", args)
}

fn asks_for(args: &[OsString], engine: &str) -> bool {
    args.windows(2).any(|pair| pair == ["--engine", engine])
        || args.contains(&format!("--engine={engine}").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_engine_option_names_an_engine() {
        let asks = |line: &str| asks_for(&Vec::from_iter(line.split(' ').map(Into::into)), "ort");
        assert!(asks("lines.txt --engine ort"));
        assert!(asks("--engine=ort --json"));
        assert!(!asks("--engine rten ort"));
    }
}
