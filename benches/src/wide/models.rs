//! Plans, binding, and the Feeder's own overhead.

use std::{collections::BTreeSet, hint::black_box, iter};

use anyhow::{Context, Result};
use ndarray::Array2;
use tensorfeed::{
    dispatch::{Binder, Inputs, Mode, Signature},
    plan::Planner,
    tensor::{DType, Element},
};

use super::{Case, Features};
use crate::{
    output::Output,
    plain::{longest_first, pad_rows, refill, sort_and_cut, widened},
    race::Role,
    row::{RUST_LOOP, Row},
    stand_in::FirstIds,
};

pub(super) const FEATURES: Features = &[
    ("plan-fixed", |case| {
        let lengths = case.data.values(case.cells / 4, 1..=512_usize);
        let ordered = |order: &[usize]| Vec::from_iter(order.iter().map(|&sample| lengths[sample]));
        case.making(
            || Planner::fixed(32).plan(&lengths).map(|plan| ordered(plan.order())),
            || {
                Vec::from_iter(
                    longest_first(&lengths).iter().map(|&(_, sample)| lengths[sample as usize]),
                )
            },
        )
    }),
    ("plan-budget", |case| {
        let lengths = case.data.values(case.cells / 4, 1..=512_usize);
        case.making(
            || Planner::budget(4096).plan(&lengths).map(|plan| plan.len()),
            || sort_and_cut(&lengths, 4096).1.len(),
        )
    }),
    ("plan-pack", |case| {
        let lengths = case.data.values(case.cells / 4, 1..=512_usize);
        case.making(
            || Planner::pack(1000).plan(&lengths).map(|plan| plan.len()),
            || best_fit(&lengths, 1000).len(),
        )
    }),
    ("plan-restore", |case| {
        let plan = Planner::fixed(32).plan(&case.data.values(case.cells / 4, 1..=512_usize))?;
        let results = case.data.values(plan.order().len(), 0.0..=1.0_f32);
        case.making(
            || plan.restore(results.iter().copied()),
            || {
                let mut restored = vec![0.0; results.len()];
                iter::zip(plan.order(), &results)
                    .for_each(|(&sample, &result)| restored[sample] = result);
                restored
            },
        )
    }),
    ("dispatch-copy", |case| bind::<i64>(case, Mode::Copy)),
    ("dispatch-convert", |case| bind::<u32>(case, Mode::Share)),
    ("feed-tokens", |case| {
        let (texts, mut feeder) = (case.texts(), FirstIds::feeder()?);
        case.making(|| feeder.map(&texts, FirstIds::read), || feed_by_hand(&texts))
    }),
];

/// The samples of each row, by best-fit decreasing.
fn best_fit(lengths: &[usize], width: u32) -> Vec<Vec<u32>> {
    let (mut rows, mut by_room) = (Vec::<Vec<u32>>::new(), BTreeSet::new());
    for (length, sample) in longest_first(lengths) {
        let (room, row) =
            by_room.range((length, 0)..).next().copied().unwrap_or((width, rows.len()));
        by_room.remove(&(room, row));
        by_room.insert((room - length, row));
        rows.resize_with(rows.len().max(row + 1), Vec::new);
        rows[row].push(sample);
    }
    rows
}

/// Sorts, cuts into batches of 512 cells, pads, runs the model, and puts the results in order.
fn feed_by_hand(texts: &[Vec<u32>]) -> Vec<i64> {
    let (sorted, starts) = sort_and_cut(&Vec::from_iter(texts.iter().map(Vec::len)), 512);
    let ends = starts.iter().skip(1).copied().chain([texts.len()]);
    let (mut results, mut ids, mut mask) = (vec![0; texts.len()], Vec::new(), Vec::new());
    for batch in iter::zip(&starts, ends).map(|(&start, end)| &sorted[start..end]) {
        pad_rows(batch.iter().map(|&(_, sample)| widened(&texts[sample as usize])), &mut ids);
        pad_rows(
            batch.iter().map(|&(length, _)| iter::repeat_n(1_i64, length as usize)),
            &mut mask,
        );
        black_box(&mask);
        let firsts = FirstIds::compute(black_box(&ids), batch[0].0 as usize);
        iter::zip(batch, firsts).for_each(|(&(_, sample), first)| results[sample as usize] = first);
    }
    results
}

/// Ids go into a buffer of i64 that is kept between calls, at either size.
fn bind<T: Element + Copy + From<u8> + Into<i64>>(case: &mut Case, mode: Mode) -> Result<Row> {
    let ids = Array2::from_shape_simple_fn(case.sides(), || T::from(case.data.value(0..=255)));
    let flat = ids.as_slice().context("a new array is row-major")?;
    let mut binder = Binder::new(Signature::parse([("ids", DType::I64, "batch seq")])?).mode(mode);
    let bound = binder.bind(&Inputs::single(&ids))?.tensor("ids").map(Output::numbers);
    case.race()
        .enter(Role::Ours, bound.context("`ids` is not bound"), || {
            binder.bind(&Inputs::single(&ids)).is_ok()
        })
        .rival_into(RUST_LOOP, Vec::new(), |out| refill(out, widened(flat)))
        .run()
}
