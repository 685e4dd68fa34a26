use proptest::prelude::*;
use tensorfeed_plan::{Batch, PlanState, Planner, Step};

use crate::generate::{config, lengths, planner, sorted};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn ranks_take_equal_steps_and_each_sample_once(
        lengths in lengths(60),
        planner in planner(),
        world_size in 1..80_usize,
    ) {
        let plan = planner.plan(&lengths).unwrap();
        let (mut seen, mut fillers) = (Vec::new(), 0);
        for rank in 0..world_size {
            let shard = plan.shard(rank, world_size).unwrap();
            let steps = plan.len().div_ceil(world_size);
            prop_assert_eq!((shard.len(), shard.clone().count()), (steps, steps));
            for step in shard {
                prop_assert!(plan.batches().any(|batch| batch == step.batch()));
                if step.is_filler() {
                    fillers += 1;
                } else {
                    seen.extend_from_slice(step.batch().samples);
                }
            }
        }
        prop_assert_eq!(sorted(seen), Vec::from_iter(0..lengths.len()));
        prop_assert!(fillers < world_size);
    }

    #[test]
    fn a_resumed_run_equals_an_unbroken_one(
        lengths in lengths(60),
        planner in planner(),
        world_size in 1..6_usize,
        stop in 0..12_usize,
    ) {
        let plan = planner.plan(&lengths).unwrap();
        let mut saver = plan.shard(0, world_size).unwrap();
        let taken = saver.by_ref().take(stop).count();
        let saved = serde_json::to_string(&saver.state()).unwrap();

        let state: PlanState = serde_json::from_str(&saved).unwrap();
        prop_assert_eq!(state.step(), taken);
        let again = planner.epoch(state.epoch()).plan(&lengths).unwrap();
        for rank in 0..world_size {
            let resumed = again.shard(rank, world_size).unwrap().resume(&state).unwrap();
            prop_assert!(resumed.eq(plan.shard(rank, world_size).unwrap().skip(taken)));
        }
    }
}

#[test]
fn with_fewer_samples_than_ranks_the_rest_run_filler() {
    let plan = Planner::budget(8).plan(&[3]).unwrap();
    let steps = |rank| Vec::from_iter(plan.shard(rank, usize::MAX).unwrap());
    let batch = Batch { samples: &[0], width: 3 };
    assert_eq!(steps(0), [Step::Real(batch)]);
    assert_eq!(steps(1), [Step::Filler(batch)]);
    assert_eq!(steps(usize::MAX - 1), [Step::Filler(batch)]);
}
