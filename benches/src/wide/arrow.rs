//! Arrow columns in and out. The plain loops read offsets and buffers, and take it that nothing is null.

use std::sync::Arc;

use tensorfeed::{
    collate::{Collator, Rule, pad_into},
    remap::Vocab,
    tensor::{
        DType,
        arrow::{
            self,
            arrow_array::{
                Array, ListArray, RecordBatch, StringArray, UInt32Array, cast::AsArray,
                types::UInt32Type,
            },
            arrow_buffer::OffsetBuffer,
            arrow_schema::{DataType, Field},
        },
    },
};

use super::{
    Features,
    remap::{keys_and_queries, number},
};
use crate::{
    data::Data,
    output::Output,
    plain::{pad_rows, refill, widened},
};

pub(super) const FEATURES: Features = &[
    ("arrow-pad", |case| {
        let (column, rule) = (list(&case.texts()), Rule::pad().dtype(DType::I64));
        case.filling(
            |out| anyhow::Ok(pad_into(&arrow::rows(&column)?, &rule, out)?),
            |out| pad_rows(rows(&column).map(widened), out),
        )
    }),
    ("arrow-record-batch", |case| {
        let column = list(&case.texts());
        let batch = RecordBatch::try_from_iter([("ids", Arc::new(column.clone()) as _)])?;
        let collator = Collator::new().rule("ids", Rule::pad().dtype(DType::I64));
        case.filling(
            |out| anyhow::Ok(collator.collate_into(&arrow::samples(&batch)?, out)?),
            |out| pad_rows(rows(&column).map(widened), out),
        )
    }),
    ("arrow-remap", |case| {
        let (keys, queries) = keys_and_queries(case, Data::word);
        let (vocab, map, column) =
            (Vocab::from_tokens(&keys)?, number(&keys), StringArray::from(queries));
        case.filling(
            |out: &mut Vec<i64>| {
                anyhow::Ok(vocab.remap_into(&arrow::strings(&column)?, out).map(drop)?)
            },
            |out| refill(out, (0..column.len()).map(|row| map[column.value(row)])),
        )
    }),
    ("arrow-to-list", |case| {
        let texts = case.texts();
        case.making(
            || arrow::to_list(&texts, DType::U32).map(|column| column.as_list::<i32>().clone()),
            || list(&texts),
        )
    }),
];

impl Output for ListArray {
    fn append_to(&self, numbers: &mut Vec<f64>) {
        rows(self).for_each(|row| (row.len(), row).append_to(numbers));
    }
}

fn list(texts: &[Vec<u32>]) -> ListArray {
    let field = Arc::new(Field::new_list_field(DataType::UInt32, true));
    let offsets = OffsetBuffer::from_lengths(texts.iter().map(Vec::len));
    ListArray::new(field, offsets, Arc::new(UInt32Array::from(texts.concat())), None)
}

fn rows(column: &ListArray) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
    let values = column.values().as_primitive::<UInt32Type>().values();
    column.value_offsets().windows(2).map(|span| &values[span[0] as usize..span[1] as usize])
}
