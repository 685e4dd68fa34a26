//! What one workload measured, as `--json` writes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Our name among the contenders.
pub(crate) const OURS: &str = "ours";
/// Plain single-threaded Rust that reuses its output.
pub(crate) const RUST_LOOP: &str = "rust-loop";
/// Plain single-threaded Rust that allocates its output in each call.
pub(crate) const RUST_ALLOC: &str = "rust-alloc";

/// Median times of one call.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) workload: String,
    pub(crate) ours_ns: f64,
    pub(crate) ours_one_thread_ns: Option<f64>,
    /// Our one-call form, where `ours_ns` is of the form that reuses its output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) one_call_ns: Option<f64>,
    pub(crate) rivals: BTreeMap<String, f64>,
    /// A plain copy, fill or read of the same bytes.
    pub(crate) limit_ns: Option<f64>,
    /// The peak resident memory of each contender that had a process of its own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) peak_bytes: BTreeMap<String, u64>,
}

impl Row {
    /// Names and times, the fastest first.
    pub(crate) fn ranked_rivals(&self) -> Vec<(&str, f64)> {
        let mut rivals: Vec<_> =
            self.rivals.iter().map(|(name, &ns)| (name.as_str(), ns)).collect();
        rivals.sort_by(|left, right| left.1.total_cmp(&right.1));
        rivals
    }

    /// The fastest rival's time over ours.
    pub(crate) fn ratio(&self) -> Option<f64> {
        self.ranked_rivals().first().map(|(_, ns)| ns / self.ours_ns)
    }
}
