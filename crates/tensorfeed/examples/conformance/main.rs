//! Runs every `*.jsonl` file of cases in a folder, by default the project's own.
//!
//! ```text
//! cargo run -p tensorfeed --example conformance [DIR]
//! ```

#[path = "../../tests/conformance/runner/mod.rs"]
mod runner;

use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let folder = match &Vec::from_iter(std::env::args_os().skip(1))[..] {
        [] => PathBuf::from(runner::OWN_CASES),
        [folder] if !folder.as_encoded_bytes().starts_with(b"-") => PathBuf::from(folder),
        _ => {
            eprintln!("usage: conformance [DIR]");
            return ExitCode::FAILURE;
        }
    };
    match runner::run_folder(&folder) {
        Ok(report) => {
            println!("{report}");
            if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
