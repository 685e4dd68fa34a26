use proptest::collection::vec;
use proptest::prelude::*;
use tensorfeed_core_tensor::ndarray::{array, s};
use tensorfeed_core_tensor::{Tensor, TensorError};
use tensorfeed_shape::{ShapeError, broadcast, broadcast_to};

use crate::generate::{any_input, config, edges, indices, position};

fn aligned(shape: &[usize], rank: usize) -> Vec<usize> {
    [&vec![1; rank - shape.len()], shape].concat()
}

fn plain_output(shapes: &[Vec<usize>]) -> Option<Vec<usize>> {
    let rank = shapes.iter().map(Vec::len).max().unwrap_or(0);
    let size = |axis: usize| {
        let mut sizes =
            shapes.iter().map(|shape| aligned(shape, rank)[axis]).filter(|&size| size != 1);
        let first = sizes.next().unwrap_or(1);
        sizes.all(|size| size == first).then_some(first)
    };
    (0..rank).map(size).collect()
}

fn shapes(rank: usize, count: usize) -> impl Strategy<Value = Vec<Vec<usize>>> {
    vec(vec(prop_oneof![6 => Just(1), 4 => Just(3), 1 => 0..3_usize], 0..=rank), 0..=count)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_plan_follows_numpys_rule(
        shapes in prop_oneof![shapes(4, 3), shapes(10, 5)],
    ) {
        let plan = broadcast(&Vec::from_iter(shapes.iter().map(Vec::as_slice)));
        let Some(output) = plain_output(&shapes) else {
            let is_mismatch = matches!(plan, Err(ShapeError::Mismatch { .. }));
            prop_assert!(is_mismatch);
            return Ok(());
        };
        let plan = plan.unwrap();
        prop_assert_eq!(plan.shape(), &output);
        prop_assert_eq!((plan.operands().len(), plan.operand(shapes.len())), (shapes.len(), None));
        for (operand, shape) in plan.operands().zip(&shapes) {
            let own = aligned(shape, output.len());
            let differs = |axis: &usize| own[*axis] != output[*axis];
            let tiles = (0..own.len()).map(|axis| if differs(&axis) { output[axis] } else { 1 });
            prop_assert_eq!(operand.aligned(), &own);
            prop_assert_eq!(operand.tiles(), Vec::from_iter(tiles));
            prop_assert!(operand.reduce_axes().eq((0..own.len()).filter(differs)));
        }
    }

    #[test]
    fn a_broadcast_repeats_axes_of_size_one(
        input in any_input(edges),
        front in vec(0..3_usize, 0..=2),
        tiles in 0..3_usize,
    ) {
        let own = input.shape().iter().map(|&size| if size == 1 { tiles } else { size });
        let shape: Vec<_> = front.iter().copied().chain(own).collect();
        let values = input.scalars();
        let expected = indices(&shape).map(|index| {
            let own = index[front.len()..].iter().zip(input.shape()).map(|(index, size)| index % size);
            values[position(&Vec::from_iter(own), input.shape())].clone()
        });
        let expected = Tensor::from_scalars(input.dtype(), &shape, &Vec::from_iter(expected)).unwrap();
        input.with(|tensor| assert_eq!(broadcast_to(tensor, &shape).unwrap(), expected));
    }
}

#[test]
fn a_broadcast_is_a_view_however_large() {
    let values = array![1, 2, 3, 4];
    let stepped = values.slice(s![1..;2]);
    let wide = broadcast_to(&stepped, &[1 << 30, 2]).unwrap();
    assert_eq!(wide.view::<i32>().unwrap().as_ptr(), stepped.as_ptr());
    assert_eq!(wide.get(&[12345, 1]), Some(4.into()));
}

#[test]
fn nested_lists_are_broadcast_by_copying() {
    let wide = broadcast_to(&[[1], [2]], &[2, 2]).unwrap();
    assert_eq!(wide.as_slice::<i32>().unwrap(), [1, 1, 2, 2]);
}

#[test]
fn a_tensor_is_never_narrowed() {
    for shape in [&[][..], &[1], &[3], &[2, 0]] {
        let error = broadcast_to(&[1, 2], shape).unwrap_err();
        assert_eq!(error, ShapeError::NotBroadcast { narrow: vec![2], wide: shape.to_vec() });
    }
}

#[test]
fn a_mismatch_names_the_operand_the_axis_and_both_sizes() {
    let error = broadcast(&[&[27, 1], &[1], &[5, 31, 4]]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "expected size 1 or 27 on axis -2 of operand 2, found 31 in [5, 31, 4]"
    );
}

#[test]
fn shapes_that_no_tensor_can_have_are_errors() {
    let huge = usize::MAX / 4;
    let overflow = ShapeError::Tensor(TensorError::Overflow { shape: vec![huge, huge] });
    assert_eq!(broadcast(&[&[huge, 1], &[huge]]), Err(overflow.clone()));
    assert_eq!(broadcast_to(&1, &[huge, huge]), Err(overflow));
    assert_eq!(broadcast(&[&[1; 64], &[2]]).unwrap().shape()[63], 2);
    assert_eq!(broadcast(&[&[1; 65]]), Err(TensorError::RankLimit { rank: 65 }.into()));
}
