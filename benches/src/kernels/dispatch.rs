//! Named inputs, checked against a signature and lent to an engine.

use std::{collections::HashMap, hint::black_box};

use anyhow::Result;
use ndarray::{Array2, ArrayViewD};
use tensorfeed::dispatch::{Binder, DType, Signature, inputs};

use crate::{bench::Bench, output::Output, race::Role, row::Row};

const NAMES: [&str; 3] = ["input_ids", "attention_mask", "token_type_ids"];

pub(super) fn three_inputs(bench: &mut Bench) -> Result<Row> {
    let length = bench.data.about(128);
    let draw = |_| Array2::from_shape_vec((1, length), bench.data.values(length, 0..=30_521_i64));
    let arrays = NAMES.into_iter().map(draw).collect::<Result<Vec<_>, _>>()?;
    bench.share("values", arrays.iter().flatten())?;
    let mut binder =
        Binder::new(Signature::parse(NAMES.map(|name| (name, DType::I64, "batch seq")))?);
    let given =
        || inputs! { NAMES[0] => &arrays[0], NAMES[1] => &arrays[1], NAMES[2] => &arrays[2] };
    let ours = binder
        .bind(&given())
        .map(|bound| Vec::from_iter(NAMES.iter().filter_map(|name| bound.tensor(name))).numbers());
    let by_hand = || {
        let views = NAMES.into_iter().zip(arrays.iter().map(|array| array.view().into_dyn()));
        bind_by_hand(views.collect())
    };
    // Nothing is copied, so the bytes that move are each input's name, shape and address.
    let description = NAMES.concat().len() + NAMES.len() * 3 * size_of::<usize>();
    bench
        .race()
        .enter(Role::Ours, ours.map_err(Into::into), move || {
            binder.bind(&given()).map(|bound| _ = black_box(&bound))
        })
        .enter(Role::Rival("rust-hashmap"), by_hand(), by_hand)
        .limit(description, description)
        .run()
}

/// The inputs in the model's order, if they are all there, contiguous, and of one shape of rank 2.
fn bind_by_hand<'a>(
    mut inputs: HashMap<&str, ArrayViewD<'a, i64>>,
) -> Result<Vec<ArrayViewD<'a, i64>>> {
    let mut bound: Vec<ArrayViewD<i64>> = Vec::with_capacity(NAMES.len());
    for name in NAMES {
        let view = inputs.remove(name).ok_or_else(|| anyhow::anyhow!("{name} is missing"))?;
        let agrees = bound.first().is_none_or(|first| first.shape() == view.shape());
        anyhow::ensure!(
            view.ndim() == 2 && agrees && view.is_standard_layout(),
            "{name} does not fit"
        );
        bound.push(view);
    }
    anyhow::ensure!(inputs.is_empty(), "an input is unknown");
    Ok(bound)
}
