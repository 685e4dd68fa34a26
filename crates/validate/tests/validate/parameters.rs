use tensorfeed_core_tensor::Scalar;
use tensorfeed_validate::{ValidationError, parameter};

use crate::generate::{edges, order};

fn candidates() -> Vec<Scalar> {
    let others = [true.into(), false.into(), "1".into(), 255.5.into(), 16_777_216.5.into()];
    edges().into_iter().chain(others).collect()
}

fn is_number(value: &Scalar) -> bool {
    matches!(value, Scalar::Int(_) | Scalar::Float(_))
}

fn at_most(a: &Scalar, b: &Scalar) -> bool {
    is_number(a) && is_number(b) && order(a, b).is_some_and(|order| order.is_le())
}

fn assert_range<T: Into<Scalar>>(
    check: impl Fn(&str, Scalar) -> Result<T, ValidationError>,
    (min, max): (i128, i128),
    whole: bool,
) {
    for value in candidates() {
        let fraction = matches!(value, Scalar::Float(value) if value.fract() != 0.0);
        let within = at_most(&Scalar::Int(min), &value) && at_most(&value, &Scalar::Int(max));
        match check("rate", value.clone()) {
            Ok(typed) => {
                assert!(within && !(whole && fraction), "{value}");
                assert!(fraction || order(&typed.into(), &value).unwrap().is_eq(), "{value}");
            }
            Err(ValidationError::Parameter { name, found, .. }) => {
                assert!(!within || (whole && fraction), "{value}");
                assert_eq!((&*name, found), ("rate", value));
            }
            Err(error) => panic!("{error}"),
        }
    }
}

#[test]
fn each_typed_check_admits_exactly_its_range() {
    assert_range(parameter::u8, (0, 255), true);
    assert_range(parameter::u32, (0, (1 << 32) - 1), true);
    assert_range(parameter::u64, (0, (1 << 64) - 1), true);
    assert_range(parameter::positive_i32, (1, (1 << 31) - 1), true);
    assert_range(parameter::non_negative_i64, (0, (1 << 63) - 1), true);
    assert_range(parameter::non_negative_f32, (0, 1 << 24), false);
    assert_range(parameter::non_negative_f64, (0, 1 << 53), false);
}

#[test]
fn bounds_are_inclusive_and_exact_between_integers_and_floats() {
    let infinity = || Scalar::Float(f64::INFINITY);
    for (a, b) in candidates().iter().flat_map(|a| candidates().into_iter().map(move |b| (a, b))) {
        let expected = at_most(a, &b);
        assert_eq!(
            parameter::within("x", b.clone(), a.clone()..=infinity()).is_ok(),
            expected,
            "{a} {b}"
        );
        let everything = f64::NEG_INFINITY..=f64::INFINITY;
        assert_eq!(parameter::interval("x", (a.clone(), b.clone()), everything).is_ok(), expected);
        let positive = is_number(a) && !at_most(a, &0.into()) && at_most(a, &f64::MAX.into());
        assert_eq!(parameter::positive("x", a.clone()).is_ok(), positive, "{a}");
        assert_eq!(parameter::positive_up_to("x", a.clone(), b).is_ok(), positive && expected);
    }
}

#[test]
fn a_message_has_the_name_the_requirement_and_the_value() {
    let errors = [
        parameter::u8("quality", true).unwrap_err(),
        parameter::positive("gain", 0).unwrap_err(),
        parameter::positive_up_to("gain", 3, 2.5).unwrap_err(),
        parameter::interval("scale", (0.5, 2), 0..=1).unwrap_err(),
        parameter::interval("scale", (0.8, 0.2), 0..=1).unwrap_err(),
    ];
    let expected = [
        "`quality` must be an integer from 0 to 255, found true",
        "`gain` must be a finite number above 0, found 0",
        "`gain` must be a finite number above 0 and at most 2.5, found 3",
        "`scale` must be a number from 0 to 1, found 2",
        "`scale` must not end before it starts, found 0.8 to 0.2",
    ];
    assert_eq!(errors.map(|error| error.to_string()), expected);
}
