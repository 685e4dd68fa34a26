//! Whole jobs, which run in processes of their own and report their peak memory.

#[cfg(feature = "embed")]
mod embed;
#[cfg(feature = "fastembed")]
mod fastembed;
mod plan;
mod stream;

use anyhow::Result;

use crate::{
    bench::Bench,
    row::Row,
    workload::{Suite, Workload},
};

pub(crate) fn workloads() -> Vec<Workload> {
    let job =
        |name, run: fn(&mut Bench) -> Result<Row>| Workload::new(Suite::Jobs, name, None, run);
    vec![
        #[cfg(feature = "embed")]
        job("embed", embed::paragraphs),
        #[cfg(not(feature = "embed"))]
        job("embed", |_| anyhow::bail!("this build has no engine: run `cargo xtask bench embed`")),
        job("plan-10m", plan::ten_million),
        job("stream-windows-200k", |bench| stream::through_windows(bench, 200_000)),
        job("stream-windows-2m", |bench| stream::through_windows(bench, 2_000_000)),
        job("stream-feeder-200k", |bench| stream::through_feeder(bench, 200_000)),
        job("stream-feeder-2m", |bench| stream::through_feeder(bench, 2_000_000)),
    ]
}
