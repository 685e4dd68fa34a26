//! The operations on one sample.

use std::iter;

use anyhow::Result;
use ndarray::Array2;
use tensorfeed::{
    tensor::{DType, Tensor},
    transform::{
        Concatenate, Fill, Index, Mask, OneHot, Operation, PadEnd, Relation, Slice, TypeCast,
    },
};

use super::{Case, Features};
use crate::{
    plain::{lines, make_room, refill},
    row::Row,
};

pub(super) const FEATURES: Features = &[
    ("transform-one-hot-smooth", |case| {
        const CLASSES: usize = 8;
        let labels = case.data.values(case.cells / CLASSES, 0..=CLASSES as u8 - 1);
        let one_hot = OneHot::new(CLASSES)?.smoothing(0.25)?;
        case.filling(
            |out| one_hot.apply_into(&labels, out),
            |out| {
                refill(out, iter::repeat_n(0.25 / CLASSES as f32, labels.len() * CLASSES));
                for (row, &label) in out.chunks_exact_mut(CLASSES).zip(&labels) {
                    row[usize::from(label)] += 0.75;
                }
            },
        )
    }),
    ("transform-fill", |case| {
        let (matrix, fill) = (case.matrix(), Fill::new(2));
        case.filling(
            |out| fill.apply_into(&matrix, out),
            |out| refill(out, iter::repeat_n(2.0_f32, matrix.len())),
        )
    }),
    ("transform-mask-ids", |case| {
        let ids = case.data.values(case.cells, 0..=3_i64);
        let mask = Mask::new(Relation::Ne, 0).dtype(DType::F32)?;
        case.filling(
            |out| mask.apply_into(&ids, out),
            |out| {
                refill(
                    out,
                    ids.iter().map(|&id| f32::from_bits(u32::from(id != 0) * 1_f32.to_bits())),
                )
            },
        )
    }),
    ("transform-mask-text", |case| {
        let words = Vec::from_iter((0..case.cells / 4).map(|_| case.data.word()));
        let mask = Mask::new(Relation::Lt, "m");
        case.filling(
            |out| mask.apply_into(&words, out),
            |out| refill(out, words.iter().map(|word| word.as_str() < "m")),
        )
    }),
    ("transform-slice-range", |case| {
        let matrix = case.matrix();
        let slice = Slice::new([Index::All, Index::range(2, None, 1)])?;
        by_line(case, &matrix, slice, |line, out| out.extend_from_slice(&line[2..]))
    }),
    ("transform-slice-step", |case| {
        let matrix = case.matrix();
        let slice = Slice::new([Index::All, Index::range(None, None, 3)])?;
        by_line(case, &matrix, slice, |line, out| out.extend(line.iter().step_by(3)))
    }),
    ("transform-slice-columns", |case| {
        let matrix = case.matrix();
        let list = case.data.values(matrix.ncols(), 0..=matrix.ncols() - 1);
        let slice = Slice::new([Index::All, listed(&list)])?;
        by_line(case, &matrix, slice, |line, out| out.extend(list.iter().map(|&at| line[at])))
    }),
    ("transform-slice-rows", |case| {
        let matrix = case.matrix();
        let list = case.data.values(matrix.nrows(), 0..=matrix.nrows() - 1);
        let (slice, rows) =
            (Slice::new([listed(&list), Index::All])?, Vec::from_iter(lines(&matrix)));
        case.filling(
            |out| slice.apply_into(&matrix, out),
            |out| {
                make_room(out, matrix.len());
                list.iter().for_each(|&at| out.extend_from_slice(rows[at]));
            },
        )
    }),
    ("transform-pad-end", |case| {
        let matrix = case.matrix();
        let pad = PadEnd::new([None, Some(matrix.ncols() + 5)])?;
        by_line(case, &matrix, pad, |line, out| {
            out.extend_from_slice(line);
            out.extend([0.0; 5]);
        })
    }),
    ("transform-prepend-append", |case| {
        let ids = case.data.values(case.cells, 0..=30_521_u32);
        let wrap = Concatenate::new(0).prepend(&[101_u32])?.append(&[102_u32])?;
        case.filling(
            |out| wrap.apply_into(&ids, out),
            |out| {
                make_room(out, ids.len() + 2);
                [&[101], &ids[..], &[102]].iter().for_each(|part| out.extend_from_slice(part));
            },
        )
    }),
    ("transform-concatenate-rows", |case| {
        let (rows, columns) = case.sides();
        let (parts, join) =
            ([(); 2].map(|()| case.data.matrix(rows, columns)), Concatenate::new(0));
        case.filling(
            |out| join.join_into(&parts, out),
            |out| {
                make_room(out, 2 * parts[0].len());
                parts
                    .iter()
                    .filter_map(|part| part.as_slice())
                    .for_each(|part| out.extend_from_slice(part));
            },
        )
    }),
    ("transform-concatenate-columns", |case| {
        let left = case.matrix();
        let (right, join) = (case.data.matrix(left.nrows(), 7), Concatenate::new(1));
        case.filling(
            |out| join.join_into(&[&left, &right], out),
            |out| {
                make_room(out, left.len() + right.len());
                for (left, right) in iter::zip(lines(&left), lines(&right)) {
                    out.extend_from_slice(left);
                    out.extend_from_slice(right);
                }
            },
        )
    }),
    ("transform-chain", |case| {
        let ids = case.data.values(case.cells, 0..=30_521_u32);
        let width = ids.len() + 9;
        let chain = TypeCast::new(DType::I64).then(PadEnd::new([width])?);
        case.filling(
            |out| chain.apply_into(&Tensor::from(&ids), out),
            |out| {
                make_room(out, width);
                out.extend(ids.iter().map(|&id| i64::from(id)));
                out.resize(width, 0);
            },
        )
    }),
];

/// An operation whose plain loop goes through a matrix line by line.
fn by_line(
    case: &Case,
    matrix: &Array2<f32>,
    operation: impl Into<Operation>,
    append: impl Fn(&[f32], &mut Vec<f32>) + Sync,
) -> Result<Row> {
    let operation = operation.into();
    let cells = operation.apply(matrix)?.len();
    case.filling(
        |out| operation.apply_into(matrix, out),
        |out| {
            make_room(out, cells);
            lines(matrix).for_each(|line| append(line, out));
        },
    )
}

fn listed(positions: &[usize]) -> Index {
    Index::List(positions.iter().map(|&at| at as isize).collect())
}
