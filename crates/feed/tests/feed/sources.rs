//! What a batch holds beside its samples.

use tensorfeed_feed::{Feeder, Sample};

use crate::{FIRST, PRODUCT, assert_refused, model, read};

#[test]
fn a_constant_takes_the_place_of_an_ignored_field() {
    let samples = [Sample::new().with("x", &[1, 2]).with("gain", 7)];
    for gain in ["1", "batch 1"] {
        let builder =
            Feeder::builder(model(&[("x", "batch 2"), ("gain", gain)], "batch 2", PRODUCT));
        let mut feeder = builder.constant("gain", 3).ignore("gain").build().unwrap();
        assert_eq!(read(&mut feeder, &samples).unwrap(), [[3.0, 6.0]]);
    }
}

#[test]
fn filler_has_a_limit() {
    let built = Feeder::builder(model(&[("x", "4000000000 _")], "_ _", FIRST)).build();
    assert_refused(built, "at least 4000000000 rows and may have at most 1048576");
}
