//! The command line. xtask compiles this file too, to learn what a run needs before building it.

use std::path::PathBuf;

/// The environments that `--peers` needs, under `target/python`. Each has its requirements in
/// `benches/peers/NAME.txt`. MindSpore has its own, so that its pins never hold the others back.
pub(crate) const PEER_ENVIRONMENTS: [&str; 2] = ["main", "mindspore"];

/// Time tensorfeed beside its rivals
#[derive(clap::Parser)]
pub(crate) struct Options {
    /// Names of workloads, or parts of names, with commas between: `cast`, `text,pack`.
    /// There are three suites: `kernels`, `jobs`, and `wide`, which runs only when named
    #[arg(value_delimiter = ',')]
    pub(crate) filter: Vec<String>,
    /// Also time fastembed and the Python libraries, which take about 9 GB under `target/`
    #[arg(long)]
    pub(crate) peers: bool,
    /// Draws the data. Any seed but 0 also moves sizes by up to a sixteenth
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub(crate) seed: u64,
    /// Write the results to FILE
    #[arg(long, value_name = "FILE")]
    pub(crate) json: Option<PathBuf>,
    /// Redraw each table of docs/performance.md whose workloads all ran, and the chart
    #[arg(long, conflicts_with_all = ["budget", "texts"])]
    pub(crate) docs: bool,
    /// Check that all outputs agree, and time nothing
    #[arg(long, conflicts_with_all = ["json", "docs"])]
    pub(crate) test: bool,
    /// How many times the contenders take turns: more is steadier [default: 3, and 1 for jobs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub(crate) rounds: Option<u8>,
    /// For `embed`: the Feeder's budget in cells, in place of its default
    #[arg(long, value_name = "CELLS")]
    pub(crate) budget: Option<usize>,
    /// For `embed`: how many texts
    #[arg(long, default_value_t = 1000, value_name = "N")]
    pub(crate) texts: usize,
    /// Leave out the rivals
    #[arg(long, conflicts_with_all = ["peers", "docs"])]
    pub(crate) only_ours: bool,
    /// `cargo bench` passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

impl Options {
    /// Whether to run the workload called `name`. A part of a name starts at one of its words.
    pub(crate) fn chooses(&self, suite: &str, name: &str) -> bool {
        let is_wide = |name: &str| name.starts_with("wide");
        let matches = |part: &String| {
            part == suite
                || is_wide(part) == is_wide(name)
                    && format!("-{name}").contains(&format!("-{part}"))
        };
        self.filter.iter().any(matches) || self.filter.is_empty() && !is_wide(name)
    }
}
