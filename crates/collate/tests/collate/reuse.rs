//! Memory is reused, and what it held before is never seen again.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tensorfeed_collate::ndarray::Array2;
use tensorfeed_collate::{
    AsTensor, Attention, Batch, Collator, DType, Derived, Joined, Padded, Rule, Sample, Tensor,
    Value, flatten_into, pack_rows_into, pad_into,
};

use crate::allocator::usage;
use crate::support::{keyed, message};

/// Any row of these tests has more bytes than this, and all of a call's bookkeeping has fewer.
const LENGTH: usize = 8_000;

#[track_caller]
fn allocates_no_tensor(call: impl FnOnce()) {
    let bytes = usage(call).allocated;
    assert!(bytes < LENGTH, "allocated {bytes} bytes");
}

/// Its keys come in one of two orders, and `either` is stacked only among equal lengths.
fn sample(length: usize, id: i64, reversed: bool) -> Sample<'static> {
    let mut fields = [
        ("ids", Value::Tensor(vec![id; length].into())),
        ("tags", Value::Tensor(vec![1u8; length].into())),
        ("frames", Value::Tensor(Array2::<f32>::ones((length, 2)).into())),
        ("listed", Value::Tensor(vec![1u8; length].into())),
        ("either", Value::Tensor(vec![1u8; length].into())),
        ("label", Value::Scalar(1.into())),
    ];
    if reversed {
        fields.reverse();
    }
    fields.into_iter().fold(Sample::new(), |sample, (key, value)| sample.with(key, value))
}

fn addresses(batch: &Batch) -> [*const i64; 2] {
    ["label", "lengths"].map(|key| batch.tensor(key).unwrap().as_slice().unwrap().as_ptr())
}

#[test]
fn a_warm_collator_allocates_no_tensor_memory() {
    let mut collator = Collator::new()
        .rule("ids", Rule::pad().dtype(DType::I32))
        .rule("tags", Rule::pad().like("ids").dtype(DType::I16).value(-100))
        .rule("frames", Rule::pad().time_major())
        .rule("listed", Rule::list())
        .rule("either", Rule::stack_or_list())
        .derive("mask", Derived::mask("ids"))
        .derive("positions", Derived::positions("ids", 0))
        .derive("types", Derived::constant("ids", 0))
        .derive("lengths", Derived::lengths("ids"));
    let ragged = [sample(2 * LENGTH, 1, false), sample(LENGTH, 1, false)];
    let even = [sample(2 * LENGTH, 1, true), sample(2 * LENGTH, 1, false)];
    let small = [sample(LENGTH, 1, true)];
    let bad_value = [sample(LENGTH, 1, false), sample(LENGTH, i64::MAX, false)];
    let bad_keys = [Sample::new().with("ids", &[1])];
    collator.collate(&even).unwrap();
    let warm = addresses(collator.collate(&ragged).unwrap());

    for _ in 0..2 {
        for good in [&small[..], &even, &ragged] {
            allocates_no_tensor(|| assert_eq!(addresses(collator.collate(good).unwrap()), warm));
            assert_eq!(
                collator.collate(good).unwrap().clone(),
                collator.collate_owned(good).unwrap()
            );
        }
        for bad in [&bad_value[..], &bad_keys, &[]] {
            allocates_no_tensor(|| assert!(collator.collate(bad).is_err()));
        }
    }
}

#[test]
fn warm_outputs_allocate_no_tensor_memory() {
    let rows = [vec![1u32; 2 * LENGTH], vec![1; LENGTH]];
    let (mut padded, mut joined) = (Padded::default(), Joined::default());
    let (mut cells, mut blocks) = (Tensor::default(), Tensor::default());
    let mut write = |rows: &[Vec<u32>]| {
        pad_into(rows, &Rule::pad(), &mut padded).unwrap();
        padded.mask_into(DType::I64, &mut cells).unwrap();
        flatten_into(rows, None, &mut joined).unwrap();
        joined.positions_into(0, DType::I64, &mut cells).unwrap();
        pack_rows_into([rows], 4 * LENGTH, 0, None, &mut joined).unwrap();
        joined.labels_into(DType::I64, &mut cells).unwrap();
        pack_rows_into([[&[1u32]]], 100, 0, None, &mut joined).unwrap();
        joined.mask_into(Attention::Causal, DType::Bool, &mut blocks).unwrap();
    };
    write(&rows);
    allocates_no_tensor(|| write(&rows[1..]));
    allocates_no_tensor(|| write(&rows));
}

#[test]
fn memory_grows_in_line_with_the_batch() {
    let allocated = |count: usize| {
        let samples = Vec::from_iter((0..count).map(|number| sample(number % 10, 1, false)));
        let mut collator = Collator::new().derive("mask", Derived::mask("ids"));
        usage(|| assert_eq!(collator.collate(&samples).unwrap().len(), count)).allocated
    };
    assert!(allocated(5000) <= 10 * allocated(500));
}

/// Fails on a first sample of 1, and panics on one of 2.
fn moody() -> Collator {
    Collator::new().function("mood", |moods| match moods[0].as_tensor()?.as_slice::<i64>()? {
        [1] => Err("in a bad mood".into()),
        [2] => panic!("in a worse mood"),
        _ => Ok(Value::Scalar(moods.len().into())),
    })
}

fn in_mood(mood: u8, ids: &[u8]) -> Sample<'_> {
    Sample::new().with("before", ids).with("mood", mood).with("after", ids)
}

#[test]
fn a_failed_or_panicking_call_leaves_an_empty_batch() {
    let (collator, mut batch) = (moody(), Batch::default());
    let secret = in_mood(0, &[77, 77, 77]);
    let calls: [&dyn Fn(&mut Batch) -> bool; 4] = [
        &|out| collator.collate_into([&in_mood(1, &[1])], out).is_ok(),
        &|out| collator.collate_into([&in_mood(2, &[1])], out).is_ok(),
        &|out| collator.collate_into([&secret, &Sample::new()], out).is_ok(),
        &|out| collator.collate_into([&secret].into_iter().inspect(|_| panic!()), out).is_ok(),
    ];
    for call in calls {
        collator.collate_into([&secret], &mut batch).unwrap();
        assert!(!catch_unwind(AssertUnwindSafe(|| call(&mut batch))).unwrap_or(false));
        assert_eq!((&batch, format!("{batch:?}")), (&Batch::default(), "Batch of 0 {}".to_owned()));
        assert!(batch.get("after").is_none() && batch.tensor("after").is_err());
        assert!(batch.unpad().unwrap().is_empty() && batch.clone().into_tensors().count() == 0);
    }
}

#[test]
fn a_collator_stays_usable() {
    let (mut collator, next) = (moody(), [in_mood(0, &[1]), in_mood(0, &[])]);
    let expected = moody().collate_owned(&next).unwrap();
    collator.collate([&in_mood(0, &[77; 9])]).unwrap();
    assert_eq!(message(collator.collate([&in_mood(1, &[1])])), "field `mood`: in a bad mood");
    assert_eq!(collator.collate(&next).unwrap(), &expected);
    assert!(
        catch_unwind(AssertUnwindSafe(|| drop(collator.collate([&in_mood(2, &[1])])))).is_err()
    );
    assert_eq!(collator.collate(&next).unwrap(), &expected);
}

#[test]
fn an_earlier_batch_s_fields_do_not_linger() {
    let mut collator = Collator::new();
    collator.collate(&[[("a", "x"), ("b", "y")], [("a", "x"), ("b", "y")]]).unwrap();
    let next = keyed("b", &["z"]);
    assert_eq!(collator.collate(&next).unwrap(), &Collator::new().collate_owned(&next).unwrap());
}

#[test]
fn a_panicking_iterator_leaves_padded_rows_empty() {
    let mut padded = Padded::default();
    pad_into(&[[77]], &Rule::pad(), &mut padded).unwrap();
    let rows = [[1]].iter().inspect(|_| panic!());
    assert!(catch_unwind(AssertUnwindSafe(|| pad_into(rows, &Rule::pad(), &mut padded))).is_err());
    assert!(padded.data().is_empty() && padded.lengths().is_empty());
}
