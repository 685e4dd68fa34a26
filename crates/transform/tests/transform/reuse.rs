//! Memory is reused, and what it held before is never seen again.

use serde_json::json;
use tensorfeed_transform::{Concatenate, Operation};

use crate::allocator::usage;
use crate::generate::{Panicking, assert_a_panic_empties};

fn operations() -> Vec<Operation> {
    let stored = json!([
        {"one_hot": {"classes": 2}},
        {"fill": {"value": 1}},
        {"type_cast": {"dtype": "f32"}},
        {"slice": [[0, 0]]},
        {"mask": {"relation": "eq", "constant": 1, "dtype": "f32"}},
        {"pad_end": {"shape": [500]}},
        {"concatenate": {"axis": 0}},
    ]);
    serde_json::from_value(stored).unwrap()
}

#[test]
fn a_warm_output_allocates_nothing() {
    for operation in operations() {
        let mut out = operation.apply(&[1; 300]).unwrap();
        let again = || {
            operation.apply_into(&[0; 7], &mut out).unwrap();
            operation.apply_into(&[0; 300], &mut out).unwrap();
        };
        assert_eq!(usage(again).allocated, 0, "{operation:?}");
    }
}

#[test]
fn an_input_that_panics_leaves_no_earlier_result() {
    for operation in operations() {
        assert_a_panic_empties(|out| operation.apply_into(&Panicking, out));
    }
    assert_a_panic_empties(|out| Concatenate::new(0).join_into(&[Panicking], out));
}
