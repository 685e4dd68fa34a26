//! An allocator that counts for each thread, and refuses what no test needs.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Allocation fails from here on, whatever the machine would promise.
pub(crate) const REFUSED_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    pub(crate) allocated: usize,
    pub(crate) freed: usize,
}

thread_local!(static USAGE: Cell<Usage> = const { Cell::new(Usage { allocated: 0, freed: 0 }) });

/// The bytes that this thread allocates and frees in `job`.
pub(crate) fn usage(job: impl FnOnce()) -> Usage {
    USAGE.take();
    job();
    USAGE.get()
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: all memory comes from and goes back to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= REFUSED_BYTES {
            return std::ptr::null_mut();
        }
        let usage = USAGE.get();
        USAGE.set(Usage { allocated: usage.allocated + layout.size(), ..usage });
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        let usage = USAGE.get();
        USAGE.set(Usage { freed: usage.freed + layout.size(), ..usage });
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}
