//! When work is shared between threads, and how.

use std::error::Error;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{hint, mem, thread};

use rayon::ThreadPoolBuilder;

/// Below this, waking a thread costs more than it saves.
const PARALLEL_BYTES: usize = 1 << 20;

/// Parts are small enough that a thread which wakes late still takes its share.
const MIN_PART_BYTES: usize = 256 << 10;
const PARTS_PER_THREAD: usize = 16;

/// The size of a job, which decides whether rayon's current pool shares it.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub(super) bytes: usize,
    unit: usize,
    /// The elements of the output that are not padding, at most.
    pub(super) copied: usize,
}

impl Work {
    /// A job that stays on the calling thread.
    pub const SMALL: Work = Work::bytes(0);

    /// A job that takes as long as reading and writing this many bytes.
    #[inline]
    pub const fn bytes(bytes: usize) -> Self {
        Work { bytes, unit: 1, copied: usize::MAX }
    }

    /// Makes every part start at a multiple of `unit` items.
    #[inline]
    pub fn unit(self, unit: usize) -> Self {
        Work { unit: unit.max(1), ..self }
    }

    /// Says that all of the output is constant padding, but for this many elements.
    #[inline]
    pub(crate) fn copying(self, copied: usize) -> Self {
        Work { copied, ..self }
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
        if !self.is_large() || !pool_has_helpers() {
            return len;
        }
        let parts =
            (rayon::current_num_threads() * PARTS_PER_THREAD).min(self.bytes / MIN_PART_BYTES);
        len.div_ceil(parts).checked_next_multiple_of(self.unit).unwrap_or(len)
    }
}

/// rayon panics if its global pool cannot start, as under a cap on threads or memory.
fn pool_has_helpers() -> bool {
    // Of the two errors, only the system's has a source. The other means that the pool is running,
    // or that someone else's attempt has failed.
    static STARTED: LazyLock<bool> = LazyLock::new(|| {
        // On WebAssembly rayon has a fallback, which an attempt from here would use up.
        let may_run = cfg!(target_family = "wasm")
            || ThreadPoolBuilder::new().build_global().err().is_none_or(|e| e.source().is_none());
        may_run && panic::catch_unwind(rayon::current_num_threads).is_ok()
    });
    (rayon::current_thread_index().is_some() || *STARTED) && rayon::current_num_threads() > 1
}

/// Runs `job` on each numbered part, and gives the error of the first part that has one.
pub(super) fn try_each<P, E: Send>(
    parts: impl ExactSizeIterator<Item = P> + DoubleEndedIterator + Send,
    job: impl Fn(usize, P) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let helpers = parts.len().min(rayon::current_num_threads()).saturating_sub(1);
    let state = Mutex::new((parts.enumerate(), None::<(usize, E)>));
    let matters = |number, failure: &Option<(usize, E)>| {
        failure.as_ref().is_none_or(|(first, _)| number < *first)
    };
    // Working from both ends gives a thread the same memory in each call, which its cache holds.
    let next = |is_caller: bool| {
        let (parts, failure) = &mut *lock(&state);
        let matters = |(number, _): &(usize, P)| matters(*number, failure);
        if is_caller { parts.find(matters) } else { parts.rfind(matters) }
    };
    with_helpers(helpers, &|is_caller| {
        while let Some((number, part)) = next(is_caller) {
            if let Err(error) = job(number, part) {
                let (_, failure) = &mut *lock(&state);
                if matters(number, failure) {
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

/// Runs `job(true)`, and `job(false)` on each of the pool's threads that turns up before that ends.
///
/// A scope or a parallel iterator would wait for all of them, and a thread that is asleep or busy
/// with something else takes longer to come than many of our jobs take.
fn with_helpers(helpers: usize, job: &(dyn Fn(bool) + Sync)) {
    let first_panic = Mutex::new(None);
    let help = || {
        if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| job(false))) {
            lock(&first_panic).get_or_insert(panic);
        }
    };
    // SAFETY: `help` is only reached under the read lock, and is taken out under the write lock
    // when `offer` is dropped, which happens before `help` is, also in a panic.
    let help = unsafe { mem::transmute::<&(dyn Fn() + Sync), Help>(&help) };
    let offer = Offer(Arc::new(RwLock::new(Some(help))));
    for _ in 0..helpers {
        let offer = Arc::clone(&offer.0);
        rayon::spawn(move || {
            if let Ok(Some(help)) = offer.try_read().as_deref() {
                help();
            }
        });
    }
    job(true);
    drop(offer);
    if let Some(panic) = lock(&first_panic).take() {
        panic::resume_unwind(panic);
    }
}

type Help = &'static (dyn Fn() + Sync);

/// Work that helpers may join, until this is dropped.
struct Offer(Arc<RwLock<Option<Help>>>);

impl Drop for Offer {
    fn drop(&mut self) {
        // Helpers are on their last part, which is mostly done sooner than a sleeper wakes.
        const WAIT: Duration = Duration::from_micros(200);
        // Yielding lets a helper on this core go on, but takes as long as a small job's part.
        const SPIN: Duration = Duration::from_micros(10);
        let start = Instant::now();
        loop {
            if let Ok(mut help) = self.0.try_write() {
                return *help = None;
            }
            match start.elapsed() {
                waited if waited < SPIN => hint::spin_loop(),
                waited if waited < WAIT => thread::yield_now(),
                _ => break,
            }
        }
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
