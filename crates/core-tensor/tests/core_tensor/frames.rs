//! Cutting, padding, reordering and scaling, of one tensor and of rows.

use std::fmt::Debug;

use tensorfeed_core_tensor::{
    CastMode, DType, Frame, PadMode, RowError, Side, StackAxis, Tensor, TensorError,
};

use crate::generate::{Draw, Input, cases};
use crate::reference::{Plain, Rule};

/// Checks a call that wrote into `out`, which a failure leaves empty.
#[track_caller]
pub(crate) fn assert_outcome<E: Debug + PartialEq>(
    result: Result<(), E>,
    out: &Tensor<'_>,
    expected: Result<Plain, E>,
    case: &dyn Debug,
) {
    assert_eq!(result.as_ref().err(), expected.as_ref().err(), "{case:?}");
    match expected {
        Ok(expected) => expected.assert_is(out, case),
        Err(_) => assert_eq!(out.shape(), [0], "{case:?}"),
    }
}

pub(crate) fn check_place(
    draw: &mut Draw,
    from: DType,
    widths: &[usize],
    out: &mut Tensor<'static>,
) {
    let rule = draw.rule(from, widths);
    let input = draw.row(from, &rule);
    let result = rule.frame().place_into(&input.tensor(), out);
    assert_outcome(result, out, rule.place(&input.plain), &(&input, &rule));
}

/// Each row in its frame. Shapes are checked before any value is.
fn place_rows(rows: &[Input], rule: impl Fn(&Plain) -> Rule) -> Result<Vec<Plain>, RowError> {
    let rows = || rows.iter().map(|row| &row.plain).enumerate();
    let at = |row| move |cause| RowError { row: Some(row), cause };
    rows()
        .try_for_each(|(number, row)| rule(row).refusal(row).map(at(number)).map_or(Ok(()), Err))?;
    rows().map(|(number, row)| rule(row).place(row).map_err(at(number))).collect()
}

fn row_dtype(draw: &mut Draw, usual: DType) -> DType {
    if draw.one_in(8) { draw.target(usual) } else { usual }
}

pub(crate) fn check_stack(
    draw: &mut Draw,
    from: DType,
    (count, widths): (usize, &[usize]),
    out: &mut Tensor<'static>,
) {
    let rule = draw.rule(from, widths);
    let row = |_| {
        let dtype = if rule.scale.is_some() { from } else { row_dtype(draw, from) };
        draw.row(dtype, &rule)
    };
    let rows: Vec<_> = (0..count).map(row).collect();
    let tensors: Vec<_> = rows.iter().map(Input::tensor).collect();
    let placed = place_rows(&rows, |_| rule.clone());
    for axis in [StackAxis::First, StackAxis::Second] {
        let position = usize::from(axis == StackAxis::Second).min(widths.len());
        let mut shape = rule.shape();
        shape.insert(position, count);
        let expected = placed.as_ref().map_err(RowError::clone).map(|placed| {
            Plain::new(rule.dtype, &shape, |index| {
                let mut index = index.to_vec();
                placed[index.remove(position)].at(&index)
            })
        });
        let result = rule.frame().stack_into(&tensors, axis, out);
        assert_outcome(result, out, expected, &(&rows, &rule, axis));
    }
}

pub(crate) fn check_join(
    draw: &mut Draw,
    from: DType,
    (count, largest): (usize, &[usize]),
    out: &mut Tensor<'static>,
) {
    let (to, mut shape) = (draw.target(from), largest.to_vec());
    let row = |_| {
        shape[0] = draw.up_to(largest[0]);
        let dtype = row_dtype(draw, from);
        draw.input(dtype, to, &shape)
    };
    let rows: Vec<_> = (0..count).map(row).collect();
    shape[0] = rows.iter().map(|row| row.plain.shape[0]).sum();
    let expected = place_rows(&rows, |row| Rule::cast(to, &row.shape, CastMode::Checked));
    let expected = expected.map(|rows| Plain {
        dtype: to,
        shape,
        values: rows.into_iter().flat_map(|row| row.values).collect(),
    });
    let result = Tensor::join_into(&Vec::from_iter(rows.iter().map(Input::tensor)), to, out);
    assert_outcome(result, out, expected, &(&rows, to));
}

#[test]
fn a_frame_places_any_tensor() {
    let mut out = Tensor::default();
    cases(5000, |draw| {
        let (from, widths) = (draw.pick(&DType::ALL), draw.shape(1200));
        check_place(draw, from, &widths, &mut out);
    });
}

#[test]
fn a_frame_stacks_any_rows() {
    let mut out = Tensor::default();
    cases(2000, |draw| {
        let (from, count) = (draw.pick(&DType::ALL), draw.pick(&[0, 1, 2, 3, 4, 5, 9, 17, 70]));
        let widths = draw.shape(1500 / count.max(1));
        check_stack(draw, from, (count, &widths), &mut out);
    });
}

#[test]
fn any_rows_are_joined() {
    let mut out = Tensor::default();
    cases(1000, |draw| {
        let (from, count, shape) = (draw.pick(&DType::ALL), 1 + draw.up_to(5), draw.shape(300));
        check_join(draw, from, (count, if shape.is_empty() { &[2] } else { &shape }), &mut out);
    });
}

#[test]
fn pad_modes_are_those_of_numpy() {
    let padded = |mode, side| {
        let frame = Frame::new(DType::I32, &[9]).pad_mode(mode).side(side);
        frame.place(&Tensor::from(&[1, 2, 3])).unwrap().into_vec::<i32>().unwrap()
    };
    assert_eq!(padded(PadMode::Edge, Side::Right), [1, 2, 3, 3, 3, 3, 3, 3, 3]);
    assert_eq!(padded(PadMode::Reflect, Side::Right), [1, 2, 3, 2, 1, 2, 3, 2, 1]);
    assert_eq!(padded(PadMode::Reflect, Side::Left), [3, 2, 1, 2, 3, 2, 1, 2, 3]);
    assert_eq!(padded(PadMode::Wrap, Side::Left), [1, 2, 3, 1, 2, 3, 1, 2, 3]);
}

#[test]
fn a_bad_frame_is_refused() {
    let frame = || Frame::new(DType::F32, &[2, 3]);
    let message = |result: Result<Frame, TensorError>| result.unwrap_err().to_string();
    assert_eq!(message(frame().order(&[0, -2])), "the order [0, -2] must name each of 2 axes once");
    assert_eq!(message(frame().scale(2, &[1.0; 3], &[0.0])), "axis 2 is out of range for rank 2");
    assert_eq!(
        message(frame().scale(-1, &[1.0; 2], &[0.0])),
        "expected one scale and shift, or one for each of 3 channels, found 2"
    );
    assert_eq!(
        message(frame().scale(0, &[f64::NAN], &[0.0])),
        "a scale or shift must be within ±1e30, found NaN"
    );
    let error = frame().place(&Tensor::from(&[1.0])).unwrap_err();
    assert_eq!(error, TensorError::Rank { expected: 2, found: 1 });
}

#[test]
fn rows_that_cannot_be_joined_are_named() {
    let row = |shape: &[usize]| Tensor::new(shape, vec![0u8; shape.iter().product()]).unwrap();
    let mut out = Tensor::default();
    let mut join =
        |rows: &[_]| Tensor::join_into(rows, DType::U8, &mut out).map_err(|e| e.to_string());
    assert_eq!(join(&[]), Ok(()));
    assert_eq!(
        join(&[row(&[1]), row(&[])]).unwrap_err(),
        "row 1: axis 0 is out of range for rank 0"
    );
    assert_eq!(
        join(&[row(&[1, 2]), row(&[1, 3])]).unwrap_err(),
        "row 1: the items are ragged: item 1 has shape [1, 3], and the first has [1, 2]"
    );
}
