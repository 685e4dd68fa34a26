//! Encoding, comparing and checking values.

use anyhow::Result;
use tensorfeed::{
    tensor::DType,
    transform::{Mask, OneHot, Relation},
    validate::TensorSpec,
};

use super::VALUES;
use crate::{
    bench::Bench,
    plain::refill,
    race::Role,
    row::{RUST_ALLOC, RUST_LOOP, Row},
};

pub(super) fn one_hot(bench: &mut Bench) -> Result<Row> {
    const CLASSES: usize = 100;
    let count = bench.data.about(1 << 16);
    let labels = bench.data.values(count, 0..=CLASSES as i64 - 1);
    bench.share("labels", &labels)?;
    bench.share("classes", &[CLASSES])?;
    let set_ones = |out: &mut [f32]| {
        for (row, &label) in out.chunks_exact_mut(CLASSES).zip(&labels) {
            row[label as usize] = 1.0;
        }
    };
    let zeros = || vec![0.0_f32; count * CLASSES];
    let one_hot = OneHot::new(CLASSES)?;
    bench
        .race()
        .ours_into(|out| one_hot.apply_into(&labels, out))
        .ours(|| one_hot.apply(&labels))
        .rival_into(RUST_LOOP, zeros(), |out| {
            for (row, &label) in out.chunks_exact_mut(CLASSES).zip(&labels) {
                row.fill(0.0);
                row[label as usize] = 1.0;
            }
        })
        .rival_into(RUST_LOOP, zeros(), |out| {
            out.fill(0.0);
            set_ones(out);
        })
        .rival(RUST_ALLOC, || {
            let mut out = zeros();
            set_ones(&mut out);
            out
        })
        .limit(8 * count, 4 * count * CLASSES)
        .run()
}

pub(super) fn mask(bench: &mut Bench) -> Result<Row> {
    let count = bench.data.about(VALUES);
    let values = bench.data.values(count, -1.0..=1.0_f32);
    let constant = bench.data.value(-0.5..=0.5_f32);
    bench.share("values", &values)?;
    bench.share("constant", &[constant])?;
    let mask = Mask::new(Relation::Gt, constant);
    bench
        .race()
        .ours_into(|out| mask.apply_into(&values, out))
        .ours(|| mask.apply(&values))
        .rust_loops(|out: &mut Vec<bool>| {
            refill(out, values.iter().map(move |&value| value > constant))
        })
        .limit(4 * count, count)
        .run()
}

/// Values that pass are timed. Each contender must also refuse them with one put out of range.
pub(super) fn check_range(bench: &mut Bench) -> Result<Row> {
    let (low, high) = (-1.0, 1.0_f32);
    let count = bench.data.about(VALUES);
    let values = bench.data.values(count, low..=high);
    let mut spoiled = values.clone();
    spoiled[bench.data.value(0..=count - 1)] = high.next_up();
    bench.share("values", &values)?;
    bench.share("spoiled", &spoiled)?;
    bench.share("bounds", &[low, high])?;
    // No branch in the loop, so that it is vectorised.
    let plain = |values: &[f32]| {
        values.iter().fold(true, |ok, &value| ok & (low <= value) & (value <= high))
    };
    let spec = TensorSpec::parse(DType::F32, "...")?.within(low, high)?;
    let ours = |values: &[f32]| spec.check(values).is_ok();
    bench
        .race()
        .enter(Role::Ours, Ok((ours(&values), ours(&spoiled))), || ours(&values))
        .enter(Role::Rival(RUST_LOOP), Ok((plain(&values), plain(&spoiled))), || plain(&values))
        .limit(4 * count, 0)
        .run()
}
