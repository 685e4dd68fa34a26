//! Any JSON as a signature or the spec of one tensor.

#![no_main]

use tensorfeed::validate::{Signature, TensorSpec};
use tensorfeed_fuzz::load;

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    load::<Signature>(json);
    if let Some(spec) = load::<TensorSpec>(json) {
        _ = (spec.check(&[[1_i64, -2]]), spec.check(&[0.5, f32::NAN]), spec.check("text"));
    }
});
