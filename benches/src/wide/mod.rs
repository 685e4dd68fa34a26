//! The wide check: every other feature, tiny and large, beside the plain Rust loop.

mod arrow;
mod casts;
mod collate;
mod joined;
mod models;
mod remap;
mod tensor;
mod transform;

use anyhow::{Error, Result, ensure};

use crate::{
    bench::Bench,
    data::Data,
    output::Output,
    race::Race,
    row::{RUST_ALLOC, RUST_LOOP, Row},
    workload::{Suite, Workload},
};

/// Our time over the plain loop's, above which a case is flagged.
pub(crate) const MOST_OVER_PLAIN: f64 = 1.5;
/// How the names of checked and lossy casts start.
pub(crate) const CAST_FAMILIES: [&str; 2] = ["cast-", "lossy-"];

type Run = fn(&mut Case) -> Result<Row>;
type Features = &'static [(&'static str, Run)];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Size {
    Tiny,
    Large,
}

impl Size {
    pub(crate) const ALL: [Size; 2] = [Size::Tiny, Size::Large];

    /// How a workload's name ends.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Size::Tiny => "-tiny",
            Size::Large => "-large",
        }
    }
}

pub(crate) fn workloads() -> Vec<Workload> {
    let features = [
        tensor::FEATURES,
        transform::FEATURES,
        remap::FEATURES,
        collate::FEATURES,
        joined::FEATURES,
        models::FEATURES,
        arrow::FEATURES,
    ];
    let features = features.into_iter().flatten().map(|&(name, run)| (name.to_owned(), run));
    let both_sizes = |(name, run): (String, Run)| {
        Size::ALL.map(|size| {
            let name = format!("wide-{name}{}", size.suffix());
            Workload::new(Suite::Wide, &name, None, move |bench| Case::run(bench, size, run))
        })
    };
    features.chain(casts::features()).flat_map(both_sizes).collect()
}

/// One feature at one size.
struct Case<'a> {
    bench: &'a Bench<'a>,
    data: Data,
    size: Size,
    /// About how many elements the input should have.
    cells: usize,
}

impl<'a> Case<'a> {
    fn run(bench: &'a Bench, size: Size, run: Run) -> Result<Row> {
        let mut data = Data::new(bench.options.seed);
        let cells = data.value(if size == Size::Tiny { 200..=400 } else { 700_000..=1_400_000 });
        let row = run(&mut Case { bench, data, size, cells })?;
        // The global pool can be built only once.
        let started_threads = rayon::ThreadPoolBuilder::new().build_global().is_err();
        ensure!(size == Size::Large || !started_threads, "a tiny input started the thread pool");
        Ok(row)
    }

    /// Rows and columns that make about `cells` elements.
    fn sides(&mut self) -> (usize, usize) {
        let rows = self.data.value(self.cells.isqrt() / 2..=self.cells.isqrt());
        (rows, self.cells / rows)
    }

    fn matrix(&mut self) -> ndarray::Array2<f32> {
        let (rows, columns) = self.sides();
        self.data.matrix(rows, columns)
    }

    fn texts(&mut self) -> Vec<Vec<u32>> {
        self.data.texts(self.cells)
    }

    /// Both sides fill an output: a new one for a tiny input, and a reused one for a large input.
    fn filling<A, B, E: Into<Error>>(
        &self,
        ours: impl Fn(&mut A) -> Result<(), E> + Sync,
        plain: impl Fn(&mut B) + Sync,
    ) -> Result<Row>
    where
        A: Output + Default + Send,
        B: Output + Default + Send,
    {
        self.filling_erased(&|out| ours(out).map_err(Into::into), &plain)
    }

    /// Compiled once for each pair of outputs, and not for each of the hundreds of cases.
    fn filling_erased<A: Output + Default + Send, B: Output + Default + Send>(
        &self,
        ours: &(dyn Fn(&mut A) -> Result<()> + Sync),
        plain: &(dyn Fn(&mut B) + Sync),
    ) -> Result<Row> {
        if self.size == Size::Large {
            return self.race().ours_into(ours).rival_into(RUST_LOOP, B::default(), plain).run();
        }
        self.making(
            || {
                let mut out = A::default();
                ours(&mut out).map(|()| out)
            },
            || {
                let mut out = B::default();
                plain(&mut out);
                out
            },
        )
    }

    /// Both sides make a new output in each call.
    fn making<A: Output, B: Output, E: Into<Error>>(
        &self,
        ours: impl FnMut() -> Result<A, E> + Send,
        plain: impl FnMut() -> B + Send,
    ) -> Result<Row> {
        self.race().ours(ours).rival(RUST_ALLOC, plain).run()
    }

    fn race(&self) -> Race<'a> {
        self.bench.race().brief()
    }
}
