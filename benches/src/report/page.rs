//! Redraws the figures of docs/performance.md.

use std::{env::consts::ARCH, fs, path::Path};

use anyhow::{Context, Result, ensure};

use super::{Report, chart, jobs, kernels, rivals, wide};
use crate::{options::Options, workload::Suite};

const CHART_FILE: &str = "performance.svg";

impl Report<'_> {
    /// Rewrites the chart, and what the page has between `<!-- NAME -->` and `<!-- /NAME -->`.
    /// A suite that did not run in full keeps its figures.
    pub(crate) fn redraw(&self, docs: &Path, options: &Options) -> Result<()> {
        let whole = |suite| self.results(suite).collect::<Option<Vec<_>>>();
        let source = |suite| source(suite, options);
        let mut sections = Vec::new();
        if let Some(results) = whole(Suite::Kernels) {
            fs::write(docs.join(CHART_FILE), chart::draw(&results))?;
            let chart = format!("![The fastest rival's time over ours, by workload]({CHART_FILE})");
            let table = kernels(&results) + &source(Suite::Kernels);
            sections
                .extend([("kernels", format!("{chart}\n\n{table}")), ("rivals", rivals(&results))]);
        }
        sections.extend(whole(Suite::Jobs).map(|all| ("jobs", jobs(&all) + &source(Suite::Jobs))));
        sections.extend(
            whole(Suite::Wide).map(|all| ("wide", wide::table(&all) + &source(Suite::Wide))),
        );
        ensure!(!sections.is_empty(), "--docs needs all of `kernels`, `jobs` or `wide` to run");

        let path = docs.join("performance.md");
        let mut page = fs::read_to_string(&path).context("cannot read docs/performance.md")?;
        for (name, section) in sections {
            let (opening, closing) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
            let span =
                page.find(&opening).zip(page.find(&closing)).filter(|(start, end)| start < end);
            let (start, end) =
                span.with_context(|| format!("the page lacks {opening} and then {closing}"))?;
            page.replace_range(start + opening.len()..end, &format!("\n\n{section}\n"));
        }
        Ok(fs::write(path, page)?)
    }
}

/// The command and the hardware behind a table.
fn source(suite: Suite, options: &Options) -> String {
    let peers = if options.peers && suite != Suite::Wide { " --peers" } else { "" };
    let (suite, seed, threads) = (suite.name(), options.seed, rayon::current_num_threads());
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cpu = model.map_or(ARCH, |(_, name)| name.trim());
    format!(
        "\nFrom `cargo xtask bench {suite}{peers} --seed {seed}`, on {threads} threads of {cpu}.\n"
    )
}
