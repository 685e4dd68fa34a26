use proptest::collection::vec;
use proptest::prelude::*;
use tensorfeed_core_tensor::ndarray::{Array2, Axis, concatenate};
use tensorfeed_core_tensor::{Tensor, TensorError, with_dtype};
use tensorfeed_transform::{Concatenate, TransformError};

use crate::generate::{Input, THREAD_BYTES, config, dtype, edges, input, shape};
use crate::run;

/// An axis, and three tensors that differ only in it.
fn parts() -> impl Strategy<Value = (usize, Vec<Input>)> {
    let shape = shape().prop_filter("has an axis", |shape| !shape.is_empty());
    (dtype(), shape, 0..6_usize, vec(0..4_usize, 3)).prop_flat_map(
        |(dtype, mut shape, axis, sizes)| {
            let axis = axis % shape.len();
            let part = |size| {
                shape[axis] = size;
                input(dtype, shape.clone(), edges())
            };
            (Just(axis), Vec::from_iter(sizes.into_iter().map(part)))
        },
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_join_is_ndarrays((axis, parts) in parts(), from_end: bool) {
        let signed = axis as isize - if from_end { parts[0].shape().len() as isize } else { 0 };
        let expected = parts[0].with(|a| parts[1].with(|b| parts[2].with(|c| {
            let expected = with_dtype!(a.dtype(), T => {
                let views = [a.view::<T>(), b.view(), c.view()].map(Result::unwrap);
                Tensor::from(concatenate(Axis(axis), &views).unwrap())
            });
            let joined = Concatenate::new(signed).join(&[a.borrowed(), b.borrowed(), c.borrowed()]);
            assert_eq!(joined.unwrap(), expected);
            expected
        })));
        let front = parts[0].with(|tensor| Concatenate::new(signed).prepend(tensor)).unwrap();
        let both = parts[2].with(|tensor| front.append(tensor)).unwrap();
        prop_assert_eq!(run(both, &parts[1]), Some(expected));
    }
}

#[test]
fn threads_join_alike() {
    let len = THREAD_BYTES / 32;
    for (axis, shapes) in
        [(1, [(len, 1), (len, 2)]), (0, [(len, 1), (len + 3, 1)]), (1, [(3, len), (3, 5)])]
    {
        let [a, b] = shapes.map(|shape| {
            Array2::from_shape_fn(shape, |(row, column)| (row * 7 + column + shape.1) as i64)
        });
        let expected = concatenate(Axis(axis), &[a.view(), b.view()]).unwrap();
        let joined = Concatenate::new(axis as isize).join(&[a, b]).unwrap();
        assert!(joined.as_slice::<i64>().unwrap().iter().eq(&expected));
    }
}

#[test]
fn parts_that_disagree_are_named() {
    let front = Concatenate::new(0).prepend(&[[1, 2]]).unwrap();
    let errors = [
        front.clone().append(&[[1.0, 2.0]]).unwrap_err(),
        front.join(&[vec![vec![1, 2]], vec![vec![3]]]).unwrap_err(),
        front.apply(&[1]).unwrap_err(),
    ];
    let expected = [
        "expected `append` to be i32 like those before it, found f64",
        "expected tensor 1 to have shape [1, 2] except on axis 0, found [1, 1]",
        "expected tensor 0 to have shape [1, 2] except on axis 0, found [1]",
    ];
    assert_eq!(errors.map(|error| error.to_string()), expected);
}

#[test]
fn a_join_needs_a_tensor_with_its_axis() {
    assert_eq!(Concatenate::new(0).join(&[] as &[Tensor]), Err(TransformError::NothingToJoin));
    assert_eq!(Concatenate::new(0).apply(&1), Err(TensorError::Axis { axis: 0, rank: 0 }.into()));
    assert_eq!(
        Concatenate::new(-2).prepend(&[1]),
        Err(TensorError::Axis { axis: -2, rank: 1 }.into())
    );
}

#[test]
fn a_joined_axis_that_overflows_is_an_error() {
    let empty = Tensor::new(&[isize::MAX as usize, 0], Vec::<u8>::new()).unwrap();
    let error = Concatenate::new(0).join(&[&empty, &empty, &empty]);
    assert!(matches!(error, Err(TransformError::Tensor(TensorError::Overflow { .. }))));
}
