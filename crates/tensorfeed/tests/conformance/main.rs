//! The recorded cases, and proof that their runner fails what it should.

mod runner;

use serde_json::{Value, json};

use crate::runner::{OWN_CASES, run_case, run_folder};

#[test]
fn every_case_passes() {
    let report = run_folder(OWN_CASES.as_ref()).unwrap();
    assert!(report.failures.is_empty(), "{report}");
}

#[test]
fn a_folder_without_cases_is_an_error() {
    for folder in [env!("CARGO_MANIFEST_DIR"), "no such folder"] {
        assert!(run_folder(folder.as_ref()).is_err());
    }
}

fn tensor(dtype: &str, data: Value) -> Value {
    json!({ "dtype": dtype, "shape": [data.as_array().unwrap().len()], "data": data })
}

/// Each change to a passing case must fail it, for the reason given.
fn assert_each_fails(case: Value, changes: &[(&str, &str, &str)]) {
    let case = case.to_string();
    assert_eq!(run_case(&case), Ok(()));
    for (old, new, reason) in changes {
        let failure = run_case(&case.replacen(old, new, 1)).unwrap_err();
        assert!(failure.contains(reason), "{failure}");
    }
}

#[test]
fn another_result_fails() {
    let args = json!({ "tensor": tensor("f32", json!([0, 0])), "value": 1.5 });
    let want = tensor("f32", json!([1.5, 1.75]));
    assert_each_fails(
        json!({ "id": "fill", "op": "fill", "args": args, "want": want, "tolerance": 0.25 }),
        &[
            ("0.25", "0.2", "expected 1.75 at index [1], found 1.5"),
            ("f32", "f64", "expected f32[2], found f64[2]"),
            ("[2]", "[2,1]", "expected f32[2], found f32[2, 1]"),
            ("1.5", r#"{"float":"nan"}"#, "at index [0]"),
            ("1.5", "1e300", "refused"),
            ("\"want\"", "\"refuse\":\"both\",\"want\"", "either `want` or `refuse`"),
        ],
    );
    assert_each_fails(
        json!({ "id": "plan", "op": "broadcast", "args": { "shapes": [[2]] }, "want": { "tiles": [[1]] } }),
        &[("[[1]]", "[[2]]", "`tiles`: expected [[2]]"), ("tiles", "tile", "`tile` is missing")],
    );
}

#[test]
fn only_the_librarys_own_refusal_counts() {
    let args = json!({ "tensor": tensor("u8", json!([0])), "value": 300 });
    assert_each_fails(
        json!({ "id": "a", "op": "fill", "args": args, "refuse": "it is too large", "names": ["u8"] }),
        &[
            ("300", "3", "accepted"),
            ("[\"u8\"]", "[\"i8\"]", "does not name \"i8\""),
            ("fill", "spill", "unknown variant `spill`"),
            ("\"value\"", "\"extra\":1,\"value\"", "unknown field `extra`"),
            ("\"dtype\"", "\"strides\":1,\"dtype\"", "unknown field `strides`"),
            ("\"names\"", "\"name\"", "unknown field `name`"),
        ],
    );
    let signature = json!([{ "name": "x", "dtype": "u8", "shape": [] }]);
    let args = json!({ "signature": signature, "calls": [{ "single": 1 }, { "single": -2 }] });
    assert_each_fails(
        json!({ "id": "b", "op": "dispatch", "args": args, "refuse": "it is negative" }),
        &[(":1}", ":-1}", "call 0, before the last, was refused")],
    );
}

#[test]
fn arguments_that_no_recorded_case_has_reach_the_library() {
    let signature = json!([{ "name": "x", "dtype": "f32", "shape": [null, 1] }]);
    let args = json!({ "signature": signature, "calls": [{ "single": [[1], [0.5]] }] });
    let want = json!({ "x": { "dtype": "f32", "shape": [2, 1], "data": [1, 0.5] } });
    let mixed_rows = json!({ "id": "a", "op": "dispatch", "args": args, "want": want });
    let args = json!({ "tensor": tensor("u8", json!([0])), "shape": [-3] });
    let negative =
        json!({ "id": "b", "op": "pad_end", "args": args, "refuse": "", "names": ["-3"] });
    for case in [mixed_rows, negative] {
        assert_eq!(run_case(&case.to_string()), Ok(()));
    }
}
