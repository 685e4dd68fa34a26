//! Short text as two integers, made without a branch on its length.

use std::hash::{Hash, Hasher};
use std::hint::select_unpredictable;

use fearless_simd::Level;

/// Text of up to [`ShortText::MAX_LEN`] bytes, in a form that is quick to hash and compare.
///
/// The first twelve bytes hold the text's whole groups of four, the next three cover what is left
/// over, and the last is the length. The default is the empty text.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct ShortText(pub [u64; 2]);

impl ShortText {
    /// The most bytes that it holds.
    pub const MAX_LEN: usize = 15;

    /// Stands for all longer text.
    pub const LONG: Self = ShortText([0, u64::MAX]);

    /// The same at every level. One above the baseline pays only in code compiled for it.
    #[inline(always)]
    pub fn new(_level: Level, text: &str) -> Self {
        let (bytes, len) = (text.as_bytes(), text.len());
        if !(1..=Self::MAX_LEN).contains(&len) {
            cold();
            return if len == 0 { Self::default() } else { Self::LONG };
        }
        // SAFETY: each of these places is below `len`.
        let ends = ends(len).map(|at| unsafe { *bytes.get_unchecked(at) });
        #[cfg(target_arch = "x86_64")]
        if _level.as_avx2().is_some() {
            // SAFETY: the level and the length were just checked.
            return ShortText(unsafe { super::x86::short_text(bytes, ends) });
        }
        let group = |start: usize| {
            let from = select_unpredictable(start + 4 <= len, bytes, &[0; 12]);
            // SAFETY: either slice has these four bytes.
            u64::from(u32::from_le_bytes(unsafe {
                from.as_ptr().add(start).cast::<[u8; 4]>().read()
            }))
        };
        let last = u32::from_le_bytes([ends[0], ends[1], ends[2], len as u8]);
        ShortText([group(0) | group(4) << 32, group(8) | u64::from(last) << 32])
    }

    /// The text that it was made from. `None` for [`ShortText::LONG`].
    pub fn to_text(self) -> Option<String> {
        let held = self.0.map(u64::to_le_bytes);
        let [.., a, b, c, len] = held[1];
        let mut bytes = held.as_flattened().get(..len.into())?.to_vec();
        if len > 0 {
            ends(len.into()).into_iter().zip([a, b, c]).for_each(|(at, byte)| bytes[at] = byte);
        }
        String::from_utf8(bytes).ok()
    }
}

/// Three places in text of `len` bytes, which include those after its last whole group.
#[inline(always)]
fn ends(len: usize) -> [usize; 3] {
    let last = len - 1;
    [last, last & !3, last - (len >> 1 & 1)]
}

/// Marks the branch that calls it as rare.
#[cold]
#[inline(always)]
fn cold() {}

/// The derived one would branch.
impl PartialEq for ShortText {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) == 0
    }
}

impl Hash for ShortText {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0[0], self.0[1]).hash(state);
    }
}
