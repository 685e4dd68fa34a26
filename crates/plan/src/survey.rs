//! What a plan remembers of its lengths, found in one pass.

use xxhash_rust::xxh3::Xxh3Default;

/// The lengths that are read at a time: few enough to stay in the first-level cache.
const BLOCK: usize = 1024;

pub(crate) struct Survey {
    pub(crate) real_cells: u128,
    /// XXH3 of the lengths as little-endian `u64`s, cut to the 53 bits that any JSON reader keeps.
    /// Saved state holds it, so it must never change.
    pub(crate) lengths_digest: u64,
}

impl Survey {
    pub(crate) fn of(lengths: &[usize]) -> Self {
        let (mut real_cells, mut hasher) = (0, Xxh3Default::new());
        let mut words = [[0; 8]; BLOCK];
        for block in lengths.chunks(BLOCK) {
            // Sums of halves are vectorised, where a `u128` sum is not.
            let (mut low, mut high) = (0, 0);
            for (word, &length) in words.iter_mut().zip(block) {
                low += u64::from(length as u32);
                high += length as u64 >> 32;
                *word = (length as u64).to_le_bytes();
            }
            real_cells += u128::from(low) + (u128::from(high) << 32);
            hasher.update(words[..block.len()].as_flattened());
        }
        let lengths_digest = hasher.digest() >> (u64::BITS - f64::MANTISSA_DIGITS);
        Self { real_cells, lengths_digest }
    }
}
