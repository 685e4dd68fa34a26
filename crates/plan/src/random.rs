//! The generator behind shuffles.
//!
//! It is frozen: a change here would reorder the samples of every resumed run. That is why it is
//! spelled out, where `rand` keeps the right to change its sampling between releases.

use xxhash_rust::xxh3::xxh3_64;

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
    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
