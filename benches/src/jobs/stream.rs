//! Streams of two lengths, whose peak memory should be the same.

use anyhow::{Result, ensure};
use tensorfeed::plan::Planner;

use crate::{
    apart::Run,
    bench::Bench,
    row::{OURS, Row},
    stand_in::FirstIds,
};

pub(super) fn through_windows(bench: &mut Bench, count: usize) -> Result<Row> {
    job(bench, count, |texts| {
        let mut done = 0;
        for window in Planner::budget(512).windows(texts, 4096, Vec::len)? {
            let window = window?;
            let firsts = window.plan.order().iter().map(|&sample| window.samples[sample][0]);
            for first in window.plan.restore(firsts)? {
                count_in_order(&mut done, first.into())?;
            }
        }
        Ok(done)
    })
}

pub(super) fn through_feeder(bench: &mut Bench, count: usize) -> Result<Row> {
    job(bench, count, |texts| {
        let mut done = 0;
        for first in FirstIds::feeder()?.stream(texts, FirstIds::read) {
            count_in_order(&mut done, first?)?;
        }
        Ok(done)
    })
}

type Texts<'a> = &'a mut dyn Iterator<Item = Vec<u32>>;

/// Texts are made as they are asked for, within the time. Each one's ids are its index.
fn job(bench: &mut Bench, count: usize, consume: fn(Texts) -> Result<i64>) -> Result<Row> {
    let ours = |bench: &mut Bench| {
        let (count, data) = (bench.data.about(count) as u32, &mut bench.data);
        let mut texts = (0..count).map(|index| vec![index; data.paragraph_length()]);
        Run::measure(|| {
            let done = consume(&mut texts)?;
            ensure!(done == i64::from(count), "{done} results came for {count} samples");
            Ok(done)
        })
    };
    bench.apart(&[(OURS, &ours)], 0.0)
}

fn count_in_order(done: &mut i64, sample: i64) -> Result<()> {
    ensure!(sample == *done, "the result of sample {sample} came in place {done}");
    *done += 1;
    Ok(())
}
