//! Any JSON as a planner or as saved state.

#![no_main]

use tensorfeed::plan::{PlanState, Planner};
use tensorfeed_fuzz::load;

const LENGTHS: [usize; 7] = [3, 0, 100, 7, 7, 1, 64];

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Some(plan) = load::<Planner>(json).and_then(|planner| planner.plan(&LENGTHS).ok()) {
        let samples = plan.iter().flatten().map(|&sample| LENGTHS[sample]);
        assert_eq!(plan.restore(samples).unwrap(), LENGTHS);
    }
    if let Some(state) = load::<PlanState>(json) {
        let plan = Planner::budget(128).shuffle(7).epoch(state.epoch()).plan(&LENGTHS).unwrap();
        _ = plan.shard(0, 2).unwrap().resume(&state).map(Iterator::count);
    }
});
