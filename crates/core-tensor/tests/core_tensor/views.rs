//! Views, and the ways in and out that make no copy.

use tensorfeed_core_tensor::kernel::broadcast_view;
use tensorfeed_core_tensor::ndarray::{Array, ArrayD, ShapeBuilder, s};
use tensorfeed_core_tensor::{
    AsSample, AsTensor, DType, Sample, Scalar, Tensor, TensorError, Value, impl_sample,
};

use crate::generate::{Draw, cases};
use crate::reference::{Plain, indices};

/// Turns an index of a view into one of the tensor behind it.
type Source = Box<dyn Fn(&mut Vec<usize>)>;

/// One change of view, on the tensor and on its reference.
fn change<'a>(draw: &mut Draw, tensor: Tensor<'a>, plain: &Plain) -> (Tensor<'a>, Plain) {
    let (rank, mut shape) = (plain.shape.len(), plain.shape.clone());
    let axis = draw.up_to(rank.saturating_sub(1));
    let signed_axis = axis as isize - draw.pick(&[0, rank as isize]);
    let (tensor, source): (_, Source) = match draw.up_to(3) {
        0 if rank > 0 => {
            let start = draw.up_to(shape[axis]);
            shape[axis] = draw.up_to(shape[axis] - start);
            let narrowed = tensor.narrow(signed_axis, start..start + shape[axis]);
            (narrowed, Box::new(move |index| index[axis] += start))
        }
        1 if rank > 0 && shape[axis] > 0 => {
            let size = shape.remove(axis);
            let at = draw.up_to(size - 1);
            let selected = tensor.select(signed_axis, at as isize - draw.pick(&[0, size as isize]));
            (selected, Box::new(move |index| index.insert(axis, at)))
        }
        2 => {
            shape.reverse();
            return (tensor.reshape(&shape).unwrap(), Plain { shape, ..plain.clone() });
        }
        _ => {
            let order = draw.order(rank);
            shape = order.iter().map(|&axis| shape[axis]).collect();
            let permuted = tensor.permute(&Vec::from_iter(order.iter().map(|&axis| axis as isize)));
            let undo = move |index: &mut Vec<usize>| {
                order.iter().zip(index.clone()).for_each(|(&axis, at)| index[axis] = at);
            };
            (permuted, Box::new(undo))
        }
    };
    let changed = Plain::new(plain.dtype, &shape, |index| {
        let mut index = index.to_vec();
        source(&mut index);
        plain.at(&index)
    });
    (tensor.unwrap(), changed)
}

#[test]
fn views_chain_on_borrowed_and_owned_tensors() {
    cases(1500, |draw| {
        let (dtype, shape) = (draw.pick(&DType::ALL), draw.shape(200));
        let input = draw.input(dtype, dtype, &shape);
        let mut plain = input.plain.clone();
        let mut tensor = if draw.one_in(2) { input.tensor() } else { plain.tensor() };
        for _ in 0..3 {
            (tensor, plain) = change(draw, tensor, &plain);
            plain.assert_is(&tensor, &input);
            plain.assert_is(&tensor.cast(dtype).unwrap(), &input);
        }
        assert!(tensor.contiguous().unwrap().is_contiguous());
        assert_eq!(tensor.to_scalars().unwrap(), plain.values);
        assert!(indices(&plain.shape).all(|index| tensor.get(&index) == Some(plain.at(&index))));
        assert_eq!(tensor.into_owned().unwrap(), plain.tensor());
    });
}

#[test]
fn a_bad_view_is_an_error() {
    let tensor = || Tensor::new(&[2, 3], vec![0u8; 6]).unwrap();
    let message = |result: Result<Tensor<'_>, TensorError>| result.unwrap_err().to_string();
    assert_eq!(message(tensor().narrow(-3, 0..1)), "axis -3 is out of range for rank 2");
    assert_eq!(message(tensor().narrow(1, 2..4)), "index 4 is out of range for axis 1 of size 3");
    assert_eq!(message(tensor().select(0, -3)), "index -3 is out of range for axis 0 of size 2");
    assert_eq!(message(tensor().permute(&[0])), "the order [0] must name each of 2 axes once");
    assert_eq!(message(tensor().reshape(&[4])), "shape [4] holds 4 values, found 6");
    assert!(tensor().select(isize::MIN, isize::MIN).is_err());
    assert!([&[][..], &[0], &[2, 0], &[0, 0, 0]].iter().all(|index| tensor().get(index).is_none()));
    assert_eq!(
        tensor().permute(&[1, 0]).unwrap().as_slice::<u8>(),
        Err(TensorError::NotContiguous)
    );
    let error = TensorError::DType { expected: DType::I8, found: DType::U8 };
    assert_eq!(tensor().into_vec::<i8>(), Err(error));
}

#[test]
fn ndarray_goes_in_and_out_at_the_same_address() {
    let array = |column_major| {
        Array::from_shape_fn((4, 6).set_f(column_major), |(i, j)| (6 * i + j) as i32).into_dyn()
    };
    let cuts = [s![.., ..], s![..2, ..], s![1..3, ..], s![..;-1, ..;2]];
    for (column_major, cut) in cuts.into_iter().flat_map(|cut| [(false, cut), (true, cut)]) {
        let array: ArrayD<i32> = array(column_major).slice_move(cut).into_dyn();
        let (address, copy) = (array.as_ptr(), array.clone());
        let borrowed = Tensor::from(&array);
        assert!(borrowed.is_borrowed() && borrowed.view::<i32>().unwrap().as_ptr() == address);
        assert_eq!(borrowed.to_vec::<i32>().unwrap(), Vec::from_iter(copy.iter().copied()));

        let owned = Tensor::from(array).into_owned().unwrap();
        let stays = owned.is_contiguous();
        let array = owned.into_array::<i32>().unwrap();
        assert_eq!((array.as_ptr(), &array), (address, &copy));
        let flat = Tensor::from(array).reshape(&[copy.len()]).unwrap();
        assert_eq!(flat.as_slice::<i32>().unwrap().as_ptr() == address, stays);
    }
}

#[test]
fn vectors_and_slices_keep_their_address() {
    let values = vec![1.0f32, 2.0, 3.0, 4.0];
    let address = values.as_ptr();
    assert_eq!(
        values.as_tensor().unwrap().contiguous().unwrap().as_slice().unwrap().as_ptr(),
        address
    );
    let values = Tensor::new(&[2, 2], values).unwrap().into_vec::<f32>().unwrap();
    assert_eq!(values.as_ptr(), address);
}

#[test]
fn nested_lists_are_tensors_unless_ragged() {
    assert_eq!(vec![[1usize, 2], [3, 4]].as_tensor(), Tensor::new(&[2, 2], vec![1u64, 2, 3, 4]));
    assert_eq!([["a"], ["b"]].as_tensor().unwrap().get(&[1, 0]), Some("b".into()));
    assert_eq!(Vec::<Vec<u8>>::new().as_tensor(), Ok(Vec::<u8>::new().into()));
    assert_eq!([Scalar::Int(1), 0.5.into()].as_tensor(), Ok(vec![1.0, 0.5].into()));
    let ragged = TensorError::Ragged { item: 1, expected: vec![1], found: vec![2] };
    assert_eq!([vec![1], vec![2, 3]].as_tensor(), Err(ragged));
}

#[test]
fn equality_needs_one_dtype_shape_and_values() {
    let tensor = Tensor::from(&[1.0, f32::NAN]);
    assert_eq!(tensor, tensor.clone());
    assert_ne!(tensor, tensor.cast(DType::F64).unwrap());
    assert_ne!(tensor, tensor.clone().reshape(&[1, 2]).unwrap());
    assert_ne!(tensor, Tensor::from(&[1.0f32, 2.0]));
}

#[test]
fn a_view_of_borrowed_elements_outlives_its_tensor() {
    let values = [1, 2];
    let view = broadcast_view(Tensor::from(&values).into_view::<i32>().unwrap(), &[2, 2]).unwrap();
    let view = Tensor::from(view).into_view::<i32>().unwrap();
    assert_eq!((view.as_ptr(), view.iter().sum()), (values.as_ptr(), 6));
    assert_eq!(broadcast_view(view, &[2, 3]), None);
    assert!(Tensor::from(&values).into_view::<u8>().is_err());
    assert!(Tensor::from(values.to_vec()).into_view::<i32>().is_err());
}

#[test]
fn a_struct_lends_its_fields_under_their_names() {
    struct Clip {
        r#type: u8,
        rows: Vec<f32>,
    }
    impl_sample!(Clip { r#type, rows });

    let (clip, mut sample) = (Clip { r#type: 3, rows: vec![0.5] }, Sample::new());
    clip.add_fields(&mut sample);
    let rows = Value::Tensor(Tensor::from(&clip.rows));
    assert_eq!(
        Vec::from_iter(sample.drain()),
        [("type", Ok(Value::Scalar(3.into()))), ("rows", Ok(rows))]
    );
}

#[test]
fn nested_scalars_take_the_dtype_of_the_same_values_in_one_list() {
    let values: [Scalar; 5] = [true.into(), 2.into(), (1u64 << 63).into(), 0.5.into(), "a".into()];
    for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
        let (flat, nested) = ([a.clone(), b.clone()], [[a.clone()], [b.clone()]]);
        let expected = flat.as_tensor().and_then(|flat| flat.reshape(&[2, 1]));
        assert_eq!(nested.as_tensor().ok(), expected.ok(), "{a} and {b}");
    }
    let error = [[Scalar::from(0.5)], [i64::MAX.into()]].as_tensor().unwrap_err();
    assert_eq!(error.to_string(), "9223372036854775807 at index [1, 0] does not fit f64");
    let error = [Tensor::scalar(1u8), Tensor::scalar(1f32)].as_tensor().unwrap_err();
    assert_eq!(error, TensorError::DType { expected: DType::U8, found: DType::F32 });
}
