//! When work is shared between threads, and how.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Below this, waking a thread costs more than it saves.
const PARALLEL_BYTES: usize = 2 << 20;

/// Parts are small enough that a thread which wakes late still takes its share.
const MIN_PART_BYTES: usize = 256 << 10;
const PARTS_PER_THREAD: usize = 8;

/// The size of a job, which decides whether rayon's current pool shares it.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    bytes: usize,
    unit: usize,
}

impl Work {
    /// A job that stays on the calling thread.
    pub const SMALL: Work = Work::bytes(0);

    /// A job that takes as long as reading and writing this many bytes.
    #[inline]
    pub const fn bytes(bytes: usize) -> Self {
        Work { bytes, unit: 1 }
    }

    /// Makes every part start at a multiple of `unit` items.
    #[inline]
    pub fn unit(self, unit: usize) -> Self {
        Work { unit: unit.max(1), ..self }
    }

    /// Splits `0..len` into parts, one if the job is small, and gives `job`'s result for each, in
    /// order.
    pub fn map<R: Send>(self, len: usize, job: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
        let part_len = self.part_len(len);
        if part_len >= len {
            return vec![job(0..len)];
        }
        let mut results: Vec<_> = (0..len.div_ceil(part_len)).map(|_| None).collect();
        let Ok(()) = try_each(results.iter_mut(), |part, result| {
            *result = Some(job(part * part_len..len.min((part + 1).saturating_mul(part_len))));
            Ok::<(), std::convert::Infallible>(())
        });
        results.into_iter().flatten().collect()
    }

    /// Whether the job is large enough for threads.
    #[inline]
    pub fn is_large(self) -> bool {
        self.bytes >= PARALLEL_BYTES
    }

    #[inline]
    pub(super) fn part_len(self, len: usize) -> usize {
        // Asking for the thread count starts the pool, which a small job must not pay for.
        if !self.is_large() || rayon::current_num_threads() == 1 {
            return len;
        }
        let parts =
            (rayon::current_num_threads() * PARTS_PER_THREAD).min(self.bytes / MIN_PART_BYTES);
        len.div_ceil(parts).checked_next_multiple_of(self.unit).unwrap_or(len)
    }
}

/// Runs `job` on each numbered part, and gives the error of the first part that has one.
pub(super) fn try_each<P, E: Send>(
    parts: impl ExactSizeIterator<Item = P> + Send,
    job: impl Fn(usize, P) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let threads = parts.len().min(rayon::current_num_threads());
    let state = Mutex::new((parts.enumerate(), None::<(usize, E)>));
    let next = || match &mut *lock(&state) {
        (parts, None) => parts.next(),
        (_, Some(_)) => None,
    };
    on_threads(threads, &|| {
        while let Some((number, part)) = next() {
            if let Err(error) = job(number, part) {
                let (_, failure) = &mut *lock(&state);
                if failure.as_ref().is_none_or(|(first, _)| number < *first) {
                    *failure = Some((number, error));
                }
            }
        }
    });
    lock(&state).1.take().map_or(Ok(()), |(_, error)| Err(error))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The caller works too, and then spins briefly for the others. A parallel iterator would put it
/// to sleep, and waking it takes as long as many of our jobs do.
fn on_threads(threads: usize, job: &(dyn Fn() + Sync)) {
    const SPIN: Duration = Duration::from_micros(200);
    let running = AtomicUsize::new(threads.saturating_sub(1));
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| {
                job();
                running.fetch_sub(1, Ordering::Relaxed);
            });
        }
        job();
        // A thread of the pool helps with other jobs while it waits, and needs no waking.
        if rayon::current_thread_index().is_none() {
            let start = Instant::now();
            while running.load(Ordering::Relaxed) > 0 && start.elapsed() < SPIN {
                std::thread::yield_now();
            }
        }
    });
}
