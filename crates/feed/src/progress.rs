//! How far a job has come.

/// The counts of one job so far: a call of [`map`](crate::Feeder::map), or a whole stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The samples that have a result or an error.
    pub samples: usize,
    /// The batches that the engine has run.
    pub batches: usize,
    /// The batches that were tried again one sample at a time, because they failed or an output's
    /// batch axis could not be told.
    pub retried: usize,
    /// The positions on the fields' ragged axes in those batches.
    pub cells: u64,
    /// The cells that were padding or filler.
    pub padded_cells: u64,
}

impl Progress {
    /// The share of the cells that were padding or filler, from 0 to 1.
    pub fn padded_share(&self) -> f64 {
        self.padded_cells as f64 / self.cells.max(1) as f64
    }
}
