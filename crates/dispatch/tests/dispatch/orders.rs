//! Inputs in the signature's order are bound the short way, and in any other with the full checks.

use tensorfeed_dispatch::tensor::Tensor;
use tensorfeed_dispatch::{Binder, DType, Inputs, Mode, Port, Signature, TensorSpec};

const SHAPES: [&[usize]; 7] = [&[], &[0], &[2], &[2, 2], &[2, 3], &[3, 2], &[1, 4]];
const PATTERNS: [&str; 7] = ["", "n", "n n", "n m", "m:1..=2 _", "2 n", "... n"];

/// The report or the error.
fn outcome(binder: &mut Binder, inputs: [(&str, &Tensor<'_>); 2]) -> Result<String, String> {
    let inputs = Inputs::keyed(inputs);
    let bound = binder.bind(&inputs).map_err(|error| error.to_string())?;
    Ok(format!("{:?} {:?}", bound.report(), Vec::from_iter(bound.iter())))
}

#[test]
fn the_order_of_inputs_never_matters() {
    let counting = |shape: &[usize]| {
        Tensor::new(shape, Vec::from_iter((0..shape.iter().product()).map(|at| at as f32))).unwrap()
    };
    let plain = SHAPES.map(counting);
    let others = [plain[3].cast(DType::U8).unwrap(), plain[4].clone().permute(&[1, 0]).unwrap()];
    let (mut passed, mut refused) = (0, 0);
    for (first, second) in PATTERNS.into_iter().flat_map(|it| PATTERNS.map(|other| (it, other))) {
        let spec = |pattern| TensorSpec::parse(DType::F32, pattern).unwrap();
        for second in [spec(second), spec(second).within(0, 3).unwrap()] {
            let ports = [Port::new("a", spec(first)), Port::new("b", second)];
            let mut binder = Binder::new(Signature::new(ports).unwrap());
            for mode in [Mode::Share, Mode::Copy, Mode::NeverCopy] {
                binder.set_mode(mode);
                for a in &plain {
                    for b in plain.iter().chain(&others) {
                        let in_order = outcome(&mut binder, [("a", a), ("b", b)]);
                        assert_eq!(in_order, outcome(&mut binder, [("b", b), ("a", a)]));
                        *if in_order.is_ok() { &mut passed } else { &mut refused } += 1;
                    }
                }
            }
        }
    }
    assert!(passed > 100 && refused > 100, "{passed} passed, {refused} refused");
}
