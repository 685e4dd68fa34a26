//! The hash and the generator behind saved state and shuffles.
//!
//! Both are frozen: a change here would reorder the samples of every resumed run. That is why the
//! generator is spelled out, where `rand` keeps the right to change its sampling between releases.

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// XXH3 of the lengths as little-endian `u64`s, cut to the 53 bits that any JSON reader keeps.
pub(crate) fn digest(lengths: &[usize]) -> u64 {
    const BLOCK: usize = 512;
    let mut hasher = Xxh3Default::new();
    let mut words = [[0; 8]; BLOCK];
    for block in lengths.chunks(BLOCK) {
        for (word, &length) in words.iter_mut().zip(block) {
            *word = (length as u64).to_le_bytes();
        }
        hasher.update(words[..block.len()].as_flattened());
    }
    hasher.digest() >> (u64::BITS - f64::MANTISSA_DIGITS)
}

/// SplitMix64.
pub(crate) struct Random(u64);

impl Random {
    /// The parts are hashed, not added, so seed 1 at epoch 0 is not seed 0 at epoch 1.
    pub(crate) fn new(seed: u64, epoch: u64, first_sample: usize) -> Self {
        Self(xxh3_64([seed, epoch, first_sample as u64].map(u64::to_le_bytes).as_flattened()))
    }

    /// A number in `0..bound`, with a bias of at most `bound / 2^64`.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.0;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^= bits >> 31;
        ((u128::from(bits) * bound as u128) >> 64) as usize
    }

    /// Fisher–Yates.
    pub(crate) fn shuffle(&mut self, items: &mut [usize]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
