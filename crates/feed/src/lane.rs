//! One engine, with the memory of its batches.

use std::collections::BTreeMap;

use tensorfeed_collate::{Batch, Collator};
use tensorfeed_dispatch::{DispatchError, Engine, Inputs, Outputs, Request};
use tensorfeed_validate::{Failure, ValidationError};

use crate::FeedCause;
use crate::fields::Rows;
use crate::job::Setup;
use crate::sources::Other;

pub(crate) type Replica = Box<dyn Engine + Send>;

pub(crate) struct Lane<E> {
    pub(crate) request: Request<E>,
    /// By the inputs that samples have a field for.
    collators: BTreeMap<Vec<bool>, Collator>,
}

impl<E: Engine> Lane<E> {
    pub(crate) fn new(request: Request<E>) -> Self {
        Lane { request, collators: BTreeMap::new() }
    }

    pub(crate) fn run(
        &mut self,
        Setup { sources, reading, limits, .. }: &Setup,
        present: &[bool],
        rows: &Rows<'_>,
    ) -> Result<(&Batch, Outputs<'_>), FeedCause> {
        if !self.collators.contains_key(present) {
            self.collators.insert(present.to_vec(), sources.collator(present));
        }
        let collator = self.collators.get_mut(present).expect("it has just been made");
        let rows = Vec::from_iter(rows.iter());
        // Real samples are the one filler that the model is sure to accept.
        let batch = collator.collate(rows.iter().cycle().take(rows.len().max(limits.min_rows)))?;
        let mut inputs = Inputs::named(batch);
        for (source, &is_present) in sources.inputs.iter().zip(present) {
            let name = source.port.name();
            match &source.other {
                Some(Other::EachBatch(value)) => _ = inputs.add(name, value),
                // An optional input would go without a field that its rule has listed.
                _ if is_present => _ = batch.tensor(name)?,
                _ if source.is_demanded => {
                    let failures = vec![Failure::new(name, ValidationError::Missing)];
                    return Err(DispatchError::Inputs { failures }.into());
                }
                _ => {}
            }
        }
        Ok((batch, self.request.run_for(&inputs, &reading.wanted)?))
    }
}
