//! Hints and stores that depend on the memory system.

use std::mem::MaybeUninit;

use super::Work;

/// The bytes in a cache line.
pub(super) const LINE: usize = 64;

/// An input this long is read from several places at once.
pub(super) const MIN_STREAMS_BYTES: usize = 256 << 10;

/// Uninitialised memory on the stack, aligned for any element.
#[repr(align(64))]
pub(super) struct Scratch<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Scratch<BYTES> {
    pub(super) const NEW: Self = Scratch(MaybeUninit::uninit());

    #[inline(always)]
    pub(super) fn address(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// Starts loading the cache line of `value`, for a read that comes soon.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_address(std::ptr::from_ref(value).cast());
}

/// The same for `bytes` from any address, valid or not.
#[inline(always)]
pub(super) fn prefetch_lines(address: *const u8, bytes: usize) {
    (0..bytes).step_by(LINE).for_each(|offset| prefetch_address(address.wrapping_add(offset)));
}

#[inline(always)]
fn prefetch_address(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Copies bytes.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(super) unsafe fn copy_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    // From about 2 KiB glibc uses `rep movsb`, which on AMD's Zen 3 is several times slower where
    // the target lies just after the source within their pages, as it does after a prepend.
    const PIECE: usize = 2 << 10;
    let is_slow =
        bytes > PIECE && (1..LINE).contains(&(to.addr().wrapping_sub(from.addr()) % 4096));
    // SAFETY: the caller's promise.
    unsafe {
        if !is_slow {
            return to.copy_from_nonoverlapping(from, bytes);
        }
        for start in (0..bytes).step_by(PIECE) {
            to.add(start).copy_from_nonoverlapping(from.add(start), PIECE.min(bytes - start));
        }
    }
}

/// Asks Linux to back a large new allocation with huge pages, which saves most of the page faults
/// of filling it, and of the address translations of reading it at random.
#[inline]
pub fn prefer_huge_pages<T>(memory: &mut [MaybeUninit<T>]) {
    #[cfg(all(target_os = "linux", not(miri)))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        if size_of_val(memory) < 2 * HUGE_PAGE {
            return;
        }
        let start = memory.as_mut_ptr().cast::<u8>();
        let skip = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let len = (size_of_val(memory) - skip) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies inside `memory`, and this advice does not change its contents.
        // If it is refused, the pages are only smaller.
        unsafe { libc::madvise(start.add(skip).cast(), len, libc::MADV_HUGEPAGE) };
    }
    #[cfg(not(all(target_os = "linux", not(miri))))]
    let _ = memory;
}

/// Stores that go past the cache, which spares an output that cannot stay there from being read
/// before it is written.
#[derive(Clone, Copy)]
pub(super) struct Streaming {
    #[cfg(target_arch = "x86_64")]
    _proof: fearless_simd::x86::Avx2,
    /// Whether copies are streamed, and not only padding.
    copies: bool,
}

impl Streaming {
    /// Shorter runs would write partial cache lines.
    pub(super) const MIN_RUN_BYTES: usize = 1 << 10;

    /// A job that reads and writes this much does not stay in a typical last-level cache.
    pub(super) const MIN_JOB_BYTES: usize = 40 << 20;

    /// A smaller output may stay there even so, for whoever reads it next.
    const MIN_OUTPUT_BYTES: usize = 24 << 20;

    #[inline]
    pub(super) fn for_job<T>(len: usize, work: Work, is_shared: bool) -> Option<Self> {
        let bytes = len * size_of::<T>();
        if std::mem::needs_drop::<T>()
            || bytes < Self::MIN_OUTPUT_BYTES
            || bytes.max(work.bytes) < Self::MIN_JOB_BYTES
        {
            return None;
        }
        // Threads share one path to memory. Copies that fit in the cache leave it to the padding.
        let _copies = !is_shared || work.copied.min(len) * size_of::<T>() >= Self::MIN_OUTPUT_BYTES;
        #[cfg(target_arch = "x86_64")]
        return super::level().as_avx2().map(|_proof| Streaming { _proof, copies: _copies });
        #[cfg(not(target_arch = "x86_64"))]
        None
    }

    #[inline(always)]
    pub(super) fn for_run(streaming: Option<Self>, bytes: usize) -> Option<Self> {
        streaming.filter(|it| it.copies && bytes >= Self::MIN_RUN_BYTES)
    }

    /// Writes `bytes` bytes to `to`. With `REPEAT` every cache line is read from `from` itself.
    ///
    /// # Safety
    /// `to` is valid for `bytes` bytes, at least [`Self::MIN_RUN_BYTES`]. So is `from`, or with
    /// `REPEAT` for 64 bytes. They do not overlap, and a [`fence`] comes before any other use
    /// of `to`.
    #[inline]
    pub(super) unsafe fn write<const REPEAT: bool>(
        self,
        from: *const u8,
        to: *mut u8,
        bytes: usize,
    ) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the caller's promise, and `self` shows that the processor has AVX2.
        unsafe {
            super::x86::stream::<REPEAT>(from, to, bytes);
        }
        #[cfg(not(target_arch = "x86_64"))]
        unreachable!("only x86-64 streams {bytes} bytes from {from:?} to {to:?}");
    }
}

/// Orders streamed stores before whatever comes next.
#[inline]
pub(super) fn fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
