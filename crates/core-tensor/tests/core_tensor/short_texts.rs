//! Short text as two integers.

use tensorfeed_core_tensor::kernel::{ShortText, fearless_simd::Level, level};

#[test]
fn every_length_comes_back_whole_and_is_the_same_at_both_levels() {
    for source in ["abcdefghijklmnopqrs", &"\0".repeat(19), "äöüéàèßçñ"] {
        for text in (0..source.len()).filter_map(|len| source.get(..len)) {
            // A copy ends with its allocation, so that a sanitizer would see a read past it.
            let text = Box::<str>::from(text);
            let short = ShortText::new(level(), &text);
            assert_eq!(short, ShortText::new(Level::baseline(), &text));
            let expected = (text.len() <= ShortText::MAX_LEN).then_some(&*text);
            assert_eq!(short.to_text().as_deref(), expected);
        }
    }
}
