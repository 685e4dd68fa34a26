//! Each refusal, with the sentence that a user reads.

use tensorfeed_collate::ndarray::{Array2, arr0};
use tensorfeed_collate::{
    AsTensor, CastMode, CollateCause, Collator, DType, Derived, Opaque, Rule, Sample, Side,
    Signature, Tensor, Value, collate, pad, pad_with, unpad,
};

use crate::support::{keyed, message};

#[track_caller]
fn refusal(rule: Rule, values: &[impl AsTensor]) -> String {
    message(Collator::new().rule("x", rule).collate(&keyed("x", values)))
}

#[test]
fn no_samples() {
    let expected = "a batch needs at least one sample, found none";
    assert_eq!(message(collate(&Vec::<Sample>::new())), expected);
    assert_eq!(message(pad::<u8>(&Vec::<Vec<u8>>::new())), expected);
}

#[test]
fn keys_that_differ() {
    let refuse = |first: &[(&str, u8)], second: &[(&str, u8)]| message(collate([first, second]));
    let (a, b) = (("a", 0), ("b", 0));
    assert_eq!(
        refuse(&[a, b], &[b]),
        "field `a`, sample 1: the batch's first sample has this key, and this sample lacks it"
    );
    assert_eq!(
        refuse(&[a], &[b]),
        "field `b`, sample 1: this sample has the key, and the batch's first sample lacks it"
    );
    assert_eq!(refuse(&[a, a], &[a]), "field `a`, sample 0: the key is given twice");
    assert_eq!(refuse(&[a, b], &[a, a]), "field `a`, sample 1: the key is given twice");
}

#[test]
fn keys_that_are_not_there() {
    let (samples, expected) =
        (keyed("x", &[[1]]), r#"field `y`: there is no such key, only ["x"]"#);
    let collators = [
        Collator::new().rule("y", Rule::pad()),
        Collator::new().rule("x", Rule::pad().like("y")),
        Collator::new().derive("mask", Derived::mask("y")),
    ];
    for mut collator in collators {
        assert_eq!(message(collator.collate(&samples)), expected);
    }
    assert_eq!(message(collate(&samples).unwrap().tensor("y")), expected);
}

#[test]
fn samples_that_differ() {
    assert_eq!(
        refusal(Rule::pad(), &[Tensor::from(&[1i64]), Tensor::from(&[0.5f32])]),
        "field `x`, sample 1: expected i64 as in the batch's first sample, found f32; \
         mixed dtypes need an output dtype"
    );
    assert_eq!(
        refusal(Rule::pad(), &[Array2::<u8>::zeros((1, 2)), Array2::zeros((0, 3))]),
        "field `x`, sample 1: shape [0, 3] differs from [1, 2], that of the batch's first sample, \
         outside the ragged axes [0]"
    );
    assert!(refusal(Rule::stack(), &[vec![1], vec![]]).contains("sample 1: shape [0] differs"));
    let ranks = [Tensor::from(&[1]), Tensor::scalar(1)];
    assert!(refusal(Rule::pad(), &ranks).contains("sample 1: shape [] differs from [1]"));
    assert!(
        refusal(Rule::pad(), &[vec![vec![1], vec![]]]).contains("sample 0: the items are ragged")
    );
}

#[test]
fn values_of_different_kinds() {
    let (number, text) = (Value::Scalar(1.into()), Value::Scalar("a".into()));
    assert_eq!(
        refusal(Rule::pad(), &[number.clone(), text]),
        "field `x`, sample 1: expected a number, found text"
    );
    assert_eq!(
        refusal(Rule::pad(), &[Value::Tensor(vec![1].into()), number]),
        "field `x`, sample 1: expected a tensor with axes, found a number"
    );
    assert!(refusal(Rule::stack(), &[Opaque::new(())]).ends_with("found an opaque value"));
    assert!(refusal(Rule::pad().dtype(DType::I64), &["1"]).ends_with(r#""1" does not fit i64"#));
}

#[test]
fn values_that_would_change() {
    assert_eq!(
        refusal(Rule::pad().dtype(DType::U8), &[vec![1], vec![2, 256]]),
        "field `x`, sample 1: 256 at index [1] does not fit u8"
    );
    assert!(refusal(Rule::pad(), &[0, u64::MAX]).ends_with("does not fit i64"));
    let beside_a_float = [Value::Scalar(0.5.into()), Value::Scalar(((1i64 << 53) + 1).into())];
    assert!(refusal(Rule::pad(), &beside_a_float).ends_with("does not fit f64"));
}

#[test]
fn a_pad_value_is_checked_when_nothing_is_padded() {
    let expected = "field `x`: -1 does not fit u8";
    assert_eq!(refusal(Rule::pad().value(-1), &[[1u8]]), expected);
    assert_eq!(refusal(Rule::pad().value(-1), &[[0u8; 0]]), expected);
    assert_eq!(refusal(Rule::pad().value(-1), &[arr0(1u8)]), expected);
    assert_eq!(refusal(Rule::pad().value(0.5), &[1]), "field `x`: 0.5 does not fit i64");
}

#[test]
fn an_over_long_sample_is_reported_under_the_caller_s_index() {
    let mut collator = Collator::new().rule("x", Rule::pad().width(2));
    let error = collator.collate(&keyed("x", &[vec![1], vec![1, 2, 3]])).unwrap_err();
    assert_eq!((error.field(), error.sample()), (Some("x"), Some(1)));
    assert!(matches!(error.cause(), CollateCause::Tensor { .. }));
    assert_eq!(
        error.at_sample(70).to_string(),
        "field `x`, sample 70: axis 0 has size 3, over the width of 2, and cutting was not asked for"
    );
}

#[test]
fn tied_lengths_are_compared_before_the_cut() {
    let samples = [[("ids", vec![1; 3]), ("tags", vec![1; 4])]];
    let tied = |ids| Collator::new().rule("ids", ids).rule("tags", Rule::pad().like("ids"));
    assert_eq!(
        message(tied(Rule::pad().width(2).cut(Side::Right)).collate(&samples)),
        "field `tags`, sample 0: expected length 3, as `ids` has, found 4"
    );
    assert_eq!(
        message(tied(Rule::stack()).collate(&samples)),
        "field `ids`: expected a padded field, found a stacked field"
    );
    assert!(message(tied(Rule::pad().like("tags")).check()).contains("leads back to it"));
}

#[test]
fn settings_that_cannot_hold() {
    let cases = [
        (Rule::pad().multiple(0), "`multiple` must be at least 1, found 0"),
        (Rule::pad().widths([]), "`widths` must be at least one width, found []"),
        (Rule::pad().multiple(8).max_width(12), "`max_width` must be a multiple of `multiple`"),
        (Rule::pad().axes([]), "`axes` must be one or more different axes, found []"),
        (Rule::pad().axes([0, -1]), "`axes` must be one or more different axes, found [0, 0]"),
        (Rule::pad().axes(0..1_000_000), "rank 1000000 is over the limit of 64"),
        (Rule::pad().order(0..1_000_000), "rank 1000000 is over the limit of 64"),
        (Rule::pad().axes([1]), "axis 1 is out of range for rank 1"),
        (Rule::pad().order([0, 0]), "the order [0, 0] must name each of 2 axes once"),
        (Rule::pad().order([1, 0]), "the order [1, 0] must name each of 1 axes once"),
        (Rule::pad().width(4).multiple(2), "`multiple` cannot be used with `width`"),
        (Rule::stack().value(1), "`value` cannot be used with a rule that does not pad"),
        (Rule::list().time_major(), "`time_major` cannot be used with a rule that may not stack"),
        (Rule::pad().like("y").side(Side::Left), "`side` cannot be used with `like`"),
        (Rule::pad().normalize(0, 1.0, [0.0], [0.0]), "must be within ±1e30"),
        (Rule::pad().scale(0, &[1.0], &[0.0]).cast(CastMode::Lossy), "`cast` cannot be used"),
        (Rule::stack().shape([Some(3)]), "sample 0: expected size 3 on axis 0, found 2"),
        (Rule::pad().shape([None, None]), "expected a tensor of rank 2, found rank 1"),
    ];
    for (rule, expected) in cases {
        let found = refusal(rule, &[[1, 2]]);
        assert!(found.starts_with("field `x`") && found.contains(expected), "{found}");
    }
    assert!(refusal(Rule::pad().width(2), &[1]).ends_with("values with no axis"));
    assert!(Collator::new().default_rule(Rule::pad().like("x")).check().is_err());
    assert!(pad_with::<u8>(&[[1]], &Rule::stack()).is_err());
    assert!(pad_with::<u8>(&[[1]], &Rule::pad().like("x")).is_err());
    assert!(pad_with::<u8>(&[[1]], &Rule::pad().dtype(DType::I64)).is_err());
}

#[test]
fn a_rule_or_a_sample_that_contradicts_the_signature() {
    let refuse = |shape, rule| {
        let signature = Signature::parse([("x", DType::I64, shape)]).unwrap();
        let mut collator = Collator::new().rule("x", rule).signature(&signature);
        message(collator.collate(&keyed("x", &[[1, 2]])))
    };
    assert_eq!(
        refuse("n 4", Rule::pad().width(3)),
        "field `x`: expected size 4 on axis 0, found 3"
    );
    assert!(refuse("n 4", Rule::stack()).contains("sample 0: expected size 4"));
    assert!(
        refuse("n 1", Rule::pad()).contains("sample 0: axis 0 has size 2, over the width of 1")
    );
    assert!(refuse("n a b", Rule::pad()).ends_with("expected a tensor of rank 2, found rank 1"));
}

#[test]
fn derived_fields_that_cannot_be_made() {
    let refuse = |key, derived| {
        let sample = Sample::new().with("x", &[0u8; 300]).with("label", 1);
        message(Collator::new().derive(key, derived).collate([&sample]))
    };
    assert_eq!(refuse("x", Derived::mask("x")), "field `x`: the key is given twice");
    assert!(refuse("y", Derived::mask("label")).ends_with("found a stacked field"));
    assert!(refuse("y", Derived::mask("x").dtype(DType::Str)).contains("never convert"));
    assert!(refuse("y", Derived::lengths("x").dtype(DType::U8)).contains("300 at index [0]"));
    assert!(refuse("y", Derived::constant("x", -1).dtype(DType::U8)).contains("-1 does not fit"));
    // 299 is odd, and 300 is the last but fits.
    assert!(refuse("y", Derived::positions("x", 1).dtype(DType::Bf16)).contains("299 does not"));
    assert!(refuse("y", Derived::positions("x", -1).dtype(DType::U32)).contains("-1 does not"));
    assert!(refuse("y", Derived::positions("x", i64::MAX)).contains("does not fit i64"));
}

#[test]
fn outputs_that_overflow_or_cannot_be_allocated() {
    assert!(refusal(Rule::pad().width(usize::MAX), &[[1u8]]).contains("overflows"));
    assert!(refusal(Rule::pad().multiple(usize::MAX - 1), &[[1u8], [2]]).contains("overflows"));
    assert!(refusal(Rule::pad().width(1 << 60), &[[1u8]]).contains("cannot allocate"));
    let no_features = pad_with::<u8>(&[Array2::<u8>::zeros((1, 0))], &Rule::pad().width(1 << 60));
    assert!(message(no_features.unwrap().mask::<u8>()).contains("cannot allocate"));
}

#[test]
fn outputs_that_do_not_match_the_batch() {
    let padded = pad::<u8>(&[vec![1, 2], vec![3]]).unwrap();
    assert_eq!(message(padded.unpad(&[[0; 2]; 3])), "expected size 2 on axis 0, found 3");
    assert_eq!(message(padded.unpad(&[[0; 1]; 2])), "expected size 2 on axis 1, found 1");
    assert_eq!(message(padded.unpad(&[0; 2])), "axis 1 is out of range for rank 1");
    let refuse = |axis, lengths: &[usize]| message(unpad(&[[0; 2]; 2], axis, lengths, Side::Left));
    assert_eq!(refuse(1, &[1, 3]), "sample 1: expected at most 2 cells in the row, found 3");
    assert_eq!(refuse(1, &[1]), "expected size 1 on axis 0, found 2");
    assert!(refuse(-2, &[1, 1]).contains("the batch axis"));
}
