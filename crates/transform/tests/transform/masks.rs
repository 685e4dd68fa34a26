use proptest::prelude::*;
use proptest::sample::select;
use tensorfeed_core_tensor::{DType, Number, Scalar, Tensor, f16, with_number};
use tensorfeed_transform::Relation::{Eq, Ge, Gt, Le, Lt, Ne};
use tensorfeed_transform::{Mask, Relation, TransformError};

use crate::generate::{THREAD_BYTES, any_input, config, edges, lossy, order, position, texts};
use crate::{run, tabulate};

fn plain_holds(value: &Scalar, relation: Relation, constant: &Scalar, dtype: DType) -> bool {
    let rounded = with_number!(dtype, T => {
        let rounded = lossy::<T>(constant);
        (dtype.is_float() && rounded.cast_lossy::<f64>().is_finite()).then(|| rounded.into())
    }, str => None);
    order(value, rounded.as_ref().unwrap_or(constant)).map_or(
        relation == Ne,
        |order| match relation {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Gt => order.is_gt(),
            Ge => order.is_ge(),
            Lt => order.is_lt(),
            Le => order.is_le(),
        },
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_mask_is_the_comparison_of_each_element(
        input in any_input(edges),
        relation in select(&[Eq, Ne, Gt, Ge, Lt, Le][..]),
        (number, text) in (select([edges(), vec![true.into()]].concat()), select(texts())),
        dtype in prop_oneof![Just(DType::Bool), select(&DType::ALL[..13])],
    ) {
        let (constant, other) = if input.dtype() == DType::Str { (text, number) } else { (number, text) };
        let values = input.scalars();
        let expected = tabulate(dtype, input.shape(), |index| {
            plain_holds(&values[position(index, input.shape())], relation, &constant, input.dtype()).into()
        });
        prop_assert_eq!(run(Mask::new(relation, constant).dtype(dtype).unwrap(), &input), expected);
        prop_assert_eq!(run(Mask::new(relation, other), &input), None);
    }
}

#[test]
fn threads_give_the_same_mask() {
    for len in [THREAD_BYTES / 9, THREAD_BYTES / 8 + 77] {
        let values = Vec::from_iter((0..len as i64).map(|position| position * 7919 % 1009));
        let expected = Tensor::from(Vec::from_iter(values.iter().map(|&value| value > 500)));
        for dtype in [DType::Bool, DType::U8] {
            let mask = Mask::new(Gt, 500).dtype(dtype).unwrap().apply(&values).unwrap();
            assert_eq!(mask.cast(DType::Bool).unwrap().as_slice::<bool>(), expected.as_slice());
        }
    }
}

#[test]
fn a_constant_is_rounded_but_never_to_infinity() {
    assert_eq!(Mask::new(Eq, 0.1).apply(&[0.1f32]).unwrap(), Tensor::from(&[true]));
    let values = [f16::MAX, f16::INFINITY];
    assert_eq!(Mask::new(Gt, 1e6).apply(&values).unwrap(), Tensor::from(&[false, true]));
}

#[test]
fn text_is_no_number() {
    let error = Mask::new(Eq, "1").apply(&[1]).unwrap_err();
    assert_eq!(error.to_string(), r#"a tensor of i32 cannot be compared with "1""#);
    assert_eq!(Mask::new(Eq, 1).dtype(DType::Str), Err(TransformError::TextOutput));
}
