//! Flat and packed sequences against a reference that lists every cell.

use proptest::collection::vec;
use proptest::prelude::*;
use tensorfeed_collate::ndarray::{Array2, array};
use tensorfeed_collate::{
    Attention, DType, Joined, Tensor, flatten, flatten_into, pack_rows, pack_rows_into,
};

use crate::support::{config, dtypes, element, layout, message, relaid, row, tensor_of};

/// A real cell.
#[derive(Clone, Copy)]
struct Cell {
    sample: usize,
    segment: usize,
    position: usize,
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn matches_the_reference(
        rows in vec(vec(0..4_usize, 0..4), 1..4),
        inner in prop_oneof![Just(vec![]), vec(0..3_usize, 1..3)],
        spare in prop::option::of(0..3_usize),
        (from, to) in dtypes(),
        layout in layout(),
    ) {
        let lengths = rows.concat();
        prop_assume!(!lengths.is_empty());
        let rows = if spare.is_some() { rows } else { vec![lengths.clone()] };
        let width = rows.iter().map(|row| row.iter().sum::<usize>()).max().unwrap() + spare.unwrap_or(0);
        let (mut sequences, mut cells, mut sample) = (Vec::new(), Vec::new(), 0);
        for lengths in &rows {
            let (mut row_sequences, mut row_cells) = (Vec::new(), Vec::new());
            for (segment, &length) in lengths.iter().enumerate() {
                row_sequences.push(row(from, sample, &[&[length], &inner[..]].concat(), layout));
                row_cells.extend((0..length).map(|position| Cell { sample, segment, position }));
                sample += 1;
            }
            sequences.push(row_sequences);
            cells.push(row_cells);
        }
        let (mut joined, mut out, value) = (Joined::default(), Tensor::default(), element(to, 7, &[]));
        match spare {
            Some(_) => pack_rows_into(&sequences, width, value.clone(), Some(to), &mut joined)?,
            None => flatten_into(&sequences[0], Some(to), &mut joined)?,
        }

        let shape = if spare.is_some() { vec![rows.len(), width] } else { vec![width] };
        let row_of = |index: &[usize]| &cells[if spare.is_some() { index[0] } else { 0 }];
        let cell = |index: &[usize]| row_of(index).get(index[shape.len() - 1]).copied();
        let data = |cell: Cell, rest: &[usize]| element(from, cell.sample, &[&[cell.position], rest].concat());
        prop_assert_eq!(joined.data(), &tensor_of(to, &[&shape[..], &inner].concat(), |index| {
            cell(index).map_or(value.clone(), |cell| data(cell, &index[shape.len()..]))
        }));
        let cast = sequences.iter().flatten().map(|sequence| sequence.cast(to).unwrap());
        let (cast, strided) = (Vec::from_iter(cast), relaid(joined.data().clone(), layout));
        prop_assert_eq!(joined.unpad(&strided)?, cast);
        let offsets = (0..=lengths.len()).map(|end| lengths[..end].iter().sum::<usize>());
        prop_assert_eq!(joined.offsets(), Vec::from_iter(offsets));
        prop_assert_eq!(Some(joined.longest()), lengths.iter().copied().max());

        joined.positions_into(1, DType::U8, &mut out)?;
        prop_assert_eq!(&out, &tensor_of(DType::U8, &shape, |index| {
            cell(index).map_or(0, |cell| cell.position + 1).into()
        }));
        joined.segment_ids_into(DType::I32, &mut out)?;
        prop_assert_eq!(&out, &tensor_of(DType::I32, &shape, |index| {
            cell(index).map_or(-1, |cell| cell.segment as i32).into()
        }));
        let labelled = joined.labels_into(DType::I64, &mut out);
        if inner.is_empty() && from != DType::Str {
            prop_assert_eq!(&out, &tensor_of(DType::I64, &shape, |index| {
                cell(index).filter(|cell| cell.position > 0).map_or((-100).into(), |cell| data(cell, &[]))
            }));
        } else {
            prop_assert!(out.is_empty() && labelled.is_err());
        }
        for attention in [Attention::Full, Attention::Causal] {
            let sees = |index: &[usize]| match (cell(index), row_of(index).get(index[shape.len()])) {
                (Some(query), Some(key)) if query.sample == key.sample => {
                    attention == Attention::Full || key.position <= query.position
                }
                _ => false,
            };
            let square = [&shape[..], &[width]].concat();
            joined.mask_into(attention, DType::Bool, &mut out)?;
            prop_assert_eq!(&out, &tensor_of(DType::Bool, &square, |index| sees(index).into()));
            joined.bias_into(attention, DType::F16, &mut out)?;
            prop_assert_eq!(&out, &tensor_of(DType::F16, &square, |index| {
                if sees(index) { 0 } else { -32752 }.into()
            }));
        }
    }
}

#[test]
fn rows_large_enough_for_threads_are_the_same() {
    let sequence = |length: usize| Vec::from_iter(1..=length as u32);
    let rows = Vec::from_iter((0..700).map(|row| [sequence(row % 301), sequence(row * 7 % 97)]));
    let packed = pack_rows::<i64>(&rows, 401, 0).unwrap();
    let ids = Array2::from_shape_fn((rows.len(), 401), |(row, cell)| {
        let [first, second] = &rows[row];
        first.get(cell).or_else(|| second.get(cell - first.len())).map_or(0, |&id| i64::from(id))
    });
    let ids = ids.into_dyn();
    assert!(packed.data() == ids);
    assert!(packed.positions::<i64>().unwrap() == ids.mapv(|id| (id - 1).max(0)));
    assert!(packed.labels::<i64>().unwrap() == ids.mapv(|id| if id > 1 { id } else { -100 }));

    let flat = flatten::<u32>(&[sequence(300), sequence(0), sequence(233)]).unwrap();
    let sees = |(query, key)| i64::from(key <= query && (query < 300) == (key < 300));
    let causal = Array2::from_shape_fn((533, 533), sees).into_dyn();
    assert!(flat.mask::<i64>(Attention::Causal).unwrap() == causal);
}

#[test]
fn the_bias_is_finite_in_every_float_and_refused_in_others() {
    let (flat, mut out) = (flatten::<u8>(&[[1], [2]]).unwrap(), Tensor::default());
    for dtype in DType::ALL {
        assert_eq!(flat.bias_into(Attention::Full, dtype, &mut out).is_ok(), dtype.is_float());
        let hidden = out.get(&[0, 1]).map(|value| value.to::<f64>().unwrap());
        assert_eq!(hidden.is_some_and(|value| value.is_finite() && value < -1e4), dtype.is_float());
    }
}

#[test]
fn offsets_come_in_the_dtype_that_a_kernel_takes() {
    let (flat, mut out) = (flatten::<u8>(&[[0; 200], [0; 200]]).unwrap(), Tensor::default());
    flat.offsets_into(DType::I32, &mut out).unwrap();
    assert_eq!(out, array![0, 200, 400].into());
    assert_eq!(message(flat.offsets_into(DType::U8, &mut out)), "400 at index [2] does not fit u8");
}

#[test]
fn errors_count_sequences_through_all_rows() {
    let rows = [vec![vec![1]], vec![], vec![vec![2], vec![3, 300]]];
    assert_eq!(message(pack_rows::<u8>(&rows, 3, 0)), "sample 2: 300 at index [1] does not fit u8");
    assert_eq!(
        message(pack_rows::<i64>(&rows, 2, 0)),
        "sample 2: expected at most 2 cells in the row, found 3"
    );
    let packed = pack_rows::<i64>(&rows, 3, 0).unwrap();
    assert_eq!(message(packed.labels::<i8>()), "300 at index [2, 2] does not fit i8");
    assert_eq!(message(packed.labels::<u32>()), "-100 does not fit u32");
    assert_eq!(message(packed.segment_ids::<u32>()), "-1 does not fit u32");
    assert_eq!(message(packed.unpad(&[[0; 4]; 3])), "expected size 3 on axis 1, found 4");
}

#[test]
fn refuses_what_cannot_be_joined() {
    assert_eq!(message(pack_rows::<u8>(&[[[1]]], 1, -1)), "-1 does not fit u8");
    assert!(message(pack_rows::<u8>(&[[[1]]], usize::MAX, 0)).contains("overflows"));
    assert!(message(pack_rows::<u8>(&[[[1]]], 1 << 60, 0)).contains("cannot allocate"));
    assert!(message(flatten::<u8>(&[[0u8; 1]; 0])).contains("at least one sample"));
    assert_eq!(message(flatten::<u8>(&[1, 2])), "sample 0: axis 0 is out of range for rank 0");
    let (mixed, mut out) = ([Tensor::from(&[1u8]), Tensor::from(&[1i8])], Joined::default());
    flatten_into(&mixed, Some(DType::I64), &mut out).unwrap();
    assert!(message(flatten_into(&mixed, None, &mut out)).starts_with("sample 1: expected u8"));
    assert!(out.data().is_empty() && out.offsets() == [0]);
}
