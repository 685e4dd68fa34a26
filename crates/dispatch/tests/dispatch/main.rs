//! The binder through its public API. Requests are tested on real engines, in the examples crate.

mod binding;
mod orders;
mod refusals;
mod reports;

use tensorfeed_dispatch::{Binder, DType, Signature};

fn binder<const N: usize>(ports: [(&str, DType, &str); N]) -> Binder {
    Binder::new(Signature::parse(ports).unwrap())
}
