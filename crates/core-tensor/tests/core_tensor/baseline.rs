//! The kernels that processors without the best vector instructions get.

use std::env;
use std::mem::discriminant;
use std::process::Command;

use tensorfeed_core_tensor::kernel::{fearless_simd::Level, level};

/// The level is chosen once for a process, so this takes a second one.
#[test]
fn every_test_passes_at_the_baseline_level() {
    const SWITCH: &str = "TENSORFEED_BASELINE";
    if env::var_os(SWITCH).is_some() {
        return assert_eq!(discriminant(&level()), discriminant(&Level::baseline()));
    }
    let run = Command::new(env::current_exe().unwrap()).env(SWITCH, "1").output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stdout));
}
