//! Tensors and batches to and from candle.

use proptest::collection::vec;
use proptest::prelude::*;
use tensorfeed_collate::candle::candle_core::{self, Device};
use tensorfeed_collate::candle::{from_candle, to_candle, to_candle_map, with_borrowed};
use tensorfeed_collate::ndarray::array;
use tensorfeed_collate::{Collator, DType, Derived, Sample, Tensor, collate, pad};

use crate::support::{config, layout, message, row};

fn address(tensor: &candle_core::Tensor) -> *const f32 {
    with_borrowed(tensor, |tensor| tensor.view::<f32>().unwrap().as_ptr()).unwrap()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_number_survives_a_round_trip(
        dtype in prop::sample::select(&DType::ALL[..13]),
        shape in vec(0..4_usize, 0..4),
        layout in layout(),
    ) {
        let widened = match dtype {
            DType::Bool => DType::U8,
            DType::I8 => DType::I16,
            DType::U16 => DType::U32,
            DType::U64 => DType::I64,
            same => same,
        };
        let ours = row(dtype, 1, &shape, layout);
        let theirs = to_candle(ours.clone(), &Device::Cpu)?;
        prop_assert_eq!((theirs.dtype().as_str(), theirs.dims()), (widened.name(), &shape[..]));
        let values = theirs.flatten_all()?.to_dtype(candle_core::DType::F64)?.to_vec1::<f64>()?;
        prop_assert_eq!(values, ours.cast(DType::F64)?.into_vec::<f64>()?);
        prop_assert_eq!(from_candle(&theirs)?, ours.cast(widened)?);
    }
}

#[test]
fn candle_s_views_are_read_in_place() {
    let whole = to_candle(array![[1f32, 2.0, 3.0], [4.0, 5.0, 6.0]], &Device::Cpu).unwrap();
    let column = whole.narrow(1, 2, 1).unwrap();
    assert_eq!(address(&column), address(&whole).wrapping_add(2));
    let repeated = column.t().unwrap().broadcast_as((2, 2)).unwrap();
    assert_eq!(from_candle(&repeated).unwrap(), array![[3f32, 6.0], [3.0, 6.0]].into());
    assert_eq!(from_candle(&whole.narrow(0, 2, 0).unwrap()).unwrap().shape(), [0, 3]);
    let tiny = column.to_dtype(candle_core::DType::F8E4M3).unwrap();
    assert_eq!(from_candle(&tiny).unwrap(), array![[3f32], [6.0]].into());
}

#[test]
fn a_batch_moves_its_buffers_and_its_outputs_are_unpadded() {
    let samples = [&[1f32, 2.0][..], &[3.0]].map(|x| Sample::new().with("x", x).with("id", "a"));
    let collator = Collator::new().derive("mask", Derived::mask("x").dtype(DType::Bool));
    let batch = collator.collate_owned(&samples).unwrap();
    let padded = batch.padded("x").unwrap();
    let (ours, padding) = (padded.data().as_slice::<f32>().unwrap().as_ptr(), padded.clone());
    assert_ne!(address(&batch.to_candle(&Device::Cpu).unwrap()["x"]), ours);

    let tensors = batch.into_candle(&Device::Cpu).unwrap();
    assert_eq!((tensors.len(), address(&tensors["x"])), (2, ours));
    assert_eq!(tensors["mask"].to_vec2::<u8>().unwrap(), [[1, 1], [1, 0]]);
    let doubled = (&tensors["x"] * 2.0).unwrap();
    assert_eq!(
        padding.unpad(&doubled).unwrap(),
        [Tensor::from(&[2f32, 4.0]), Tensor::from(&[6f32])]
    );
    assert_eq!(collate([&tensors]).unwrap().tensor("x").unwrap().shape(), [1, 2, 2]);
    assert_eq!(pad::<f32>([&doubled]).unwrap().into_vec(), [2.0, 4.0, 6.0, 0.0]);
}

#[test]
fn what_candle_cannot_hold_is_refused() {
    let refuse = |tensors: Vec<(&str, Tensor<'_>)>| message(to_candle_map(tensors, &Device::Cpu));
    assert_eq!(
        refuse(vec![("hash", vec![u64::MAX].into())]),
        "`hash`: 18446744073709551615 at index [0] does not fit i64"
    );
    assert!(refuse(vec![("word", vec![String::new()].into())]).contains("a tensor of str"));
    assert_eq!(refuse(vec![("x", Tensor::default()); 2]), "`x` is given twice");
}
