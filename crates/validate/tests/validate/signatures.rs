use serde_json::{Value, json};
use tensorfeed_core_tensor::{DType, Sample};
use tensorfeed_validate::{Port, Signature, TensorSpec, ValidationError};

const STORED: &str = include_str!("fixtures/signature.json");

fn signature() -> Result<Signature, ValidationError> {
    let weights = TensorSpec::parse(DType::F32, "batch ... 'heads * 2'")?;
    Signature::new([
        Port::new(
            "input_ids",
            TensorSpec::parse(DType::I64, "batch seq:..=512")?.within(0, 30521)?,
        ),
        Port::new("attention_mask", TensorSpec::parse(DType::Bool, "batch seq")?).optional(),
        Port::new("weights", weights.finite()?.within(0.5, f64::INFINITY)?),
    ])
}

#[test]
fn the_stored_signature_loads_and_is_written_again() {
    assert_eq!(serde_json::from_str(STORED).ok(), signature().ok());
    assert_eq!(json!(signature().unwrap()), serde_json::from_str::<Value>(STORED).unwrap());
}

#[test]
fn a_signature_prints_one_line_for_each_port() {
    let expected = "input_ids: i64 [batch seq:..=512], from 0 to 30521\n\
                    attention_mask: bool [batch seq], optional\n\
                    weights: f32 [batch ... 'heads * 2'], finite, from 0.5 to inf\n";
    assert_eq!(signature().unwrap().to_string(), expected);
}

#[test]
fn loading_runs_the_checks_of_building() {
    for (good, bad, cause) in [
        ("\"finite\"", "\"finit\"", "unknown field `finit`"),
        ("\"optional\"", "\"option\"", "unknown field `option`"),
        ("[0, 30521]", "[2, 1]", "no number is at least 2 and at most 1"),
        ("..=512", "..512", "`seq:..512` is no axis"),
        ("\"f32\"", "\"str\"", "text is neither finite nor within a range"),
        ("\"weights\"", "\"input_ids\"", "`input_ids`: it is given twice"),
    ] {
        let error = serde_json::from_str::<Signature>(&STORED.replace(good, bad)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn tensors_come_in_any_order_and_optional_ones_may_be_left_out() {
    let sample = Sample::new().with("weights", &[[1f32, 2.0]]).with("input_ids", &[[1i64, 2, 3]]);
    let signature = signature().unwrap();
    let sizes = signature.check(&sample).unwrap();
    assert_eq!(
        ["batch", "seq", "heads * 2"].map(|name| sizes.get(name)),
        [Some(1), Some(3), Some(2)]
    );
}

#[test]
fn every_failure_is_reported_at_once() {
    let sample = Sample::new()
        .with("input_ids", &[[1i32, -2]])
        .with("attention_mask", &[[true], [true]])
        .with("attention_mask", true)
        .with("wieghts", 1.0);
    let Err(ValidationError::Named { failures }) = signature().unwrap().check(&sample).map(drop)
    else {
        panic!("the sample is wrong");
    };
    let expected = [
        "`attention_mask`: it is given twice",
        r#"`wieghts`: there is no such name among ["input_ids", "attention_mask", "weights"]"#,
        "`input_ids`: expected i64, found i32",
        "`input_ids`: expected values from 0 to 30521, found -2 at index [0, 1]",
        "`attention_mask`: axis 0 has size 2, but `batch` is already 1",
        "`weights`: it is missing",
    ];
    assert_eq!(Vec::from_iter(failures.iter().map(ToString::to_string)), expected);
}

#[test]
fn a_value_that_is_no_tensor_is_reported_by_name() {
    let signature = Signature::parse([("grid", DType::I32, "...")]).unwrap();
    let error = signature.check(&[("grid", vec![vec![1, 2], vec![3]])]).unwrap_err();
    assert!(error.to_string().starts_with("`grid`: the items are ragged"), "{error}");
}

#[test]
fn tightening_renames_an_axis_in_every_port() {
    let loose =
        Signature::parse([("ids", DType::I64, "d0 _"), ("scores", DType::F32, "d0")]).unwrap();
    let tight = loose.clone().shape("ids", &"batch seq:..=8".parse().unwrap()).unwrap();
    let expected =
        Signature::parse([("ids", DType::I64, "batch seq:..=8"), ("scores", DType::F32, "batch")]);
    assert_eq!(Ok(tight), expected);
    let tight = loose.within("ids", 0, 9).unwrap().finite("scores").unwrap();
    assert!(tight.ports().iter().all(|port| port.spec().checks_values()));
}

#[test]
fn axes_of_one_name_cannot_get_two() {
    let tighten = |pattern: &str| {
        let square = Signature::parse([("x", DType::F32, "n n")]).unwrap();
        square.shape("x", &pattern.parse().unwrap())
    };
    assert_eq!(tighten("a _"), Signature::parse([("x", DType::F32, "a a")]));
    assert_eq!(
        tighten("a b").unwrap_err().to_string(),
        "`x`: the axes named `n` have one size, so give them one name, not `a` and `b`"
    );
    assert!(tighten("n b").is_err());
}

#[test]
fn tightening_an_unknown_port_or_to_nothing_is_an_error() {
    let signature = || Signature::parse([("ids", DType::I64, "2")]).unwrap();
    let error = signature().shape("ids", &"3".parse().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "`ids`: [2] cannot be narrowed to [3]");
    let error = signature().finite("idz").unwrap_err();
    assert_eq!(error.to_string(), r#"`idz`: there is no such name among ["ids"]"#);
}

#[test]
fn a_plain_number_takes_the_dtype_of_its_port() {
    let signature = Signature::parse([("gain", DType::F32, ""), ("band", DType::U8, "")]).unwrap();
    let signature = signature.within("gain", 0, 1).unwrap();
    signature.check(&Sample::new().with("gain", 0.5f32).with("band", 3u8)).unwrap();
    let error = signature.check(&Sample::new().with("gain", 2).with("band", 300)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`gain`: expected values from 0 to 1, found 2.0 at index []; `band`: 300 does not fit u8"
    );
}
