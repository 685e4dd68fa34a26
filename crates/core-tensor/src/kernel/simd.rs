//! The choice of vector instructions, made once at run time.

use std::sync::LazyLock;

use fearless_simd::Level;

static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var_os("TENSORFEED_BASELINE") {
    Some(_) => Level::baseline(),
    None => Level::new(),
});

/// The best vector instructions of this processor, or the target's baseline if the environment
/// variable `TENSORFEED_BASELINE` is set.
#[inline]
pub fn level() -> Level {
    *LEVEL
}

/// Runs `kernel` compiled for AVX2 where the processor has it, and for the target's baseline
/// (SSE2, NEON) otherwise.
///
/// Only code that is inlined into the closure gains, so mark it `#[inline(always)]`. There are two
/// levels rather than four because every cast pair is compiled for each.
#[inline(always)]
pub fn vectorized<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = level().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, kernel);
    }
    kernel()
}
