//! The list of workloads.

use anyhow::Result;

use crate::{bench::Bench, jobs, kernels, row::Row, wide};

/// The table that a workload is shown in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Suite {
    Kernels,
    Jobs,
    Wide,
}

impl Suite {
    /// As a filter spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Suite::Kernels => "kernels",
            Suite::Jobs => "jobs",
            Suite::Wide => "wide",
        }
    }
}

type Run = dyn Fn(&mut Bench) -> Result<Row>;

pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) suite: Suite,
    /// The least that the fastest rival's time over ours should be.
    pub(crate) floor: Option<f64>,
    /// Called only for a chosen workload, so the others' data is never drawn.
    pub(crate) run: Box<Run>,
}

impl Workload {
    pub(crate) fn new(
        suite: Suite,
        name: &str,
        floor: Option<f64>,
        run: impl Fn(&mut Bench) -> Result<Row> + 'static,
    ) -> Self {
        Self { name: name.to_owned(), suite, floor, run: Box::new(run) }
    }
}

pub(crate) fn all() -> Vec<Workload> {
    [kernels::workloads(), jobs::workloads(), wide::workloads()].into_iter().flatten().collect()
}
