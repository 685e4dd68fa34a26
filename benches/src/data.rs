//! Data and sizes, drawn from the seed.

use std::{collections::HashSet, hash::Hash, iter, ops::RangeInclusive};

use ndarray::Array2;
use rand::{
    RngExt, SeedableRng,
    distr::{Distribution, uniform::SampleUniform},
    rngs::Xoshiro256PlusPlus,
};
use rand_distr::{StandardNormal, Zipf};

pub(crate) struct Data {
    rng: Xoshiro256PlusPlus,
    moves_sizes: bool,
}

impl Data {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: Xoshiro256PlusPlus::seed_from_u64(seed), moves_sizes: seed != 0 }
    }

    /// `size` under seed 0, and within a sixteenth of it under any other, so that tuning for one
    /// size shows.
    pub(crate) fn about(&mut self, size: usize) -> usize {
        let spread = if self.moves_sizes { size / 16 } else { 0 };
        self.value(size - spread..=size + spread)
    }

    pub(crate) fn value<T: SampleUniform + PartialOrd>(&mut self, range: RangeInclusive<T>) -> T {
        self.rng.random_range(range)
    }

    pub(crate) fn values<T>(&mut self, count: usize, range: RangeInclusive<T>) -> Vec<T>
    where
        T: SampleUniform + PartialOrd + Clone,
    {
        (0..count).map(|_| self.value(range.clone())).collect()
    }

    /// A log-normal length, as those of real texts roughly are, clamped to `range`.
    pub(crate) fn length(
        &mut self,
        median: f64,
        sigma: f64,
        range: RangeInclusive<usize>,
    ) -> usize {
        let normal: f64 = StandardNormal.sample(&mut self.rng);
        ((median * (sigma * normal).exp()).round() as usize).clamp(*range.start(), *range.end())
    }

    /// A paragraph's tokens. Batches of 32 of these in arrival order are about 63% padding.
    pub(crate) fn paragraph_length(&mut self) -> usize {
        loop {
            if let length @ 3..=224 = self.length(48.0, 0.6, 0..=usize::MAX) {
                return length;
            }
        }
    }

    /// The ids of paragraphs that have about `tokens` tokens in all.
    pub(crate) fn texts(&mut self, tokens: usize) -> Vec<Vec<u32>> {
        let draw = |_| {
            let length = self.paragraph_length();
            self.values(length, 1..=30_521)
        };
        (0..tokens.div_ceil(56)).map(draw).collect()
    }

    pub(crate) fn matrix(&mut self, rows: usize, columns: usize) -> Array2<f32> {
        Array2::from_shape_simple_fn((rows, columns), || self.value(-1.0..=1.0))
    }

    /// Ranks below `ranks`, with rank r about 1/(r + 1) as frequent as rank 0.
    pub(crate) fn zipf(&mut self, count: usize, ranks: usize) -> Vec<usize> {
        let zipf = Zipf::new(ranks as f64, 1.0).expect("there is at least one rank");
        (0..count).map(|_| zipf.sample(&mut self.rng) as usize - 1).collect()
    }

    /// A lower-case word of about seven letters.
    pub(crate) fn word(&mut self) -> String {
        let letters = self.length(7.0, 0.35, 1..=24);
        self.values(letters, 'a'..='z').into_iter().collect()
    }

    /// `count` different results of `draw`.
    pub(crate) fn distinct<T: Clone + Eq + Hash>(
        &mut self,
        count: usize,
        mut draw: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        let mut seen = HashSet::with_capacity(count);
        iter::repeat_with(|| draw(self))
            .filter(|new| seen.insert(new.clone()))
            .take(count)
            .collect()
    }
}
