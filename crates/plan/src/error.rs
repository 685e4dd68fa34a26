/// Why a plan could not be made, sharded, resumed or undone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// A setting that must be positive is zero.
    #[error("`{setting}` must be at least 1, found 0")]
    Zero {
        /// The setting's name.
        setting: &'static str,
    },
    /// A setting for batches was given to a planner that packs.
    #[error("`{setting}` applies to batches, but this planner packs rows")]
    NotForPacking {
        /// The setting's name.
        setting: &'static str,
    },
    /// A sample does not fit in a packed row, or its rounded length does not fit in a `usize`.
    #[error("sample {sample} must have a length of at most {max}, found {length}")]
    TooLong {
        /// The sample's index in the input.
        sample: usize,
        /// Its length.
        length: usize,
        /// The longest length that can be planned.
        max: usize,
    },
    /// There are more samples than can be sorted at once. Plan them in windows.
    #[error("a sorted plan holds at most {} samples, found {found}", u32::MAX)]
    TooManySamples {
        /// The number of samples.
        found: usize,
    },
    /// A rank is not one of the world's.
    #[error("the rank must be below the world size of {world_size}, found {rank}")]
    Rank {
        /// The rank that was asked for.
        rank: usize,
        /// The number of ranks.
        world_size: usize,
    },
    /// Saved state belongs to other lengths, other settings or another world size.
    #[error("the saved state belongs to another plan: expected {what} {expected}, found {found}")]
    ForeignState {
        /// The first thing that differs.
        what: &'static str,
        /// Its value in the shard that was to be resumed.
        expected: String,
        /// Its value in the state.
        found: String,
    },
    /// Saved state has taken more steps than the shard has.
    #[error("the saved state's step must be at most {steps}, found {step}")]
    PastTheEnd {
        /// The steps that the state has taken.
        step: usize,
        /// The steps in the shard.
        steps: usize,
    },
    /// There are fewer results than samples.
    #[error("expected a result for each of {expected} samples, found {found}")]
    TooFewResults {
        /// The number of samples.
        expected: usize,
        /// The number of results.
        found: usize,
    },
    /// There are more results than samples. The rest are not counted, as they may never end.
    #[error("expected a result for each of {expected} samples, found more")]
    TooManyResults {
        /// The number of samples.
        expected: usize,
    },
    /// Memory ran out.
    #[error("cannot allocate {bytes} bytes for the plan")]
    Allocation {
        /// The size of the request.
        bytes: usize,
    },
}

pub(crate) fn positive(setting: &'static str, value: usize) -> Result<(), PlanError> {
    if value == 0 { Err(PlanError::Zero { setting }) } else { Ok(()) }
}
