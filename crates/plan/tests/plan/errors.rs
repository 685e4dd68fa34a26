use serde_json::{Value, json};
use tensorfeed_plan::{PlanError, PlanState, Planner, pack};

const PLANNER: Planner = Planner::budget(8).shuffle(1);
const LENGTHS: [usize; 3] = [8, 4, 3];

fn refusal(planner: Planner) -> String {
    let error = planner.plan(&[]).unwrap_err().to_string();
    assert_eq!(planner.windows([1], 1, |_| 1).unwrap_err().to_string(), error);
    let loaded = serde_json::from_value::<Planner>(json!(planner));
    assert_eq!(loaded.unwrap_err().to_string(), error);
    error
}

fn saved_state() -> Value {
    json!(PLANNER.plan(&LENGTHS).unwrap().shard(0, 2).unwrap().state())
}

fn resume_error(planner: Planner, lengths: &[usize], world_size: usize, state: Value) -> String {
    let (plan, state) = (planner.plan(lengths).unwrap(), serde_json::from_value(state).unwrap());
    plan.shard(0, world_size).unwrap().resume(&state).unwrap_err().to_string()
}

fn state_with(key: &str, value: usize) -> Value {
    let mut state = saved_state();
    state[key] = json!(value);
    state
}

#[test]
fn zero_budget() {
    assert_eq!(refusal(Planner::budget(0)), "`budget` must be at least 1, found 0");
}

#[test]
fn zero_fixed_rows() {
    assert_eq!(refusal(Planner::fixed(0)), "`fixed` must be at least 1, found 0");
}

#[test]
fn zero_pack_width() {
    assert_eq!(refusal(Planner::pack(0)), "`pack` must be at least 1, found 0");
}

#[test]
fn zero_max_rows() {
    assert_eq!(refusal(PLANNER.max_rows(0)), "`max_rows` must be at least 1, found 0");
}

#[test]
fn zero_multiple() {
    assert_eq!(refusal(PLANNER.multiple(0)), "`multiple` must be at least 1, found 0");
}

#[test]
fn zero_window() {
    let error = PLANNER.windows([1], 0, |_| 1).unwrap_err();
    assert_eq!(error, PlanError::Zero { setting: "max_samples" });
}

#[test]
fn packing_with_max_rows() {
    let message = "`max_rows` applies to batches, but this planner packs rows";
    assert_eq!(refusal(Planner::pack(8).max_rows(2)), message);
}

#[test]
fn packing_in_arrival_order() {
    assert!(refusal(Planner::pack(8).arrival_order()).starts_with("`arrival_order` applies to"));
}

#[test]
fn sample_wider_than_a_packed_row() {
    let error = pack(&[8, 9, 10], 8).unwrap_err();
    assert_eq!(error.to_string(), "sample 1 must have a length of at most 8, found 9");
}

#[test]
fn sample_wider_than_a_packed_row_once_rounded() {
    let error = Planner::pack(10).multiple(4).plan(&[8, 9]).unwrap_err();
    assert_eq!(error, PlanError::TooLong { sample: 1, length: 9, max: 8 });
}

#[test]
fn rounding_that_overflows() {
    let error = PLANNER.multiple(2).plan(&[1, usize::MAX]).unwrap_err();
    assert_eq!(error, PlanError::TooLong { sample: 1, length: usize::MAX, max: usize::MAX - 1 });
}

#[test]
fn zero_world_size() {
    let error = PLANNER.plan(&LENGTHS).unwrap().shard(0, 0).unwrap_err();
    assert_eq!(error, PlanError::Zero { setting: "world_size" });
}

#[test]
fn rank_outside_the_world() {
    let error = PLANNER.plan(&LENGTHS).unwrap().shard(2, 2).unwrap_err();
    assert_eq!(error.to_string(), "the rank must be below the world size of 2, found 2");
}

#[test]
fn too_few_results() {
    let error = PLANNER.plan(&LENGTHS).unwrap().restore(0..2).unwrap_err();
    assert_eq!(error.to_string(), "expected a result for each of 3 samples, found 2");
}

#[test]
fn endless_results() {
    let error = PLANNER.plan(&LENGTHS).unwrap().restore(0..).unwrap_err();
    assert_eq!(error, PlanError::TooManyResults { expected: 3 });
}

#[test]
fn state_of_other_settings() {
    let other = Planner::fixed(2).max_rows(3).multiple(4).arrival_order();
    assert_eq!(
        resume_error(other, &LENGTHS, 2, saved_state()),
        "the saved state belongs to another plan: expected planner \
         fixed(2).max_rows(3).multiple(4).arrival_order(), found budget(8).shuffle(1)"
    );
}

#[test]
fn state_of_another_seed() {
    assert!(resume_error(PLANNER.shuffle(2), &LENGTHS, 2, saved_state()).contains(".shuffle(2),"));
}

#[test]
fn state_of_another_epoch() {
    assert!(resume_error(PLANNER.epoch(1), &LENGTHS, 2, saved_state()).contains(".epoch(1),"));
}

#[test]
fn state_of_another_sample_count() {
    assert!(resume_error(PLANNER, &[8, 4], 2, saved_state()).ends_with("sample count 2, found 3"));
}

#[test]
fn state_of_other_lengths_that_give_the_same_batches() {
    assert!(resume_error(PLANNER, &[8, 4, 2], 2, saved_state()).contains("lengths with digest"));
}

#[test]
fn state_of_the_same_lengths_in_another_order() {
    assert!(resume_error(PLANNER, &[8, 3, 4], 2, saved_state()).contains("lengths with digest"));
}

#[test]
fn state_of_another_world_size() {
    assert!(resume_error(PLANNER, &LENGTHS, 3, saved_state()).ends_with("world size 3, found 2"));
}

#[test]
fn state_past_the_end() {
    let error = resume_error(PLANNER, &LENGTHS, 2, state_with("step", 2));
    assert_eq!(error, "the saved state's step must be at most 1, found 2");
}

#[test]
fn state_with_a_zero_world_size() {
    let error = serde_json::from_value::<PlanState>(state_with("world_size", 0)).unwrap_err();
    assert!(error.to_string().contains("nonzero"));
}

#[test]
fn state_with_an_unknown_key() {
    let error = serde_json::from_value::<PlanState>(state_with("rank", 0)).unwrap_err();
    assert!(error.to_string().starts_with("unknown field `rank`"));
}

#[test]
fn planner_with_an_unknown_key() {
    let error = serde_json::from_value::<Planner>(json!({"batching": {"budget": 8}, "seed": 1}));
    assert!(error.unwrap_err().to_string().starts_with("unknown field `seed`"));
}

/// The pool is started once for a process, so this takes a second one.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_large_plan_is_made_where_no_thread_can_start() {
    const STACK: &str = "1000000000000000";
    if std::env::var("RUST_MIN_STACK").is_ok_and(|bytes| bytes == STACK) {
        assert!(std::thread::Builder::new().spawn(|| ()).is_err());
        // Even a panic that is caught would end a program that aborts on one.
        std::panic::set_hook(Box::new(|_| std::process::abort()));
        return assert_eq!(pack(&vec![1; 1 << 18], 4).unwrap().len(), 1 << 16);
    }
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    let run = tests.arg("no_thread_can_start").env("RUST_MIN_STACK", STACK).output().unwrap();
    assert!(String::from_utf8_lossy(&run.stdout).contains("ok. 1 passed"), "{run:?}");
}
