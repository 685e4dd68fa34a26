//! What a workload is given, and the process that it runs in.

use std::{
    env, fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{data::Data, options::Options, output::Number, row::Row, workload};

const TASK_VARIABLE: &str = "TENSORFEED_BENCH_TASK";

/// What a child process is to measure.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    pub(crate) workload: String,
    /// Set where each contender has a process of its own.
    pub(crate) contender: Option<String>,
    /// A folder for the answer, criterion's samples and the data that Python reads.
    pub(crate) scratch: PathBuf,
}

impl Task {
    pub(crate) fn of_this_process() -> Option<Self> {
        serde_json::from_str(&env::var(TASK_VARIABLE).ok()?).ok()
    }

    /// Runs this program again, on this task, and gives its answer.
    pub(crate) fn delegate<T: DeserializeOwned>(&self) -> Result<T> {
        let child = Command::new(env::current_exe()?)
            .args(env::args_os().skip(1))
            .env(TASK_VARIABLE, serde_json::to_string(self)?)
            .env("CRITERION_HOME", &self.scratch)
            // Criterion's running commentary would bury the table.
            .stdout(Stdio::null())
            .output()?;
        let complaint = String::from_utf8_lossy(&child.stderr);
        let complaint = complaint.trim().trim_start_matches("error: ");
        ensure!(child.status.success(), "{complaint} ({})", child.status);
        Ok(serde_json::from_slice(&fs::read(self.answer_file())?)?)
    }

    pub(crate) fn answer(&self, answer: &impl Serialize) -> Result<()> {
        Ok(fs::write(self.answer_file(), serde_json::to_vec(answer)?)?)
    }

    fn answer_file(&self) -> PathBuf {
        self.scratch.join("answer.json")
    }
}

pub(crate) struct Bench<'a> {
    pub(crate) options: &'a Options,
    pub(crate) data: Data,
    pub(crate) task: Task,
}

impl<'a> Bench<'a> {
    /// The whole of a child process.
    pub(crate) fn work(options: &'a Options, task: Task) -> Result<()> {
        let workload = workload::all().into_iter().find(|workload| workload.name == task.workload);
        let workload =
            workload.with_context(|| format!("no workload is called {}", task.workload))?;
        let mut bench = Self { options, data: Data::new(options.seed), task };
        let row = (workload.run)(&mut bench)?;
        bench.task.answer(&Row { workload: workload.name, ..row })
    }

    /// Leaves `values` where the Python peers find them under `name`.
    pub(crate) fn share<'v, T: Number + 'v>(
        &self,
        name: &str,
        values: impl IntoIterator<Item = &'v T>,
    ) -> Result<()> {
        if self.options.peers {
            let mut bytes = Vec::new();
            values.into_iter().for_each(|value| value.append_bytes(&mut bytes));
            fs::write(self.task.scratch.join(format!("{name}.{}.bin", T::NUMPY_DTYPE)), bytes)?;
        }
        Ok(())
    }
}
