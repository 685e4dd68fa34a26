//! Arrow columns in, through a batch, and out again.

use std::sync::Arc;

use proptest::array::uniform2;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use tensorfeed_collate::arrow::arrow_array::builder::{
    FixedSizeListBuilder, Int32Builder, LargeListBuilder, ListBuilder, StringBuilder,
};
use tensorfeed_collate::arrow::arrow_array::cast::AsArray;
use tensorfeed_collate::arrow::arrow_array::types::{Float32Type, Int32Type};
use tensorfeed_collate::arrow::arrow_array::{
    Array, ArrayRef, BooleanArray, Date32Array, Int32Array, LargeStringArray, ListArray,
    RecordBatch, StringArray, StringViewArray,
};
use tensorfeed_collate::arrow::arrow_buffer::OffsetBuffer;
use tensorfeed_collate::arrow::arrow_schema::{DataType, Field};
use tensorfeed_collate::arrow::{self, Column};
use tensorfeed_collate::ndarray::{Array2, array};
use tensorfeed_collate::{
    AsTensor, Collator, DType, Derived, Opaque, Rule, Side, Tensor, collate, pad,
};

use crate::support::{config, keyed, layout, message, row};

fn lists<const N: usize>(rows: [Option<&[i32]>; N]) -> ListArray {
    let rows = rows.map(|row| row.map(|row| row.iter().copied().map(Some)));
    ListArray::from_iter_primitive::<Int32Type, _, _>(rows)
}

fn records() -> RecordBatch {
    let columns: [(&str, ArrayRef, bool); 4] = [
        ("name", Arc::new(StringArray::from(vec!["a", "b", "c"])), false),
        ("ids", Arc::new(lists([Some(&[1]), Some(&[2, 3]), Some(&[])])), false),
        ("label", Arc::new(Int32Array::from(vec![7, 8, 9])), false),
        ("keep", Arc::new(BooleanArray::from(vec![true, false, true])), false),
    ];
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn nested_slices_with_nulls_match_the_reference(
        rows in vec(option::weighted(0.9, vec(option::weighted(0.9, uniform2(option::weighted(0.9, 0..99))), 0..3)), 0..12),
        (start, end) in (0..12_usize, 0..12_usize),
    ) {
        let mut builder = LargeListBuilder::new(FixedSizeListBuilder::new(Int32Builder::new(), 2));
        for row in &rows {
            // What lies under a null is anything at all.
            for pair in row.as_deref().unwrap_or(&[Some([None, Some(1000)])]) {
                builder.values().values().extend(pair.unwrap_or([Some(1000), None]));
                builder.values().append(pair.is_some());
            }
            builder.append(row.is_some());
        }
        let (start, end) = (start.min(end).min(rows.len()), start.max(end).min(rows.len()));
        let (array, rows) = (builder.finish().slice(start, end - start), &rows[start..end]);

        let values = |row: &Option<Vec<Option<[Option<i32>; 2]>>>| -> Vec<i32> {
            let pairs = row.iter().flatten().flat_map(|pair| pair.unwrap_or_default());
            pairs.map(|value| value.unwrap_or(-1)).collect()
        };
        let expected = rows.iter().map(values).map(|row| Tensor::new(&[row.len() / 2, 2], row).unwrap());
        let (expected, column) = (Vec::from_iter(expected), Column::new(&array).null_value(-1));
        prop_assert_eq!(&column.rows()?, &expected);

        let null = rows.iter().position(|row| row.is_none() || values(row).contains(&-1));
        prop_assert_eq!(arrow::rows(&array).err().and_then(|error| error.row), null);
        let ragged = expected.iter().position(|row| row.shape() != expected[0].shape());
        prop_assert_eq!(column.tensor().err().and_then(|error| error.row), ragged);
        let first = null.into_iter().chain(ragged).min();
        prop_assert_eq!(arrow::tensor(&array).err().and_then(|error| error.row), first);
        if ragged.is_none() && !rows.is_empty() {
            prop_assert_eq!(column.tensor()?, expected.as_tensor()?);
        }
    }

    #[test]
    fn tensors_and_rows_survive_a_round_trip(
        dtype in prop::sample::select(&DType::ALL),
        shapes in vec(vec(0..3_usize, 3), 1..4),
        rank in 0..=3_usize,
        ragged in 0..=3_usize,
        layout in layout(),
    ) {
        let (ragged, stored) = (ragged.min(rank), if dtype == DType::Bf16 { DType::F32 } else { dtype });
        let whole = row(dtype, 0, &shapes[0][..rank.max(1)], layout);
        let array = arrow::to_array(whole.borrowed())?;
        prop_assert_eq!(array.as_tensor()?, whole.cast(stored)?);

        let shape = |own: &[usize]| [&own[..ragged], &shapes[0][ragged..rank]].concat();
        let rows = shapes.iter().enumerate().map(|(sample, own)| row(dtype, sample, &shape(own), layout));
        let rows = Vec::from_iter(rows);
        let array = arrow::to_nested_list(&rows, dtype, ragged)?;
        array.to_data().validate_full()?;
        prop_assert_eq!(array.len(), rows.len());
        for (found, row) in arrow::rows(&array)?.iter().zip(&rows) {
            // An empty list does not tell the lengths of the lists that it would hold.
            prop_assert!(*found == row.cast(stored)? || (ragged > 1 && found.is_empty() && row.is_empty()));
        }
    }
}

#[test]
fn numbers_are_borrowed_on_the_way_in_and_moved_on_the_way_out() {
    let array = lists([None, Some(&[1, 2]), Some(&[3])]).slice(1, 2);
    let rows = arrow::rows(&array).unwrap();
    let values = array.values().as_primitive::<Int32Type>().values();
    assert_eq!(rows[1].as_slice::<i32>().unwrap().as_ptr(), &raw const values[2]);

    let data = pad::<f32>(&rows).unwrap().into_data();
    let address = data.as_ptr();
    let out = arrow::to_array(data).unwrap();
    let values = out.as_fixed_size_list().values().as_primitive::<Float32Type>().values();
    assert_eq!((values.as_ptr(), &values[..]), (address, &[1.0, 2.0, 3.0, 0.0][..]));
}

#[test]
fn strings_of_every_kind_are_borrowed() {
    let words = vec![None, Some("the"), Some("a word too long to be inlined"), None];
    let small = StringArray::from(words.clone());
    let (large, view) =
        (LargeStringArray::from(words.clone()), StringViewArray::from(words.clone()));
    for array in [&small as &dyn Array, &large, &view] {
        assert_eq!(
            arrow::strings(&array.slice(1, 2)).unwrap(),
            [words[1].unwrap(), words[2].unwrap()]
        );
        assert_eq!(arrow::strings(&array.slice(1, 3)).unwrap_err().row, Some(2));
        assert_eq!(Column::new(array).null_value("?").strings().unwrap()[..2], ["?", "the"]);
    }
    assert_eq!(arrow::strings(&small.slice(1, 1)).unwrap()[0].as_ptr(), small.value(1).as_ptr());

    let mut sentences = ListBuilder::new(StringBuilder::new());
    sentences.extend([Some(vec![Some("a"), None]), None, Some(vec![Some("b")])]);
    let sentences = sentences.finish();
    let column = Column::new(&sentences).null_value("?");
    assert_eq!(column.string_rows().unwrap(), [&["a", "?"][..], &[], &["b"]]);
    assert_eq!(column.strings().unwrap(), ["a", "?", "b"]);
    assert_eq!(Column::new(&sentences.slice(1, 2)).string_rows().unwrap_err().row, Some(0));
}

#[test]
fn an_empty_list_of_lists_pads_with_the_others() {
    let inner = Arc::new(lists([Some(&[1, 2])]));
    let field = Arc::new(Field::new_list_field(inner.data_type().clone(), true));
    let array = ListArray::new(field, OffsetBuffer::from_lengths([0, 1]), inner, None);
    assert_eq!(pad::<i32>(&arrow::rows(&array).unwrap()).unwrap().into_vec(), [0, 0, 1, 2]);
}

#[test]
fn a_record_batch_is_collated_and_comes_back_as_it_was() {
    let rules = [Rule::pad().side(Side::Left), Rule::pad().time_major(), Rule::list()];
    for (records, rule) in [records(), records().slice(1, 2), records()].iter().zip(rules) {
        let mut collator = Collator::new().rule("ids", rule);
        let batch = collator.collate(&arrow::samples(records).unwrap()).unwrap();
        assert_eq!(&batch.to_arrow().unwrap(), records);
    }
}

#[test]
fn a_batch_can_keep_its_padding_and_derived_fields() {
    let records = records();
    let samples = arrow::samples_of([Column::of(&records, "ids").unwrap()]).unwrap();
    let mut collator = Collator::new().derive("mask", Derived::mask("ids").dtype(DType::Bool));
    let dense = arrow::to_record_batch(collator.collate(&samples).unwrap()).unwrap();
    assert_eq!(dense["ids"].as_tensor().unwrap(), array![[1, 0], [2, 3], [0, 0]].into());
    assert_eq!(
        dense["mask"].data_type(),
        &DataType::new_fixed_size_list(DataType::Boolean, 2, true)
    );
    assert_eq!(arrow::to_record_batch(&dense).unwrap(), dense);
}

#[test]
fn the_schema_follows_the_rule_and_not_the_data() {
    let list = |item| DataType::new_list(item, true);
    let pairs = DataType::new_fixed_size_list(DataType::UInt8, 2, true);
    let cases = [
        (Rule::pad(), list(pairs.clone())),
        (Rule::pad().axes([1]), list(list(DataType::UInt8))),
        (Rule::pad().axes([1]).time_major(), list(pairs.clone())),
        (Rule::stack(), DataType::new_fixed_size_list(pairs, 2, true)),
    ];
    for (rule, expected) in cases {
        let mut collator = Collator::new().rule("x", rule);
        let batch = collator.collate(&keyed("x", &[Array2::<u8>::ones((2, 2))])).unwrap();
        assert_eq!(batch.to_arrow().unwrap()["x"].data_type(), &expected);
    }
    assert_eq!(arrow::to_list(&[[0u8]; 0], DType::U8).unwrap().data_type(), &list(DataType::UInt8));
}

#[test]
fn errors_name_the_column_and_the_row() {
    let labels: ArrayRef = Arc::new(Int32Array::from(vec![Some(1), None]));
    let with_null = RecordBatch::try_from_iter([("label", labels.clone())]).unwrap();
    assert_eq!(
        message(arrow::samples(&with_null)),
        "column `label`, row 1: found a null, and no value was given for nulls"
    );
    assert!(message(labels.as_tensor()).contains("row 1: found a null"));
    assert_eq!(
        message(Column::new(&labels.slice(0, 1)).null_value(0.5).rows()),
        "0.5 does not fit i32"
    );
    assert_eq!(
        message(Column::of(&with_null, "lable")),
        r#"column `lable`: there is no such column, only ["label"]"#
    );
    assert_eq!(
        message(arrow::tensor(&records()["ids"])),
        "row 1: expected lists of one length to form a tensor, found 1 and 2"
    );
    assert!(message(arrow::rows(&Date32Array::from(vec![1]))).ends_with("found Date32"));
    assert!(message(arrow::strings(&labels)).starts_with("expected strings"));
    let (records, short) = (records(), Column::new(&labels).name("short").null_value(0));
    assert_eq!(
        message(arrow::samples_of([Column::of(&records, "ids").unwrap(), short])),
        "column `short`: expected 3 rows as in the first column, found 2"
    );
}

#[test]
fn refuses_what_arrow_cannot_hold() {
    assert!(arrow::to_array(Tensor::scalar(1)).is_err());
    assert!(message(arrow::to_array(Array2::<u8>::zeros((0, 1 << 31)))).contains("at most"));
    assert!(
        message(arrow::to_list([&Array2::<u8>::zeros((1 << 31, 0))], DType::U8))
            .contains("at most")
    );
    assert!(message(arrow::to_fixed_list(&[vec![1], vec![]], DType::U8)).starts_with("row 1"));
    assert!(message(arrow::to_list(&[1], DType::U8)).contains("expected a tensor of rank 1"));
    assert_eq!(
        message(arrow::to_list(&[[1], [300]], DType::U8)),
        "row 1: 300 at index [0] does not fit u8"
    );
    assert!(
        message(arrow::to_record_batch(&[("a", vec![1]), ("b", vec![])])).starts_with("column `b`")
    );
    let notes = collate(&keyed("note", &[Opaque::new(())])).unwrap();
    assert!(message(notes.to_arrow()).starts_with("field `note`, sample 0: expected a tensor"));
}

#[test]
fn more_rows_than_memory_holds_are_an_error() {
    use arrow::{arrow_array::RecordBatchOptions, arrow_schema::Schema};
    let options = RecordBatchOptions::new().with_row_count(Some(usize::MAX));
    let batch = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), vec![], &options);
    let error = arrow::samples(&batch.unwrap()).unwrap_err();
    assert!(error.to_string().contains("cannot allocate a sample"), "{error}");
}
