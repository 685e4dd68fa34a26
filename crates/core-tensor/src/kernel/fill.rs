//! One number, stored many times over.

use super::memory::{LINE, Streaming, prefetch_lines};

/// Padding lies between ordinary stores, and changing between the two kinds is slow.
const MIN_STREAMED_BYTES: usize = 8 * Streaming::MIN_RUN_BYTES;

/// Eight bytes that repeat a number of any dtype, so that one kernel fills them all.
#[derive(Clone, Copy)]
pub(super) struct Pattern(u64);

impl Pattern {
    /// # Safety
    /// `value` points to a number of `size` bytes.
    #[inline(always)]
    pub(super) unsafe fn of(value: *const u8, size: usize) -> Self {
        // SAFETY: the caller's promise.
        Pattern(unsafe {
            match size {
                1 => u64::from(value.read()) * 0x0101_0101_0101_0101,
                2 => u64::from(value.cast::<u16>().read()) * 0x0001_0001_0001_0001,
                4 => u64::from(value.cast::<u32>().read()) * 0x0000_0001_0000_0001,
                _ => value.cast::<u64>().read_unaligned(),
            }
        })
    }

    /// Stores from both ends, which may overlap, take the place of a loop over what is left.
    ///
    /// # Safety
    /// `to` is valid for `bytes`, and both are multiples of the number's size. Whoever lends
    /// `streaming` finishes it.
    #[inline(always)]
    pub(super) unsafe fn fill(self, to: *mut u8, bytes: usize, streaming: Option<Streaming>) {
        const VECTOR: usize = LINE / 2;
        let (word, vector) = (self.0, [self.0; VECTOR / 8]);
        // SAFETY: each store lies within `bytes`, at a multiple of the number's size.
        unsafe {
            if bytes <= LINE {
                return match bytes {
                    32.. => both_ends(to, bytes, vector),
                    16.. => both_ends(to, bytes, [word; 2]),
                    8.. => both_ends(to, bytes, word),
                    4.. => both_ends(to, bytes, word as u32),
                    2.. => both_ends(to, bytes, word as u16),
                    1 => to.write(word as u8),
                    0 => (),
                };
            }
            if let Some(streaming) = streaming.filter(|_| bytes >= MIN_STREAMED_BYTES) {
                return streaming.write::<true>([self.0; LINE / 8].as_ptr().cast(), to, bytes);
            }
            // A store across two cache lines costs double, so only the two ends are not aligned.
            both_ends(to, bytes, vector);
            let mut offset = VECTOR - to.addr() % VECTOR;
            while offset < bytes - LINE {
                // Outputs beyond the second-level cache gain a tenth from this.
                prefetch_lines(to.wrapping_add(offset + 16 * LINE), LINE);
                to.add(offset).cast::<[u64; LINE / 8]>().write_unaligned([word; LINE / 8]);
                offset += LINE;
            }
            let last = bytes - VECTOR - (to.addr() + bytes - 1) % VECTOR - 1;
            to.add(last).cast::<[u64; VECTOR / 8]>().write_unaligned(vector);
        }
    }
}

#[inline(always)]
unsafe fn both_ends<T: Copy>(to: *mut u8, bytes: usize, value: T) {
    // SAFETY: the caller has room for `bytes`, which hold at least one `T`.
    unsafe {
        to.cast::<T>().write_unaligned(value);
        to.add(bytes - size_of::<T>()).cast::<T>().write_unaligned(value);
    }
}
