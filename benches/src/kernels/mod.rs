//! The kernel workloads: each has a floor, and together they make the geometric mean.

mod cast;
mod collate;
mod dispatch;
mod pack;
mod remap;
mod shape;
mod values;

use anyhow::Result;

use crate::{
    bench::Bench,
    row::Row,
    workload::{Suite, Workload},
};

/// The size of the elementwise workloads.
const VALUES: usize = 4 << 20;

pub(crate) fn workloads() -> Vec<Workload> {
    let kernel = |name, floor, run: fn(&mut Bench) -> Result<Row>| {
        Workload::new(Suite::Kernels, name, Some(floor), run)
    };
    vec![
        kernel("collate-text-32", 1.0, |bench| collate::text(bench, 32)),
        kernel("collate-text-256", 1.4, |bench| collate::text(bench, 256)),
        kernel("collate-audio", 2.5, collate::audio),
        kernel("collate-features", 2.5, collate::features),
        kernel("collate-images", 6.0, collate::images),
        kernel("remap-text-30k", 4.0, |bench| remap::text(bench, 30_000)),
        kernel("remap-text-1m", 8.0, |bench| remap::text(bench, 1_000_000)),
        kernel("remap-hashes", 5.0, remap::hashes),
        kernel("remap-dense", 1.8, remap::dense),
        kernel("cast-f64-f32", 1.3, cast::f64_to_f32),
        kernel("cast-f32-f16", 1.0, cast::f32_to_half::<half::f16>),
        kernel("cast-f32-bf16", 1.0, cast::f32_to_half::<half::bf16>),
        kernel("cast-i64-i32", 1.6, cast::i64_to_i32),
        kernel("transpose", 2.0, shape::transpose),
        kernel("broadcast-plan", 3.0, shape::broadcast_plan),
        kernel("sum-to", 2.0, shape::sum_to),
        kernel("one-hot", 2.0, values::one_hot),
        kernel("mask", 2.0, values::mask),
        kernel("check-range", 1.5, values::check_range),
        kernel("dispatch", 3.0, dispatch::three_inputs),
        kernel("pack", 12.0, pack::rows),
    ]
}
