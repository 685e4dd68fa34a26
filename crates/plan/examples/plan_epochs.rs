//! Compares the padding of several plans, then shards two shuffled epochs over three ranks.

use tensorfeed_plan::{PlanError, Planner};

fn main() -> Result<(), PlanError> {
    // Mostly short, some long, in no order.
    let lengths: Vec<usize> =
        (0..1000).map(|index| 3 + (index * 61 % 251_usize).pow(2) / 250).collect();

    let training = Planner::budget(2048).shuffle(7);
    let planners = [
        Planner::fixed(32).arrival_order(),
        Planner::fixed(32),
        Planner::budget(512),
        training,
        Planner::pack(512),
    ];
    for planner in planners {
        let plan = planner.plan(&lengths)?;
        let padded = 100.0 * plan.padded_share();
        println!("{padded:4.1}% padding in {:3} batches: {planner}", plan.len());
    }

    for epoch in 0..2 {
        let plan = training.epoch(epoch).plan(&lengths)?;
        for rank in 0..3 {
            let shard = plan.shard(rank, 3)?;
            let steps = shard.len();
            let real = shard.filter(|step| !step.is_filler());
            let samples: usize = real.map(|step| step.batch().samples.len()).sum();
            println!("epoch {epoch}, rank {rank}: {samples} samples in {steps} steps");
        }
    }
    Ok(())
}
