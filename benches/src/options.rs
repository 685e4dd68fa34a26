//! The command line. xtask compiles this file too, to learn what a run needs before building it.

use std::path::PathBuf;

/// The environments that `--peers` needs, under `target/python`. Each has its requirements in
/// `benches/peers/NAME.txt`. MindSpore has its own, so that its pins never hold the others back.
pub(crate) const PEER_ENVIRONMENTS: [&str; 2] = ["main", "mindspore"];

/// Time tensorfeed beside its rivals
#[derive(clap::Parser)]
pub(crate) struct Options {
    /// Names of workloads, or parts of names, with commas between: `cast`, `text,pack`.
    /// `kernels` chooses all that have a floor, and `wide` the checks of every other feature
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
    /// Redraw the tables and the chart of docs/performance.md
    #[arg(long)]
    pub(crate) docs: bool,
    /// Take the results from the FILE of an earlier `--json`, and time nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["filter", "peers", "seed"])]
    pub(crate) load: Option<PathBuf>,
    /// Check that all outputs agree, and time nothing
    #[arg(long, conflicts_with_all = ["json", "docs", "load"])]
    pub(crate) test: bool,
    /// How many times the contenders take turns: more is steadier, and slower
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub(crate) rounds: u8,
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
    pub(crate) fn chooses(&self, name: &str) -> bool {
        let is_wide = |name: &str| name.starts_with("wide");
        let matches = |part: &String| {
            is_wide(part) == is_wide(name) && format!("-{name}").contains(&format!("-{part}"))
        };
        self.filter.iter().any(matches) || self.filter.is_empty() && !is_wide(name)
    }
}
