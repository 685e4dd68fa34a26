use tensorfeed_dispatch::tensor::ndarray::array;
use tensorfeed_dispatch::tensor::{Sample, Tensor};
use tensorfeed_dispatch::{
    Binder, Binding, DType, Input, Inputs, Mode, Outputs, Port, Reason, Signature, TensorSpec,
    inputs,
};

use crate::binder;

fn values(binder: &mut Binder, inputs: &Inputs) -> Vec<Vec<f32>> {
    let bound = binder.bind(inputs).unwrap();
    bound.iter().map(|(port, _)| bound.tensor(port.name()).unwrap().to_vec().unwrap()).collect()
}

#[test]
fn a_shared_input_has_the_callers_pointer_and_a_copied_one_has_not() {
    let ids = array![[1i64, 2], [3, 4]];
    for (mode, shares) in [(Mode::Share, true), (Mode::NeverCopy, true), (Mode::Copy, false)] {
        let mut binder = binder([("ids", DType::I64, "batch seq")]).mode(mode);
        let inputs = Inputs::single(&ids);
        let bound = binder.bind(&inputs).unwrap();
        let seen = bound.tensor("ids").unwrap().as_slice::<i64>().unwrap();
        assert_eq!(seen, [1, 2, 3, 4]);
        assert_eq!(seen.as_ptr() == ids.as_ptr(), shares, "{mode:?}");
    }
}

#[test]
fn the_report_says_why_each_input_was_copied() {
    let (square, lists) = (array![[1f32, 2.0], [3.0, 4.0]], vec![vec![1f32], vec![2.0]]);
    let cases = [
        (Inputs::single(&square), Binding::Borrowed),
        (Inputs::single(square.clone()), Binding::Borrowed),
        (Inputs::single(square.t()), Binding::Copied(Reason::Layout)),
        (Inputs::single(&lists), Binding::Copied(Reason::Gathered)),
        (Inputs::single(2), Binding::Scalar),
        (
            Inputs::single(array![[1u8]]),
            Binding::Copied(Reason::DType { from: DType::U8, to: DType::F32 }),
        ),
    ];
    let mut binder = binder([("x", DType::F32, "_ _")]);
    for (inputs, binding) in cases {
        binder.set_mode(Mode::Share);
        assert_eq!(binder.bind(&inputs).unwrap().report().get("x"), Some(binding));
        binder.set_mode(Mode::NeverCopy);
        assert_eq!(binder.bind(&inputs).is_err(), matches!(binding, Binding::Copied(_)));
    }
}

#[test]
fn every_form_of_inputs_gives_the_same_binding() {
    let mut binder = binder([("a", DType::F32, "n"), ("b", DType::F32, "n")]);
    let ports = binder.signature().ports().to_vec();
    let (a, b) = (vec![1f32, 2.0], vec![3f32, 4.0]);
    let sample = Sample::new().with("b", &b).with("a", &a);
    let outputs = Outputs::from_iter([("a", Tensor::from(&a)), ("b", Tensor::from(&b))]);
    let forms = [
        inputs![&a, &[3, 4]],
        inputs! { "b" => &b, 0 => &a },
        inputs! { &ports[1] => &b, &ports[0] => &a },
        Inputs::positional([&a, &b]),
        Inputs::keyed([("b", &b), ("a", &a)]),
        Inputs::named(&sample),
        Inputs::named(&outputs),
        Inputs::positional(outputs.tensors()),
    ];
    for inputs in &forms {
        assert_eq!(values(&mut binder, inputs), [&a[..], &b]);
    }
    assert_eq!(values(&mut binder, &inputs![&a.to_vec(), &b.to_vec()]), [&a[..], &b]);
}

#[test]
fn a_scalar_fits_any_input_that_admits_one_element() {
    for (pattern, shape) in [("", &[][..]), ("...", &[]), ("1", &[1]), ("n ... ..=4", &[1, 1])] {
        let mut binder = binder([("x", DType::U8, pattern)]);
        for inputs in [Inputs::single(7.0), Inputs::single(Tensor::scalar(7i64))] {
            let expected = Tensor::new(shape, vec![7u8]).unwrap();
            assert_eq!(binder.bind(&inputs).unwrap().tensor("x"), Some(&expected));
        }
    }
    assert!(binder([("x", DType::U8, "2")]).bind(&Inputs::single(7)).is_err());
}

#[test]
fn optional_inputs_may_be_left_out() {
    let spec = || TensorSpec::parse(DType::F32, "").unwrap();
    let ports = [Port::new("bias", spec()).optional(), Port::new("x", spec())];
    let mut binder = Binder::new(Signature::new(ports).unwrap());
    assert_eq!(values(&mut binder, &inputs![1, 2]), [[1.0], [2.0]]);

    let inputs = Inputs::single(3);
    let bound = binder.bind(&inputs).unwrap();
    let seen: Vec<_> = bound.iter().map(|(_, input)| input).collect();
    assert_eq!(seen, [Input::Absent, Input::Tensor(&Tensor::scalar(3f32))]);
    assert_eq!(crate::binder([]).bind(&inputs![]).unwrap().iter().len(), 0);
}

#[test]
fn a_converted_input_reuses_its_buffer() {
    let mut binder = binder([("x", DType::F32, "_")]);
    let mut address = |len| {
        let inputs = Inputs::single(vec![1u8; len]);
        binder.bind(&inputs).unwrap().tensor("x").unwrap().as_slice::<f32>().unwrap().as_ptr()
    };
    let largest = address(1000);
    assert_eq!([address(3), address(1000)], [largest; 2]);
}

#[test]
fn modes_are_data() {
    assert_eq!(serde_json::to_string(&Mode::NeverCopy).unwrap(), r#""never_copy""#);
    assert_eq!(serde_json::from_str::<Mode>(r#""never_copy""#).unwrap(), Mode::NeverCopy);
}

#[test]
fn many_inputs_bind_in_any_order() {
    let names: Vec<_> = (0..70).map(|layer| format!("past.{layer}")).collect();
    let ports = names.iter().map(|name| (name.as_str(), DType::F32, ""));
    let mut binder = Binder::new(Signature::parse(ports).unwrap());
    let inputs = Inputs::keyed(names.iter().zip(0..70).rev());
    assert_eq!(values(&mut binder, &inputs), Vec::from_iter((0..70).map(|layer| [layer as f32])));
}

#[test]
fn a_borrow_ends_with_the_last_use_of_the_inputs() {
    let mut binder = binder([("tokens", DType::I64, "_")]);
    let mut tokens = vec![1i64];
    for _ in 0..2 {
        let inputs = inputs![&tokens];
        let bound = binder.bind(&inputs).unwrap();
        let next = bound.tensor("tokens").unwrap().len() as i64 + 1;
        tokens.push(next);
    }
    assert_eq!(tokens, [1, 2, 3]);
}

#[test]
fn any_input_may_borrow_a_temporary() {
    let mut binder = binder([("a", DType::F32, "n"), ("b", DType::F32, "n")]);
    let bound = values(&mut binder, &inputs! { "a" => &array![1f32], "b" => &array![2f32] });
    assert_eq!(bound, [[1.0], [2.0]]);
}

#[test]
fn each_of_many_inputs_keeps_its_value() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    let mut binder = binder(names.map(|name| (name, DType::F32, "")));
    let given = inputs! {
        "a" => 0, "b" => 1, "c" => 2, "d" => 3, "e" => 4, "f" => 5, "g" => 6, "h" => 7, "i" => 8, "j" => 9,
    };
    assert!(values(&mut binder, &given).concat().into_iter().eq((0..10u8).map(f32::from)));
}
