//! One engine, with the memory of its batches.

use std::collections::HashMap;

use tensorfeed_collate::{Batch, Collator};
use tensorfeed_core_tensor::Sample;
use tensorfeed_dispatch::{Engine, Inputs, Outputs, Request};

use crate::FeedCause;
use crate::job::Setup;
use crate::sources::Other;

pub(crate) type Replica = Box<dyn Engine + Send>;

pub(crate) struct Lane<E> {
    pub(crate) request: Request<E>,
    /// By the inputs that samples have a field for.
    collators: HashMap<Vec<bool>, Collator>,
}

impl<E: Engine> Lane<E> {
    pub(crate) fn new(request: Request<E>) -> Self {
        Lane { request, collators: HashMap::new() }
    }

    pub(crate) fn run(
        &mut self,
        Setup { sources, reading, limits, .. }: &Setup,
        present: &[bool],
        rows: &[Sample<'_>],
    ) -> Result<(&Batch, Outputs<'_>), FeedCause> {
        let collator = self.collators.entry(present.to_vec());
        let collator = collator.or_insert_with(|| sources.collator(present));
        // Real samples are the one filler that the model is sure to accept.
        let batch = collator.collate(rows.iter().cycle().take(rows.len().max(limits.min_rows)))?;
        let mut inputs = Inputs::named(batch);
        for source in &sources.inputs {
            if let Some(Other::EachBatch(value)) = &source.other {
                inputs.add(&source.port, value);
            }
        }
        Ok((batch, self.request.run_for(&inputs, &reading.wanted)?))
    }
}
