//! Any JSON as a collator or one of its rules.

#![no_main]

use tensorfeed::collate::{Collator, Derived, Rule};
use tensorfeed_fuzz::{load, load_stably};

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    load_stably::<Collator>(json);
    load::<Rule>(json);
    load::<Derived>(json);
});
