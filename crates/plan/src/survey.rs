//! What a plan remembers of its lengths, found in one pass.

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// The lengths that are read at a time: few enough to stay in the first-level cache.
const BLOCK: usize = 512;

pub(crate) struct Survey {
    pub(crate) real_cells: u128,
    /// XXH3 of the lengths as little-endian `u64`s, cut to the 53 bits that any JSON reader keeps.
    /// Saved state holds it, so it must never change.
    pub(crate) lengths_digest: u64,
}

impl Survey {
    pub(crate) fn of(lengths: &[usize]) -> Self {
        let (mut real_cells, mut words) = (0, [[0; 8]; BLOCK]);
        let digest = if lengths.len() <= BLOCK {
            // A hasher's state takes longer to set up than so few lengths take.
            xxh3_64(read(lengths, &mut words, &mut real_cells))
        } else {
            let mut hasher = Xxh3Default::new();
            for block in lengths.chunks(BLOCK) {
                hasher.update(read(block, &mut words, &mut real_cells));
            }
            hasher.digest()
        };
        Self { real_cells, lengths_digest: digest >> (u64::BITS - f64::MANTISSA_DIGITS) }
    }
}

/// Adds a block's lengths to `cells`, and gives their bytes.
#[inline(always)]
fn read<'w>(block: &[usize], words: &'w mut [[u8; 8]; BLOCK], cells: &mut u128) -> &'w [u8] {
    // Sums of halves are vectorised, where a `u128` sum is not.
    let (mut low, mut high) = (0, 0);
    for (word, &length) in words.iter_mut().zip(block) {
        low += u64::from(length as u32);
        high += length as u64 >> 32;
        *word = (length as u64).to_le_bytes();
    }
    *cells += u128::from(low) + (u128::from(high) << 32);
    words[..block.len()].as_flattened()
}
