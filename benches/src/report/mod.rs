//! The results as tables, for the terminal and for docs/performance.md.

mod chart;
mod page;
mod table;
mod wide;

use std::{fmt, iter};

use self::table::Table;
use crate::{
    row::{OURS, RUST_ALLOC, Row},
    workload::{Suite, Workload},
};

const KERNELS_LEGEND: &str = "\
A ratio is the rival's median time over ours. The limit is a plain copy, fill or read of the same bytes.
The last three columns set our one-call function beside the loop that allocates its output.";

type Results<'a> = [(&'a Row, &'a Workload)];

pub(crate) struct Report<'a> {
    rows: &'a [Row],
    workloads: &'a [Workload],
}

impl<'a> Report<'a> {
    pub(crate) fn new(rows: &'a [Row], workloads: &'a [Workload]) -> Self {
        Self { rows, workloads }
    }

    /// Each workload of `suite`, if it has a row.
    fn results(&self, suite: Suite) -> impl Iterator<Item = Option<(&'a Row, &'a Workload)>> {
        let workloads = self.workloads.iter().filter(move |workload| workload.suite == suite);
        workloads.map(|workload| {
            Some((self.rows.iter().find(|row| row.workload == workload.name)?, workload))
        })
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for suite in [Suite::Kernels, Suite::Jobs, Suite::Wide] {
            let results = Vec::from_iter(self.results(suite).flatten());
            match suite {
                _ if results.is_empty() => {}
                Suite::Kernels => writeln!(formatter, "\n{}{KERNELS_LEGEND}", kernels(&results))?,
                Suite::Jobs => write!(formatter, "\n{}", jobs(&results))?,
                Suite::Wide => write!(formatter, "\n{}", wide::table(&results))?,
            }
        }
        Ok(())
    }
}

/// A line for each workload, and their geometric mean.
fn kernels(results: &Results) -> String {
    let mut table = Table::new(
        "workload|>ours|>1 thread|>limit|fastest rival|>time|>ratio|>floor|>one call|>rust-alloc|>ratio",
    );
    let mut missed = Vec::new();
    for (row, workload) in results {
        let fastest = row.ranked_rivals().first().copied();
        let is_missed = row.ratio().zip(workload.floor).is_some_and(|(ratio, floor)| ratio < floor);
        missed.extend(is_missed.then_some(row.workload.as_str()));
        let allocating = row.one_call_ns.zip(row.rivals.get(RUST_ALLOC).copied());
        table.push([
            Some(row.workload.clone()),
            Some(time(row.ours_ns)),
            row.ours_one_thread_ns.map(time),
            row.limit_ns.map(time),
            fastest.map(|(name, _)| name.to_owned()),
            fastest.map(|(_, ns)| time(ns)),
            row.ratio().map(ratio),
            workload.floor.map(|floor| format!("{}{floor:.1}", if is_missed { "< " } else { "" })),
            row.one_call_ns.map(time),
            allocating.map(|(_, theirs)| time(theirs)),
            allocating.map(|(ours, theirs)| ratio(theirs / ours)),
        ]);
    }
    let summary = geometric_mean(results).map(|mean| {
        let floors = match missed.as_slice() {
            [] => "Every floor holds".to_owned(),
            _ => format!("Below the floor: {}", missed.join(", ")),
        };
        format!("Geometric mean of {} ratios: {}. {floors}.\n", results.len(), ratio(mean))
    });
    format!("{table}\n{}", summary.unwrap_or_default())
}

/// Every rival's time.
fn rivals(results: &Results) -> String {
    let mut table = Table::new("workload|>ours|rivals");
    for (row, _) in results {
        table.push([row.workload.clone(), time(row.ours_ns), rival_times(row)].map(Some));
    }
    table.to_string()
}

/// A line for each contender, with its memory.
fn jobs(results: &Results) -> String {
    let mut table = Table::new("job|contender|>time|>over ours|>peak memory|>over ours");
    for (row, _) in results {
        for (name, ns) in iter::once((OURS, row.ours_ns)).chain(row.ranked_rivals()) {
            let peak = |name| row.peak_bytes.get(name).map(|&bytes| bytes as f64);
            let over = |theirs: f64, ours: f64| (name != OURS).then(|| ratio(theirs / ours));
            table.push([
                (name == OURS).then(|| row.workload.clone()),
                Some(name.to_owned()),
                Some(time(ns)),
                over(ns, row.ours_ns),
                peak(name).map(|bytes| format!("{:.1} MB", bytes / 1e6)),
                peak(name).zip(peak(OURS)).and_then(|(theirs, ours)| over(theirs, ours)),
            ]);
        }
    }
    table.to_string()
}

/// The line that says that a workload is done.
pub(crate) fn progress(row: &Row, only_compared: bool) -> String {
    let (name, ours) = (&row.workload, time(row.ours_ns));
    let rivals = Vec::from_iter(row.rivals.keys().map(String::as_str)).join(", ");
    match (only_compared, rivals.is_empty()) {
        (true, true) => format!("{name}: runs"),
        (true, false) => format!("{name}: agrees with {rivals}"),
        (false, true) => format!("{name}: ours {ours}"),
        (false, false) => format!("{name}: ours {ours}, {}", rival_times(row)),
    }
}

fn rival_times(row: &Row) -> String {
    let times = row.ranked_rivals().into_iter().map(|(name, ns)| format!("{name} {}", time(ns)));
    Vec::from_iter(times).join(", ")
}

fn geometric_mean(results: &Results) -> Option<f64> {
    let logs = results.iter().map(|(row, _)| Some(row.ratio()?.ln()));
    Some((logs.sum::<Option<f64>>()? / results.len() as f64).exp())
}

/// Three digits and a unit.
fn time(ns: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| ns >= *scale).unwrap_or((1.0, "ns"));
    let value = ns / scale;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

fn ratio(ratio: f64) -> String {
    format!("{ratio:.2}")
}
