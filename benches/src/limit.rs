//! The memory limit: moving a workload's bytes, and computing nothing.

use std::hint::black_box;

/// Reads one number of bytes and writes another, copying as many as it can.
pub(crate) struct Traffic {
    source: Vec<u64>,
    destination: Vec<u64>,
}

impl Traffic {
    pub(crate) fn new(read: usize, written: usize) -> Self {
        // Not zeros, whose pages the kernel would share until written to.
        let words = |bytes: usize| vec![1; bytes.div_ceil(size_of::<u64>())];
        Self { source: words(read), destination: words(written) }
    }

    pub(crate) fn run(&mut self, threads: usize) {
        run(&self.source, &mut self.destination, threads);
    }
}

fn run(source: &[u64], destination: &mut [u64], threads: usize) {
    if threads > 1 {
        let half = threads / 2;
        let sources = source.split_at(source.len() / threads * half);
        let destinations = destination.split_at_mut(destination.len() / threads * half);
        rayon::join(
            || run(sources.0, destinations.0, half),
            || run(sources.1, destinations.1, threads - half),
        );
        return;
    }
    let common = source.len().min(destination.len());
    let (copied, filled) = destination.split_at_mut(common);
    copied.copy_from_slice(&source[..common]);
    filled.fill(0);
    black_box((read(&source[common..]), destination));
}

/// Loads every cache line, in four streams at once, since one leaves the prefetchers idle.
fn read(words: &[u64]) -> u64 {
    const WORDS_IN_LINE: usize = 8;
    let quarter = words.len() / 4;
    let [a, b, c, d] = [0, 1, 2, 3].map(|stream| &words[stream * quarter..][..quarter]);
    (0..quarter).step_by(WORDS_IN_LINE).fold(0, |seen, at| seen | a[at] | b[at] | c[at] | d[at])
}
