//! What a batch holds beside its samples.

use tensorfeed_feed::{Feeder, Rule, Sample, Signature};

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
fn an_optional_input_is_not_left_out_against_the_settings() {
    let builder = || {
        let mut model = model(&[("input_ids", "_ _"), ("token_type_ids", "_ _")], "_ _", FIRST);
        let ports = model.inputs.ports();
        model.inputs = Signature::new([ports[0].clone(), ports[1].clone().optional()]).unwrap();
        Feeder::builder(model)
    };
    let mut pairs = builder().token_pairs("input_ids", 0).build().unwrap();
    assert_refused(read(&mut pairs, &[[1, 2]]), "input `token_type_ids`: it is missing");

    let mut listing = builder().rule("token_type_ids", Rule::list()).build().unwrap();
    let sample = [("input_ids", [1, 2]), ("token_type_ids", [0, 1])];
    assert_refused(read(&mut listing, &[sample]), "expected a tensor, found a list");
}

#[test]
fn filler_has_a_limit() {
    let built = Feeder::builder(model(&[("x", "4000000000 _")], "_ _", FIRST)).build();
    assert_refused(built, "at least 4000000000 rows and may have at most 1048576");
}
