//! Runs independent steps side by side. No result depends on whether it does.

use std::error::Error;
use std::panic::catch_unwind;
use std::sync::LazyLock;

use rayon::ThreadPoolBuilder;

/// Below this many samples, waking another thread costs more than it saves.
const MIN_SAMPLES: usize = 1 << 17;

pub(crate) fn join<A: Send, B: Send>(
    samples: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if samples >= MIN_SAMPLES && has_pool() {
        rayon::join(first, second)
    } else {
        (first(), second())
    }
}

/// rayon panics if its global pool cannot start, as under a cap on threads or memory.
fn has_pool() -> bool {
    static STARTED: LazyLock<bool> = LazyLock::new(|| {
        // The same test as in core-tensor's `kernel/threads.rs`, which this crate does without.
        let is_refused =
            || ThreadPoolBuilder::new().build_global().is_err_and(|it| it.source().is_some());
        (cfg!(target_family = "wasm") || !is_refused())
            && catch_unwind(rayon::current_num_threads).is_ok()
    });
    rayon::current_thread_index().is_some() || *STARTED
}
