//! The Python peers. Each environment's process stays for the whole run, because imports are slow,
//! and times a workload right after the Rust contenders have.

use std::{
    collections::BTreeMap,
    env,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Error, Result, ensure};

use crate::{
    ROOT,
    options::{Options, PEER_ENVIRONMENTS},
};

type Times = BTreeMap<String, f64>;

pub(crate) struct Peers(Vec<Python>);

struct Python {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Peers {
    pub(crate) fn start(options: &Options) -> Result<Self> {
        let pythons = PEER_ENVIRONMENTS.iter().map(|name| Python::start(name, options));
        Ok(Self(pythons.collect::<Result<_>>()?))
    }

    /// The time of each peer that can do `workload`, whose data is in `folder`.
    pub(crate) fn time(&mut self, workload: &str, folder: &Path) -> Result<Times> {
        let mut times = Times::new();
        for python in &mut self.0 {
            writeln!(python.requests, "{}", serde_json::to_string(&(workload, folder))?)?;
            times.extend(python.answer()?);
        }
        Ok(times)
    }
}

impl Python {
    fn start(environment: &str, options: &Options) -> Result<Self> {
        let root = Path::new(ROOT);
        let target = env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
        let program = target.join(format!("python/{environment}/bin/python"));
        let mut child = Command::new(&program)
            .arg(root.join(format!("benches/peers/{environment}_peers.py")))
            .args(options.test.then_some("--test"))
            // These would hold OpenBLAS to an older processor's kernels.
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE")
            // Peers that cannot reuse an output at least get an allocator that keeps its pages.
            .env("GLIBC_TUNABLES", "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4000000000")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| {
                format!(
                    "cannot run {}, which `cargo xtask bench --peers` sets up",
                    program.display()
                )
            })?;
        let requests = child.stdin.take().context("Python has no input")?;
        let answers = BufReader::new(child.stdout.take().context("Python has no output")?);
        let mut python = Self { child, requests, answers };
        // Its first answer says that its imports are done, and no longer disturb a timing.
        python.answer()?;
        Ok(python)
    }

    fn answer(&mut self) -> Result<Times> {
        let mut line = String::new();
        ensure!(self.answers.read_line(&mut line)? > 0, "the Python peers have stopped");
        serde_json::from_str::<Result<Times, String>>(&line)?.map_err(Error::msg)
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
