use proptest::prelude::*;
use proptest::sample::select;
use tensorfeed_core_tensor::{DType, Scalar, Tensor, TensorError};
use tensorfeed_transform::{OneHot, TransformError};

use crate::generate::{THREAD_BYTES, any_input, config, position, small};
use crate::{run, tabulate};

fn with_minus_one() -> Vec<Scalar> {
    [small(), vec![(-1).into()]].concat()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn each_label_gets_its_row(
        input in prop_oneof![any_input(small), any_input(with_minus_one)],
        classes in 1..6_usize,
        dtype in select(&DType::ALL[..13]),
        smoothing in select(&[0.0, 0.25, 1.0][..]),
        ignore in proptest::option::of(-1..3_i64),
    ) {
        let smoothing = if dtype.is_float() { smoothing } else { 0.0 };
        let plain = OneHot::new(classes).unwrap().dtype(dtype).unwrap().smoothing(smoothing).unwrap();
        let (labels, rank) = (input.scalars(), input.shape().len());
        let ignored = |label: &Scalar| ignore.is_some_and(|ignore| *label == ignore.into());
        let known = |label: &Scalar| ignored(label) || (0..classes).any(|class| *label == class.into());
        let expected = tabulate(dtype, &[input.shape(), &[classes]].concat(), |index| {
            let label = &labels[position(&index[..rank], input.shape())];
            let more = if *label == index[rank].into() { 1.0 - smoothing } else { 0.0 };
            if ignored(label) { 0.0 } else { smoothing / classes as f64 + more }.into()
        });
        let expected = expected.filter(|_| input.dtype().is_integer() && labels.iter().all(known));
        prop_assert_eq!(run(ignore.map_or(plain, |label| plain.ignore(label)), &input), expected);
    }
}

/// The largest outputs are written past the cache.
#[test]
fn large_outputs_hold_each_label_and_nothing_else() {
    let (threaded, streamed) = (THREAD_BYTES / 8, (40 << 20) / 8);
    for (cells, classes) in [(threaded, 7), (threaded, 300), (streamed, 300), (streamed, 5001)] {
        let count = (cells / classes + 1) as i64;
        let labels = Vec::from_iter(
            (0..count).map(|row| if row % 5 == 0 { -1 } else { row * 7919 % classes as i64 }),
        );
        let one_hot = OneHot::new(classes).unwrap().dtype(DType::U64).unwrap().ignore(-1);
        let mut expected = vec![0u64; labels.len() * classes];
        for (row, &label) in labels.iter().enumerate().filter(|&(_, &label)| label >= 0) {
            expected[row * classes + label as usize] = 1;
        }
        assert!(one_hot.apply(&labels).unwrap().as_slice::<u64>().unwrap() == expected);
    }
}

#[test]
fn the_first_unknown_label_is_named() {
    let error = OneHot::new(3).unwrap().apply(&[[0, 1], [-17, 3]]).unwrap_err();
    assert_eq!(error, TransformError::Label { label: (-17).into(), index: vec![1, 0], classes: 3 });
    assert!(OneHot::new(3).unwrap().ignore(-1).apply(&[u64::MAX]).is_err());
}

#[test]
fn settings_are_checked_in_any_order() {
    let plain = OneHot::new(4).unwrap();
    assert!(OneHot::new(0).unwrap_err().to_string().contains("`classes`"));
    for smoothing in [-0.1, 1.1, f64::NAN] {
        assert!(plain.smoothing(smoothing).unwrap_err().to_string().contains("`smoothing`"));
    }
    let inexact = Err(TransformError::Smoothing { smoothing: 0.1, dtype: DType::I32 });
    assert_eq!(plain.smoothing(0.1).unwrap().dtype(DType::I32), inexact);
    assert_eq!(plain.dtype(DType::I32).unwrap().smoothing(0.1), inexact);
    assert_eq!(plain.dtype(DType::Str), Err(TransformError::TextOutput));
}

#[test]
fn an_output_that_is_too_large_is_an_error() {
    let huge = OneHot::new(isize::MAX as usize).unwrap();
    assert!(matches!(
        huge.apply(&[0]),
        Err(TransformError::Tensor(TensorError::Allocation { .. }))
    ));
    assert!(matches!(
        huge.apply(&[0, 1]),
        Err(TransformError::Tensor(TensorError::Overflow { .. }))
    ));
    let deepest = Tensor::new(&[1; 64], vec![0]).unwrap();
    assert_eq!(
        OneHot::new(1).unwrap().apply(&deepest),
        Err(TensorError::RankLimit { rank: 65 }.into())
    );
}
