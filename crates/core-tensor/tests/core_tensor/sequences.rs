//! The short way for sequences gives what a frame gives, and declines where a frame fails.

use tensorfeed_core_tensor::kernel::{RowFormat, Sequences};
use tensorfeed_core_tensor::ndarray::{Array1, s};
use tensorfeed_core_tensor::{
    AsTensor, CastMode, DType, Frame, PadMode, RowError, Scalar, Side, StackAxis, Tensor,
};

use crate::generate::{Draw, MODES, cases, numbers};

const SIDES: [Side; 2] = [Side::Left, Side::Right];
const REPEATING: [PadMode; 3] = [PadMode::Edge, PadMode::Reflect, PadMode::Wrap];

/// Mostly a few rows, and now and then enough for threads.
fn rows(draw: &mut Draw) -> (Vec<Tensor<'static>>, DType) {
    let from = draw.pick(&Vec::from_iter(numbers()));
    let to = Some(draw.target(from)).filter(|&to| to != DType::Str).unwrap_or(from);
    let kinds = [(); 5].map(|()| {
        let length = draw.up_to(150);
        draw.input(from, to, &[length]).tensor().cast(from).unwrap()
    });
    let count = if draw.one_in(60) { 16_000 } else { 1 + draw.up_to(40) };
    ((0..count).map(|_| draw.pick(&kinds)).collect(), to)
}

#[track_caller]
fn assert_same(done: bool, out: &Tensor<'_>, expected: Result<Tensor<'_>, RowError>) {
    assert_eq!(done, expected.is_ok(), "{expected:?}");
    assert!(expected.is_err() || *out == expected.unwrap());
}

fn stacked(frame: Frame, pad: &Scalar, rows: &[Tensor<'_>]) -> Result<Tensor<'static>, RowError> {
    let mut out = Tensor::default();
    frame.pad_value(pad)?.stack_into(rows, StackAxis::First, &mut out).map(|()| out)
}

fn joined(rows: &[Tensor<'_>], dtype: DType) -> Result<Tensor<'static>, RowError> {
    let mut out = Tensor::default();
    Tensor::join_into(rows, dtype, &mut out).map(|()| out)
}

#[test]
fn padded_sequences_equal_a_stack() {
    let mut out = Tensor::default();
    cases(400, |draw| {
        let (rows, dtype) = rows(draw);
        let (mode, width, pad) =
            (draw.pick(&MODES), 1 + draw.up_to(200), draw.pick(&[0, 1, -7]).into());
        let (side, cut) = (draw.pick(&SIDES), Some(draw.pick(&SIDES)).filter(|_| !draw.one_in(3)));
        let format = RowFormat { dtype, mode, width, pad_value: Some(&pad) };
        let frame = Frame::new(dtype, &[width]).cast_mode(mode).side(side).cut(cut);
        for pad_mode in [PadMode::Constant, draw.pick(&REPEATING)] {
            let done = Sequences::with(rows.iter(), |it| {
                it.pad_into(format, (side, cut, pad_mode), &mut out)
            });
            assert_same(done, &out, stacked(frame.clone().pad_mode(pad_mode), &pad, &rows));
        }
    });
}

#[test]
fn joined_sequences_equal_a_join() {
    let mut out = Tensor::default();
    cases(400, |draw| {
        let (rows, dtype) = rows(draw);
        let done = Sequences::with(rows.iter(), |it| it.join_into(dtype, &mut out));
        assert_same(done, &out, joined(&rows, dtype));
    });
}

#[test]
fn packed_sequences_equal_a_stack_of_joins() {
    let mut out = Tensor::default();
    cases(400, |draw| {
        let ((rows, dtype), each, pad) = (rows(draw), 1 + draw.up_to(3), 1.into());
        let starts = Vec::from_iter((0..rows.len()).step_by(each).chain([rows.len()]));
        let width = each * (100 + draw.up_to(60));
        let format = RowFormat { dtype, mode: CastMode::Checked, width, pad_value: Some(&pad) };
        let done = Sequences::with(rows.iter(), |it| it.pack_into(format, &starts, &mut out));
        let joins: Result<Vec<_>, _> = rows.chunks(each).map(|row| joined(row, dtype)).collect();
        let expected = joins.and_then(|joins| stacked(Frame::new(dtype, &[width]), &pad, &joins));
        assert_same(done, &out, expected);
    });
}

#[test]
fn other_rows_are_declined() {
    fn joins(rows: &[impl AsTensor]) -> bool {
        Sequences::with(rows.iter(), |it| it.join_into(it.dtype(), &mut Tensor::default()))
    }
    let values = Array1::from(vec![1, 2, 3]);
    assert!(joins(&[values.view(), values.view()]));
    assert!(!joins(&[values.view(), values.slice(s![..;2])]));
    assert!(!joins(&[Tensor::from(&[1_u8]), Tensor::from(&[1_i64])]));
    assert!(!joins(&[[[1, 2]]]));
    assert!(!joins(&[vec!["text".to_owned()]]));
    // These are copied into a tensor that would be gone before it is read.
    assert!(!joins(&[vec![1_usize]]));
    assert!(!joins(&Vec::<Vec<u8>>::new()));
}
