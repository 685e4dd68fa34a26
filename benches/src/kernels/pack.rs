//! A million lengths into rows of one width.

use anyhow::{Result, ensure};
use seqpacker::algorithms::{
    optimized_best_fit_decreasing::optimized_best_fit_decreasing_lengths as best_fit,
    optimized_best_fit_decreasing_parallel::optimized_best_fit_decreasing_parallel_lengths as parallel_best_fit,
};
use tensorfeed::plan::pack;

use crate::{bench::Bench, race::Role, row::Row};

const WIDTH: usize = 2048;

/// Packings differ, so what is compared is that each is sound, and that none has fewer rows than ours.
pub(super) fn rows(bench: &mut Bench) -> Result<Row> {
    let count = bench.data.about(1_000_000);
    let lengths: Vec<_> = (0..count).map(|_| bench.data.length(300.0, 0.9, 1..=WIDTH)).collect();
    let lengths = lengths.as_slice();
    bench.share("lengths", lengths)?;
    bench.share("width", &[WIDTH])?;

    let our_rows = count_if_sound(pack(lengths, WIDTH)?.iter(), lengths)?;
    let mut race = bench.race().enter(Role::Ours, Ok(our_rows), || pack(lengths, WIDTH));
    // These are seqpacker's quickest entries: they leave out its statistics.
    for rival in [best_fit, parallel_best_fit] {
        let rows = count_if_sound(rival(lengths, WIDTH)?.iter().map(Vec::as_slice), lengths);
        let rows = rows.map(|rows| rows.min(our_rows));
        race = race.enter(Role::Rival("seqpacker"), rows, move || rival(lengths, WIDTH));
    }
    race.limit(8 * count, 8 * (count + our_rows)).run()
}

fn count_if_sound<'a>(rows: impl Iterator<Item = &'a [usize]>, lengths: &[usize]) -> Result<usize> {
    let rows: Vec<_> = rows.collect();
    let fits = |row: &&[usize]| row.iter().map(|&sample| lengths[sample]).sum::<usize>() <= WIDTH;
    ensure!(rows.iter().all(fits), "a packed row is too wide");
    let mut samples = rows.concat();
    samples.sort_unstable();
    ensure!(samples.into_iter().eq(0..lengths.len()), "a packing lacks or repeats a sample");
    Ok(rows.len())
}
