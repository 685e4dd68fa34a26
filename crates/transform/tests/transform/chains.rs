//! Chains, and the stored form of every operation.

use serde_json::{Value, json};
use tensorfeed_core_tensor::{DType, Side, Tensor};
use tensorfeed_transform::{
    Chain, Concatenate, Fill, Index, Mask, OneHot, PadEnd, Relation, Slice, TransformError,
    TypeCast,
};

const STORED: &str = include_str!("fixtures/operations.json");

fn chain() -> Result<Chain, TransformError> {
    let entries = [
        Index::Ellipsis,
        vec![2, -3].into(),
        Index::range(None, None, -1),
        Index::All,
        Index::At(0),
    ];
    Ok(Slice::new(entries)?
        .then(TypeCast::new(DType::I16).lossy())
        .then(Concatenate::new(-1).prepend(&[[[0i16]], [[1]]])?)
        .then(PadEnd::new([None, Some(1), Some(3)])?.value(-100).cut(Side::Right))
        .then(OneHot::new(3)?.smoothing(0.75)?.dtype(DType::F64)?.ignore(-100))
        .then(Mask::new(Relation::Gt, 0.25).dtype(DType::F32)?)
        .then(Fill::new(f64::NEG_INFINITY)))
}

#[test]
fn the_stored_operations_load_and_are_written_again() {
    assert_eq!(serde_json::from_str::<Chain>(STORED).unwrap(), chain().unwrap());
    assert_eq!(json!(chain().unwrap()), serde_json::from_str::<Value>(STORED).unwrap());
}

#[test]
fn each_step_gets_what_the_last_one_gave() {
    let input = Tensor::new(&[3, 1, 1, 2], &[1.5, 9.0, 9.0, 9.0, 2.5, 9.0][..]).unwrap();
    let first =
        |count| Chain::from_iter(chain().unwrap().steps()[..count].to_vec()).apply(&input).unwrap();
    assert_eq!(first(0), input);
    assert_eq!(first(4).as_slice::<i16>().unwrap(), [0, 2, -100, 1, 1, -100]);
    let hot =
        [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0].map(|cell: u8| f32::from(cell));
    assert_eq!(first(6), Tensor::new(&[2, 1, 3, 3], &hot[..]).unwrap());
}

#[test]
fn a_failure_names_its_step_and_empties_the_output() {
    let narrow = TypeCast::new(DType::U8);
    let mut out = Tensor::from(vec![1u8]);
    for chain in [Fill::new(300).then(narrow), Fill::new(300).then(narrow).then(narrow)] {
        let error = chain.apply_into(&[1], &mut out).unwrap_err();
        assert_eq!(error.to_string(), "step 1: 300 at index [0] does not fit u8");
        assert!(out.is_empty());
    }
}

#[test]
fn loading_runs_the_checks_of_building() {
    for (good, bad, cause) in [
        ("\"step\": -1", "\"step\": 0", "must not be 0"),
        ("null, 0]", "\"...\", 0]", "one ellipsis"),
        ("null, 0]", "null, 0.5]", "expected a position"),
        ("\"axis\": -1", "\"axis\": 3", "axis 3 is out of range"),
        ("[null, 1, 3]", "[4294967296, 4294967296]", "overflows"),
        ("\"classes\": 3", "\"classes\": -3", "`classes` must be"),
        ("\"classes\": 3", "\"classes\": 2.5", "`classes` must be an integer"),
        ("0.75", "{\"float\": \"nan\"}", "`smoothing` must be"),
        ("\"f64\"", "\"u8\"", "needs a float dtype"),
        ("\"f32\"", "\"str\"", "found str"),
    ] {
        let error = serde_json::from_str::<Chain>(&STORED.replace(good, bad)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn an_unknown_key_is_refused_anywhere() {
    for (start, _) in STORED.match_indices('{') {
        let mut text = STORED.to_owned();
        text.insert_str(start + 1, r#""typo": 1,"#);
        let error = serde_json::from_str::<Chain>(&text).unwrap_err();
        assert!(error.to_string().contains("typo"), "{error}");
    }
}

#[test]
fn a_cast_and_a_padding_give_what_they_give_apart() {
    let pad = || PadEnd::new([3]).unwrap();
    let inputs = [&[1.0, 2.0][..], &[1.0, 2.5], &[1.0, 2.0, 3.0, 4.0], &[1.0, 2.0, 3.0, 4.5]];
    for cast in [TypeCast::new(DType::U8), TypeCast::new(DType::U8).lossy()] {
        for pad in [pad(), pad().value(7), pad().value(-1), pad().cut(Side::Right)] {
            for input in inputs {
                let at = |step| move |cause: TransformError| format!("step {step}: {cause}");
                let apart = cast.apply(input).map_err(at(0));
                let apart = apart.and_then(|cast| pad.apply(&cast).map_err(at(1)));
                let together = cast.then(pad.clone()).apply(input);
                assert_eq!(together.map_err(|error| error.to_string()), apart);
            }
        }
    }
}
