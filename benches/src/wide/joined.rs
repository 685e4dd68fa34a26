//! Flat and packed layouts, and what follows from their segments.

use std::iter;

use anyhow::Result;
use tensorfeed::{
    collate::{
        Attention, CollateError, IGNORED_LABEL, Joined, flatten, flatten_into, pack_rows_into,
    },
    plan::pack,
    tensor::{DType, Tensor},
};

use super::{Case, Features};
use crate::{
    plain::{make_room, widened},
    row::Row,
};

pub(super) const FEATURES: Features = &[
    ("collate-flat", |case| {
        let texts = case.texts();
        case.filling(|out| flatten_into(&texts, Some(DType::I64), out), |out| flat(&texts, out))
    }),
    ("collate-flat-typed", |case| {
        let texts = case.texts();
        case.making(|| flatten::<u32>(&texts), || texts.concat())
    }),
    ("collate-packed", |case| {
        let packed = Packed::new(case.texts())?;
        case.filling(
            |out| packed.ours(out),
            |out| packed.plain(out, 0, |_, text, out| out.extend(widened(text))),
        )
    }),
    ("collate-packed-positions", |case| {
        derived(
            case,
            0,
            |ids, out| ids.positions_into(0, DType::I64, out),
            |_, text, out| out.extend(0..text.len() as i64),
        )
    }),
    ("collate-packed-segment-ids", |case| {
        derived(
            case,
            -1,
            |ids, out| ids.segment_ids_into(DType::I64, out),
            |segment, text, out| {
                out.extend(iter::repeat_n(segment, text.len()));
            },
        )
    }),
    ("collate-packed-labels", |case| {
        derived(
            case,
            IGNORED_LABEL,
            |ids, out| ids.labels_into(DType::I64, out),
            |_, text, out| {
                out.push(IGNORED_LABEL);
                out.extend(widened(&text[1..]));
            },
        )
    }),
    ("collate-causal-mask", |case| {
        let side = case.cells.isqrt();
        let lengths = case.data.values(4, side / 6..=side / 3);
        let ids = flatten::<u8>(&Vec::from_iter(lengths.iter().map(|&length| vec![0_u8; length])))?;
        let total = ids.data().len();
        case.filling(
            |out| ids.mask_into(Attention::Causal, DType::Bool, out),
            |out: &mut Vec<bool>| {
                out.clear();
                out.resize(total * total, false);
                for span in ids.offsets().windows(2) {
                    (span[0]..span[1]).for_each(|at| out[at * total..][span[0]..=at].fill(true));
                }
            },
        )
    }),
];

fn flat(texts: &[Vec<u32>], out: &mut Vec<i64>) {
    make_room(out, texts.iter().map(Vec::len).sum());
    texts.iter().for_each(|text| out.extend(widened(text)));
}

/// Texts, in the rows that they are packed into.
struct Packed {
    rows: Vec<Vec<Vec<u32>>>,
    width: usize,
}

impl Packed {
    fn new(texts: Vec<Vec<u32>>) -> Result<Self> {
        let lengths = Vec::from_iter(texts.iter().map(Vec::len));
        let width = lengths.iter().max().unwrap_or(&0) + 50;
        let row = |row: &[usize]| row.iter().map(|&sample| texts[sample].clone()).collect();
        Ok(Self { rows: pack(&lengths, width)?.iter().map(row).collect(), width })
    }

    fn ours(&self, out: &mut Joined) -> Result<(), CollateError> {
        pack_rows_into(&self.rows, self.width, 0, Some(DType::I64), out)
    }

    /// Appends each text of a row, given its number there, and then `padding`.
    fn plain(&self, out: &mut Vec<i64>, padding: i64, append: impl Fn(i64, &[u32], &mut Vec<i64>)) {
        make_room(out, self.rows.len() * self.width);
        for row in &self.rows {
            let end = out.len() + self.width;
            (0..).zip(row).for_each(|(segment, text)| append(segment, text, out));
            out.resize(end, padding);
        }
    }
}

fn derived(
    case: &mut Case,
    padding: i64,
    ours: fn(&Joined, &mut Tensor<'static>) -> Result<(), CollateError>,
    append: impl Fn(i64, &[u32], &mut Vec<i64>) + Sync,
) -> Result<Row> {
    let (packed, mut ids) = (Packed::new(case.texts())?, Joined::default());
    packed.ours(&mut ids)?;
    case.filling(|out| ours(&ids, out), |out| packed.plain(out, padding, &append))
}
