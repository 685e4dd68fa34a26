//! Any JSON as transform operations, or as the tensors and scalars that they hold.

#![no_main]

use tensorfeed::tensor::{Scalar, Tensor};
use tensorfeed::transform::{Chain, Operation};
use tensorfeed_fuzz::load;

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    load::<Chain>(json);
    load::<Operation>(json);
    load::<Tensor<'static>>(json);
    load::<Scalar>(json);
});
