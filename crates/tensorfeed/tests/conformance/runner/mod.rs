//! Runs recorded cases through the public API. `cases/README.md` gives their format.

mod batches;
mod compare;
mod input;
mod op;

use std::path::Path;
use std::{fmt, fs, panic};

use serde::Deserialize;
use serde_json::{Value, json};

use self::input::Layout;
use self::op::{Op, Stop};

pub(crate) const OWN_CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/cases");

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) passed: usize,
    pub(crate) failures: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failures.iter().try_for_each(|failure| writeln!(f, "FAILED {failure}"))?;
        write!(f, "{} passed, {} failed", self.passed, self.failures.len())
    }
}

/// Fails if a file cannot be read, or there is no case at all.
pub(crate) fn run_folder(folder: &Path) -> Result<Report, String> {
    let unreadable = |path: &Path, error| format!("cannot read {}: {error}", path.display());
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = paths.map_err(|error| unreadable(folder, error))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort();

    let mut report = Report::default();
    for path in paths {
        let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            match run_case(line) {
                Ok(()) => report.passed += 1,
                Err(failure) => {
                    report.failures.push(format!("{}:{number}: {failure}", path.display()))
                }
            }
        }
    }
    if report.passed == 0 && report.failures.is_empty() {
        return Err(format!("{} has no *.jsonl file with a case in it", folder.display()));
    }
    Ok(report)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    id: String,
    op: String,
    args: Value,
    want: Option<Value>,
    tolerance: Option<f64>,
    refuse: Option<String>,
    names: Option<Vec<String>>,
    #[serde(rename = "from")]
    _from: Option<String>,
    #[serde(rename = "note")]
    _note: Option<String>,
}

pub(crate) fn run_case(line: &str) -> Result<(), String> {
    let case: Case = serde_json::from_str(line).map_err(|error| format!("no case: {error}"))?;
    case.run().map_err(|failure| format!("{} ({}): {failure}", case.id, case.op))
}

impl Case {
    fn run(&self) -> Result<(), String> {
        if self.want.is_some() == self.refuse.is_some() {
            return Err("a case has either `want` or `refuse`".into());
        }
        // Every argument is read before the library is called, so no refusal hides an unknown one.
        let op = Op::deserialize(json!({ &self.op: self.args }));
        let op = op.map_err(|error| format!("not understood: {error}"))?;
        for layout in Layout::ALL {
            for &mode in op.modes() {
                let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| {
                    self.judge(op.run(layout, mode))
                }));
                let outcome = outcome.unwrap_or_else(|_| Err("it panicked".into()));
                let mode = if op.modes().len() > 1 { format!(", {mode:?}") } else { String::new() };
                outcome.map_err(|failure| format!("{layout:?}{mode}: {failure}"))?;
            }
        }
        Ok(())
    }

    fn judge(&self, outcome: Result<compare::Found, Stop>) -> Result<(), String> {
        match (outcome, &self.want) {
            (Ok(found), Some(want)) => found.compare(want, self.tolerance.unwrap_or(0.0)),
            (Ok(_), None) => {
                Err(format!("accepted, though {}", self.refuse.as_deref().unwrap_or_default()))
            }
            (Err(Stop::Failed(reason)), _) => Err(reason),
            (Err(Stop::Refused(message)), Some(_)) => Err(format!("refused: {message}")),
            (Err(Stop::Refused(message)), None) => {
                match self.names.iter().flatten().find(|name| !message.contains(*name)) {
                    Some(name) => Err(format!("the refusal does not name {name:?}: {message}")),
                    None => Ok(()),
                }
            }
        }
    }
}
