//! Comparing short names.

/// `a == b`, with no call to `memcmp` for the short names that keys, inputs and axes have.
#[inline(always)]
pub fn same_name(a: &str, b: &str) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            8..=16 => same_ends::<8>(a, b),
            4..8 => same_ends::<4>(a, b),
            2..4 => same_ends::<2>(a, b),
            0..2 => a.first() == b.first(),
            _ => a == b,
        }
}

#[test]
fn a_difference_in_any_byte_counts() {
    for len in 0..40 {
        let name = "a".repeat(len);
        assert!(same_name(&name, &name.clone()) && !same_name(&name, &"a".repeat(len + 1)));
        for at in 0..len {
            assert!(!same_name(&name, &format!("{}b{}", &name[..at], &name[at + 1..])));
        }
    }
}
