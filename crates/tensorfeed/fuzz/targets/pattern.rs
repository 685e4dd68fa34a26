//! Any text as a shape pattern.

#![no_main]

use tensorfeed::shape::Pattern;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(pattern) = text.parse::<Pattern>() else { return };
    assert_eq!(pattern.to_string().parse::<Pattern>().unwrap(), pattern);
    let json = serde_json::to_vec(text).unwrap();
    assert_eq!(tensorfeed_fuzz::load(&json).as_ref(), Some(&pattern));

    for shape in [&[][..], &[0], &[2, 2], &[1, 7, 768], &[usize::MAX; 4]] {
        _ = pattern.check(shape).map_err(|error| error.to_string());
    }
});
