//! What becomes of each kind of field.

use std::collections::{BTreeMap, HashMap};

use tensorfeed_collate::ndarray::{Array2, Array3, arr0, array};
use tensorfeed_collate::{
    AsSample, AsTensor, Batch, CastMode, CollateError, Collator, DType, Derived, Field, Opaque,
    Rule, Sample, Scalar, Side, Signature, Tensor, Value, collate, impl_sample,
};

use crate::support::keyed;

struct Utterance {
    id: &'static str,
    wave: Vec<f32>,
    speaker: u8,
    note: Opaque,
}
impl_sample!(Utterance { id, wave, speaker, note });

fn utterances() -> [Utterance; 2] {
    [
        Utterance { id: "a", wave: vec![0.5], speaker: 3, note: Opaque::new('a') },
        Utterance { id: "b", wave: vec![1.0, 2.0], speaker: 4, note: Opaque::new('b') },
    ]
}

fn field(rule: Rule, values: &[impl AsTensor]) -> Batch {
    Collator::new().rule("x", rule).collate_owned(&keyed("x", values)).unwrap()
}

#[track_caller]
fn assert_holds(batch: &Batch, key: &str, expected: impl AsTensor) {
    assert_eq!(batch.tensor(key).unwrap(), &expected.as_tensor().unwrap());
}

fn fields(sample: &impl AsSample) -> Vec<(&str, Value<'_>)> {
    let mut fields = Sample::new();
    sample.add_fields(&mut fields);
    fields.drain().map(|(key, value)| (key, value.unwrap())).collect()
}

#[test]
fn by_default_tensors_are_padded_numbers_stacked_and_the_rest_listed() {
    let batch = collate(&utterances()).unwrap();
    assert_eq!(
        (batch.len(), Vec::from_iter(batch.keys())),
        (2, vec!["id", "wave", "speaker", "note"])
    );
    assert_eq!(batch.list("id").unwrap(), ["a", "b"].map(|id| Value::Scalar(id.into())));
    assert_holds(&batch, "wave", [[0.5f32, 0.0], [1.0, 2.0]]);
    assert_eq!(batch.get("speaker"), Some(Field::Stacked(&Tensor::from(&[3i64, 4]))));
    let Value::Opaque(note) = &batch.list("note").unwrap()[1] else { panic!("not opaque") };
    assert_eq!(note.get(), Some(&'b'));
}

#[test]
fn keys_come_in_any_order_and_the_first_sample_sets_the_batch_s() {
    let batch = collate(&[[("b", [1]), ("a", [2])], [("a", [3]), ("b", [4])]]).unwrap();
    assert_eq!(Vec::from_iter(batch.keys()), ["b", "a"]);
    assert_holds(&batch, "a", [[2], [3]]);
    let pairs = [("a".to_owned(), [2]), ("b".to_owned(), [1])];
    assert_holds(&collate([&HashMap::from(pairs.clone())]).unwrap(), "b", [[1]]);
    assert_holds(&collate([&BTreeMap::from(pairs)]).unwrap(), "b", [[1]]);
    assert_holds(&collate(&[vec![1], vec![]]).unwrap(), Sample::UNNAMED, [[1], [0]]);
}

#[test]
fn numbers_take_the_dtype_of_all_samples_or_of_the_rule() {
    let scalar = |value: Scalar| Value::Scalar(value);
    assert_holds(&field(Rule::pad(), &[scalar(1.into()), scalar(0.5.into())]), "x", [1.0, 0.5]);
    assert_holds(&field(Rule::pad(), &[true, false]), "x", [true, false]);
    assert_holds(&field(Rule::pad(), &[arr0(3i16), arr0(4)]), "x", [3i16, 4]);
    let mixed = [scalar(1.into()), Value::Tensor(Tensor::scalar(2u8))];
    assert_holds(&field(Rule::pad(), &mixed), "x", [1u8, 2]);
    assert_holds(&field(Rule::pad().dtype(DType::U64), &[u64::MAX]), "x", [u64::MAX]);
    assert_holds(&field(Rule::stack().dtype(DType::U8).cast(CastMode::Lossy), &[1.9]), "x", [1u8]);
    assert_holds(&field(Rule::stack().scale(0, &[2.0], &[1.0]), &[1.5]), "x", [4.0]);
    assert_holds(&field(Rule::stack(), &["a", "b"]), "x", ["a", "b"]);
}

#[test]
fn stack_or_list_lists_only_what_cannot_be_stacked() {
    let rule = Rule::stack_or_list().dtype(DType::I64);
    assert_holds(&field(rule.clone(), &[[1u8], [2]]), "x", [[1i64], [2]]);
    assert_eq!(
        field(rule, &[vec![1u8], vec![]]).list("x").unwrap(),
        [vec![1i64], vec![]].map(|row| Value::Tensor(row.into()))
    );
    let dtypes = [Tensor::from(&[1u8]), Tensor::from(&[1i8])].map(Value::Tensor);
    assert_eq!(field(Rule::stack_or_list(), &dtypes).list("x").unwrap(), dtypes);
    let kinds = [Value::Scalar(1.into()), Value::Scalar("a".into())];
    assert_eq!(field(Rule::stack_or_list(), &kinds).list("x").unwrap(), kinds);
    assert_holds(&field(Rule::stack_or_list(), &[1, 2]), "x", [1i64, 2]);
    assert_eq!(field(Rule::list(), &[1, 2]).list("x").unwrap().len(), 2);
}

#[test]
fn the_default_rule_leaves_labels_alone_and_a_key_s_rule_replaces_it() {
    let default = Rule::pad().side(Side::Left).dtype(DType::F64).scale(0, &[2.0], &[0.0]);
    let collator = Collator::new().default_rule(default);
    let batch = collator.collate_owned(&utterances()).unwrap();
    assert_holds(&batch, "wave", [[0.0, 1.0], [2.0, 4.0]]);
    assert_holds(&batch, "speaker", [3i64, 4]);
    let batch = collator.rule("wave", Rule::pad().value(9)).collate_owned(&utterances()).unwrap();
    assert_holds(&batch, "wave", [[0.5f32, 9.0], [1.0, 2.0]]);
}

#[test]
fn tied_fields_take_side_width_and_cut_through_a_chain_in_any_order() {
    let sample = |length: usize| {
        let steps = Vec::from_iter(1..=length as u8);
        let frames = Array2::from_shape_fn((1, length), |(_, time)| steps[time]);
        Sample::new().with("frames", frames).with("tags", steps.clone()).with("ids", steps)
    };
    let batch = Collator::new()
        .rule("frames", Rule::pad().axes([-1]).like("tags"))
        .rule("tags", Rule::pad().like("ids").value(9))
        .rule("ids", Rule::pad().side(Side::Left).width(2).cut(Side::Left))
        .collate_owned(&[sample(3), sample(1)])
        .unwrap();
    assert_holds(&batch, "tags", [[2u8, 3], [9, 1]]);
    assert_holds(&batch, "frames", [[[2u8, 3]], [[0, 1]]]);
    assert_eq!(batch.padded("frames").unwrap().lengths(), [2, 1]);
}

#[test]
fn derived_fields_follow_the_others_and_the_batch_is_a_sample() {
    let batch = Collator::new()
        .derive("mask", Derived::mask("wave").dtype(DType::Bool))
        .derive("lengths", Derived::lengths("wave"))
        .derive("relative", Derived::relative_lengths("wave"))
        .derive("positions", Derived::positions("wave", 2))
        .derive("types", Derived::constant("wave", 7))
        .derive("speaker", Derived::lengths("wave").if_absent())
        .collate_owned(&utterances())
        .unwrap();
    assert_holds(&batch, "mask", [[true, false], [true, true]]);
    assert_holds(&batch, "lengths", [1i64, 2]);
    assert_holds(&batch, "relative", [0.5f32, 1.0]);
    assert_holds(&batch, "positions", [[2i64, 0], [2, 3]]);
    assert_holds(&batch, "types", [[7i64; 2]; 2]);
    assert_holds(&batch, "speaker", [3i64, 4]);
    let keys = Vec::from_iter(fields(&batch).into_iter().map(|(key, _)| key));
    assert_eq!(keys, ["wave", "speaker", "mask", "lengths", "relative", "positions", "types"]);
}

#[test]
fn a_signature_gives_dtypes_and_fixed_sizes_in_the_output_s_axis_order() {
    let signature = Signature::parse([
        ("ids", DType::I32, "batch 3"),
        ("mask", DType::F32, "batch 3"),
        ("image", DType::F32, "batch 3 4 width"),
        ("steps", DType::I8, "2 batch"),
        ("name", DType::Str, "batch"),
        ("weight", DType::F32, "batch"),
    ])
    .unwrap();
    let sample = Sample::new().with("ids", &[5u32]).with("image", Array3::<u8>::ones((2, 5, 3)));
    let sample = sample.with("steps", &[1]).with("name", "a").with("weight", 1);
    let batch = Collator::new()
        .signature(&signature)
        .rule("ids", Rule::pad().value(-1).multiple(8))
        .rule("image", Rule::pad().axes([0, 1]).order([2, 0, 1]))
        .rule("steps", Rule::pad().time_major())
        .derive("mask", Derived::mask("ids"))
        .collate_owned([&sample])
        .unwrap();
    assert_eq!(signature.check(&batch).unwrap().get("width"), Some(5));
    assert_holds(&batch, "ids", [[5, -1, -1]]);
    assert_holds(&batch, "steps", [[1i8], [0]]);
}

#[test]
fn a_function_gets_every_sample_s_value() {
    let mut collator = Collator::new().function("wave", |waves| {
        let lengths = waves.iter().map(|wave| Ok(wave.as_tensor()?.len() as u8));
        Ok(Value::Tensor(lengths.collect::<Result<Vec<_>, CollateError>>()?.into()))
    });
    let batch = collator.collate(&utterances()).unwrap();
    assert_eq!(batch.get("wave"), Some(Field::Custom(&Value::Tensor(vec![1u8, 2].into()))));
    assert_eq!(fields(&batch.unpad().unwrap()[1])[1], ("wave", Value::Tensor(Tensor::scalar(2u8))));
}

#[test]
fn a_batch_splits_into_views_of_its_samples() {
    let samples = utterances();
    let by = |rule| Collator::new().rule("wave", rule);
    let masked = by(Rule::pad().side(Side::Left)).derive("mask", Derived::mask("wave"));
    for collator in [masked, by(Rule::pad().time_major()), by(Rule::list())] {
        let batch = collator.collate_owned(&samples).unwrap();
        for (view, sample) in batch.unpad().unwrap().iter().zip(&samples) {
            let mut expected = fields(sample);
            expected[2].1 = Value::Tensor(Tensor::scalar(i64::from(sample.speaker)));
            assert_eq!(fields(view), expected);
        }
    }
    let batch = field(Rule::stack().time_major(), &[[1, 2, 3], [4, 5, 6]]);
    assert_holds(&batch, "x", array![[1, 4], [2, 5], [3, 6]]);
    assert_eq!(fields(&batch.unpad().unwrap()[1]), [("x", Value::Tensor(vec![4, 5, 6].into()))]);
}

#[test]
fn a_batch_hands_over_all_or_chosen_fields() {
    let batch = collate(&utterances()).unwrap();
    let rank = |_: &str, tensor: &Tensor<'_>| Ok::<_, CollateError>(tensor.rank());
    assert_eq!(batch.map(rank).unwrap(), [("wave", 2), ("speaker", 1)]);
    assert_eq!(batch.map_fields(["speaker", "wave"], rank).unwrap(), [1, 2]);
    assert_eq!(batch.map_fields(["id"], rank).unwrap_err().field(), Some("id"));

    let address = batch.tensor("wave").unwrap().as_slice::<f32>().unwrap().as_ptr();
    let (key, wave) = batch.into_tensors().next().unwrap();
    assert_eq!((&*key, wave.as_slice::<f32>().unwrap().as_ptr()), ("wave", address));
}
