use proptest::collection::vec;
use proptest::prelude::*;
use tensorfeed_core_tensor::ndarray::{Array3, Axis, array, s};
use tensorfeed_core_tensor::{Tensor, TensorError};
use tensorfeed_transform::{Index, Slice, TransformError};

use crate::generate::{Input, THREAD_BYTES, any_input, config, edges, position};
use crate::{run, tabulate};

fn index() -> impl Strategy<Value = Index> {
    let extreme = || prop_oneof![Just(isize::MIN), Just(isize::MAX)];
    let end = move || proptest::option::of(prop_oneof![9 => -5..5_isize, 1 => extreme()]);
    let step = prop_oneof![4 => Just(1), 2 => 2..4_isize, 4 => -3..0_isize, 1 => extreme()];
    let position = || prop_oneof![20 => -1..1_isize, 10 => -3..3_isize, 1 => extreme()];
    prop_oneof![
        1 => Just(Index::All),
        2 => position().prop_map(Index::At),
        2 => vec(position(), 0..4).prop_map(Index::List),
        4 => (end(), end(), step).prop_map(|(start, stop, step)| Index::range(start, stop, step)),
    ]
}

/// Walks as Python does. `None` if a position is out of range.
fn plain_positions(index: &Index, size: usize) -> Option<Vec<usize>> {
    let size = size as i128;
    let wrap = |end: isize| end as i128 + if end < 0 { size } else { 0 };
    let one =
        |&position: &isize| (0..size).contains(&wrap(position)).then(|| wrap(position) as usize);
    match *index {
        Index::At(position) => one(&position).map(|position| vec![position]),
        Index::List(ref list) => list.iter().map(one).collect(),
        Index::Range { start, stop, step } => {
            let ahead = (0..size).filter(|&at| {
                start.is_none_or(|start| at >= wrap(start))
                    && stop.is_none_or(|stop| at < wrap(stop))
            });
            let back = (0..size).rev().filter(|&at| {
                start.is_none_or(|start| at <= wrap(start))
                    && stop.is_none_or(|stop| at > wrap(stop))
            });
            let walk = if step > 0 { Vec::from_iter(ahead) } else { Vec::from_iter(back) };
            Some(walk.into_iter().step_by(step.unsigned_abs()).map(|at| at as usize).collect())
        }
        Index::All | Index::Ellipsis => Some((0..size as usize).collect()),
    }
}

fn plain_slice(input: &Input, entries: &[Index], ellipsis: usize) -> Option<Tensor<'static>> {
    let (mut entries, own, values) = (entries.to_vec(), input.shape(), input.scalars());
    entries.splice(ellipsis..ellipsis, vec![Index::All; own.len() - entries.len()]);
    let taken = entries.iter().zip(own).map(|(index, &size)| plain_positions(index, size));
    let taken: Vec<_> = taken.collect::<Option<_>>()?;
    let all = tabulate(input.dtype(), &Vec::from_iter(taken.iter().map(Vec::len)), |index| {
        let source = index.iter().zip(&taken).map(|(&nth, positions)| positions[nth]);
        values[position(&Vec::from_iter(source), own)].clone()
    });
    let kept = entries.iter().zip(&taken).filter(|(index, _)| !matches!(index, Index::At(_)));
    all?.reshape(&Vec::from_iter(kept.map(|(_, positions)| positions.len()))).ok()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2048, ..config() })]

    #[test]
    fn a_slice_takes_what_numpy_does(
        input in any_input(edges),
        mut entries in vec(index(), 0..=4),
        ellipsis in proptest::option::of(0..=4_usize),
    ) {
        entries.truncate(input.shape().len());
        let position = ellipsis.unwrap_or(4).min(entries.len());
        let expected = plain_slice(&input, &entries, position);
        let has_list = entries.iter().any(|index| matches!(index, Index::List(_)));
        ellipsis.inspect(|_| entries.insert(position, Index::Ellipsis));
        let slice = Slice::new(entries).unwrap();
        input.with(|tensor| {
            let part = slice.apply(tensor).ok();
            assert_eq!(part, expected);
            assert!(part.is_none_or(|part| part.is_borrowed() != has_list));
        });
        prop_assert_eq!(run(slice, &input), expected);
    }
}

#[test]
fn a_view_points_into_the_input() {
    let grid = array![[1, 2, 3], [4, 5, 6]];
    let part =
        Slice::new([Index::range(None, None, -1), (1..).into()]).unwrap().apply(&grid).unwrap();
    assert_eq!(part.view::<i32>().unwrap().as_ptr(), &raw const grid[[1, 1]]);
}

#[test]
fn threads_take_the_same_part() {
    let shape = (7, THREAD_BYTES / 8 / 70, 11);
    let input = Array3::from_shape_fn(shape, |(a, b, c)| (a * 1_000_000 + b * 100 + c) as i64);
    let (listed, back) = (vec![6, 0, 0, 3, 2, 1, 5], Index::range(None, None, -1));
    let rows = input.select(Axis(0), &Vec::from_iter(listed.iter().map(|&row| row as usize)));
    for (entries, expected) in [
        (vec![Index::List(listed.clone())], rows.view()),
        (vec![listed.into(), (1..).into(), back], rows.slice(s![.., 1.., ..;-1])),
        (vec![Index::Ellipsis, (1..).into()], input.slice(s![.., .., 1..])),
    ] {
        let mut out = Tensor::default();
        Slice::new(entries).unwrap().apply_into(&input, &mut out).unwrap();
        assert!(out.as_slice::<i64>().unwrap().iter().eq(expected));
    }
}

#[test]
fn a_bad_entry_is_named() {
    let zero_step = Slice::new([Index::All, Index::range(0, 2, 0)]);
    assert_eq!(zero_step, Err(TransformError::ZeroStep { entry: 1 }));
    let twice = Slice::new([Index::Ellipsis, Index::Ellipsis]);
    assert_eq!(twice, Err(TransformError::SecondEllipsis { entry: 1 }));
    assert!(Slice::new(std::iter::repeat(..)).is_err());
    let error = Slice::new([0, 0]).unwrap().apply(&[1]);
    assert_eq!(error, Err(TransformError::TooFewAxes { expected: 2, found: 1 }));
    let error = Slice::new([vec![], vec![0, -57]]).unwrap().apply(&[[1, 2]]);
    assert_eq!(error, Err(TensorError::Index { index: -57, axis: 1, size: 2 }.into()));
}
