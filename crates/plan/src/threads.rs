//! Runs independent steps side by side. No result depends on whether it does.

/// Below this many samples, waking another thread costs more than it saves.
const MIN_SAMPLES: usize = 1 << 17;

pub(crate) fn join<A: Send, B: Send>(
    samples: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if samples < MIN_SAMPLES { (first(), second()) } else { rayon::join(first, second) }
}
