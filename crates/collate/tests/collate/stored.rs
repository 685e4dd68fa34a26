//! The stored forms, which later releases must go on reading.

use serde_json::{Value as Json, from_str, to_string, to_value};
use tensorfeed_collate::{
    CastMode, Collator, DType, Derived, PadMode, Rule, Side, Signature, Value,
};

use crate::support::{keyed, message};

const FIXTURE: &str = include_str!("fixtures/collator.json");

fn with_every_setting() -> Collator {
    let wave = Rule::pad().mode(PadMode::Reflect).widths([4, 16]).time_major();
    let image = Rule::stack().shape([None, None, Some(3)]).dtype(DType::F32).order([2, 0, 1]);
    Collator::new()
        .default_rule(Rule::stack_or_list())
        .rule(
            "ids",
            Rule::pad().value(1).side(Side::Left).multiple(8).max_width(512).cut(Side::Right),
        )
        .rule("tags", Rule::pad().value(-100).like("ids").dtype(DType::I64))
        .rule("wave", wave.dtype(DType::F16).cast(CastMode::Lossy))
        .rule("scores", Rule::pad().value(f64::NEG_INFINITY).width(4).axes([0, -1]))
        .rule("image", image.scale(2, &[0.1, 0.2, 0.3], &[-1.0]))
        .rule("name", Rule::list())
        .function("graph", |values| Ok(Value::Scalar(values.len().into())))
        .derive("mask", Derived::mask("ids").if_absent())
        .derive("lengths", Derived::lengths("wave").dtype(DType::I32))
        .derive("shares", Derived::relative_lengths("wave"))
        .derive("positions", Derived::positions("ids", 2))
        .derive("types", Derived::constant("ids", 0))
        .signature(&Signature::parse([("ids", DType::I64, "batch seq")]).unwrap())
}

#[test]
fn the_fixture_loads_and_is_what_gets_written() {
    assert_eq!(from_str::<Collator>(FIXTURE).unwrap(), with_every_setting());
    assert_eq!(to_value(with_every_setting()).unwrap(), from_str::<Json>(FIXTURE).unwrap());
}

#[test]
fn collators_and_rules_survive_a_round_trip() {
    for collator in [Collator::new(), with_every_setting()] {
        assert_eq!(from_str::<Collator>(&to_string(&collator).unwrap()).unwrap(), collator);
    }
    for rule in [Rule::pad().value(f64::NAN), Rule::pad().value(u64::MAX), Rule::pad().value("")] {
        assert_eq!(from_str::<Rule>(&to_string(&rule).unwrap()).unwrap(), rule);
    }
    assert_eq!(from_str::<Rule>("{}").unwrap(), Rule::default());
    assert_eq!(from_str::<Collator>("{}").unwrap(), Collator::new());
}

#[test]
fn loading_refuses_what_building_does_and_unknown_keys() {
    let cases = [
        (r#"{"rule": {}}"#, "unknown field `rule`"),
        (r#"{"default": {"sied": "left"}}"#, "unknown field `sied`"),
        (r#"{"default": {"multiple": 0}}"#, "`multiple` must be at least 1"),
        (r#"{"default": {"value": -1, "dtype": "u8"}}"#, "-1 does not fit u8"),
        (r#"{"default": {"as": "function"}}"#, "`function` cannot be used with the default rule"),
        (r#"{"rules": {"a": {}, "a": {}}}"#, "field `a`: the key is given twice"),
        (r#"{"rules": {"a": {"multiple": 0}}}"#, "field `a`: `multiple` must be at least 1"),
        (r#"{"rules": {"a": {"like": "a"}}}"#, "leads back to it"),
        (r#"{"derived": {"a": {"as": "mask", "of": "b", "start": 1}}}"#, "unknown field `start`"),
        (r#"{"derived": {"a": {"as": "mask", "of": "b", "dtype": "str"}}}"#, "never convert"),
    ];
    for (json, expected) in cases {
        let found = message(from_str::<Collator>(json));
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn a_loaded_collator_asks_for_its_function() {
    let mut loaded: Collator = from_str(r#"{"rules": {"x": {"as": "function"}}}"#).unwrap();
    let samples = keyed("x", &[1]);
    assert!(
        message(loaded.collate(&samples)).starts_with("field `x`: the rule asks for a function")
    );
    assert!(loaded.function("x", |_| Ok(Value::Scalar(0.into()))).collate(&samples).is_ok());
}
