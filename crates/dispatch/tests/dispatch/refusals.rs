use tensorfeed_dispatch::tensor::Opaque;
use tensorfeed_dispatch::{Binder, DType, Inputs, Mode, Signature, inputs};

use crate::binder;

fn pair() -> Binder {
    binder([("a", DType::I32, "n"), ("b", DType::I32, "n")])
}

fn refusal(binder: &mut Binder, inputs: &Inputs) -> String {
    binder.bind(inputs).unwrap_err().to_string()
}

#[test]
fn each_refusal_names_the_input() {
    let one = [1];
    let cases = [
        (inputs![&one], "input `b`: it is missing"),
        (inputs! { "a" => &one, "b" => &one, 0 => &one }, "input `a`: it is given twice"),
        (inputs![&one, &one, &one], r#"there is no input at position 2 among ["a", "b"]"#),
        (inputs![&one, &[1, 2]], "input `b`: axis 0 has size 2, but `n` is already 1"),
        (inputs![&one, &[1.5]], "input `b`: 1.5 at index [0] does not fit i32"),
        (inputs![&one, "1"], r#"input `b`: "1" does not fit i32"#),
        (inputs![&one, Opaque::new(())], "input `b`: expected a tensor, found an opaque `()`"),
        (
            inputs! { "a" => &one, "c" => &one },
            r#"input `c`: there is no such name among ["a", "b"]; input `b`: it is missing"#,
        ),
    ];
    for (inputs, message) in cases {
        assert_eq!(refusal(&mut pair(), &inputs), message);
    }
}

#[test]
fn values_are_checked_in_any_dtype_and_as_scalars() {
    let signature = Signature::parse([("ids", DType::I64, "_")]).unwrap();
    let mut binder = Binder::new(signature.within("ids", 0, 9).unwrap());
    binder.bind(&Inputs::single(&[0u8, 9])).unwrap();
    for inputs in [Inputs::single(&[10i64]), Inputs::single(&[10u8]), Inputs::single(10)] {
        assert!(refusal(&mut binder, &inputs).contains("from 0 to 9, found 10"));
    }
}

#[test]
fn a_failed_bind_leaves_nothing_behind() {
    for mode in [Mode::Share, Mode::Copy] {
        let mut binder = pair().mode(mode);
        binder.bind(&inputs![&[1u8, 2], &[3u8, 4]]).unwrap();
        refusal(&mut binder, &inputs![&[5u8, 6], &[7.0, 0.5]]);
        assert_eq!(binder.report().iter().len(), 0);
        assert_eq!(refusal(&mut binder, &inputs! { "b" => &[8] }), "input `a`: it is missing");

        let inputs = inputs![&[9u8], &[10u8]];
        let bound = binder.bind(&inputs).unwrap();
        assert_eq!(bound.tensor("a").unwrap().as_slice::<i32>().unwrap(), [9]);
        assert_eq!(bound.tensor("b").unwrap().as_slice::<i32>().unwrap(), [10]);
    }
}
