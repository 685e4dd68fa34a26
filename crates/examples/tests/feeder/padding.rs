//! Only what was declared is padded.

use tensorfeed::feed::{Derived, Rule, Sample, Side};

use crate::models::{masked, masked_plus, unmasked};
use crate::{SUMS, as_floats, feeders, ragged, read, refusal};

#[test]
fn tokens_are_padded_under_a_mask_and_come_back_unpadded_in_order() {
    for mut feeder in feeders(&masked("batch seq"), |it| it.tokens("input_ids", 99)) {
        assert_eq!(read(&mut feeder, &ragged(), "sum").unwrap(), SUMS);
        assert_eq!(read(&mut feeder, &ragged(), "each").unwrap(), as_floats(&ragged()));
        let progress = feeder.progress();
        assert_eq!((progress.samples, progress.batches, progress.retried), (4, 1, 0));
        assert_eq!((progress.cells, progress.padded_cells), (16, 7));
    }
}

#[test]
fn tokens_for_a_model_with_no_mask_are_batched_by_length() {
    for mut feeder in feeders(&unmasked("batch seq"), |it| it.tokens("input_ids", 99)) {
        assert_eq!(read(&mut feeder, &ragged(), "sum").unwrap(), SUMS);
        assert_eq!((feeder.progress().batches, feeder.progress().padded_cells), (3, 0));
    }
}

#[test]
fn a_mask_input_alone_is_no_leave_to_pad() {
    let ids = ragged();
    let sample =
        |ids| Sample::new().with("input_ids", ids).with("attention_mask", vec![1; Vec::len(ids)]);
    let samples = Vec::from_iter(ids.iter().map(sample));
    for mut feeder in feeders(&masked("batch seq"), |it| it) {
        assert_eq!(read(&mut feeder, &samples, "sum").unwrap(), SUMS);
        assert_eq!(feeder.progress().padded_cells, 0);
        let lacking = [[("input_ids", &ids[0])]];
        assert_eq!(
            refusal(&mut feeder, &lacking, "sum"),
            "sample 0: input `attention_mask`: it is missing"
        );
    }
}

#[test]
fn a_fixed_width_alone_is_no_leave_to_pad() {
    for mut feeder in feeders(&unmasked("batch 2"), |it| it.tokens("input_ids", 99)) {
        assert_eq!(
            refusal(&mut feeder, &[vec![1, 2], vec![3]], "sum"),
            "sample 1: input `input_ids`: expected axis 1 to be 2, found size 1 \
             (counting the batch axis)"
        );
    }
}

#[test]
fn an_empty_sample_never_becomes_a_row_of_padding() {
    for mut feeder in feeders(&masked("batch seq"), |it| it.tokens("input_ids", 99)) {
        assert_eq!(read(&mut feeder, &[vec![], vec![5]], "each").unwrap(), [vec![], vec![5.0]]);
        assert_eq!(feeder.progress().padded_cells, 0);
        assert!(read(&mut feeder, &Vec::<Vec<u32>>::new(), "each").unwrap().is_empty());
    }
}

#[test]
fn segment_ids_are_zero_for_single_texts_and_must_come_with_pairs() {
    let model = masked_plus("token_type_ids");
    let pair = Sample::new().with("token_type_ids", &[0, 1, 1]).with("input_ids", &[1, 2, 3]);
    let short = Sample::new().with("input_ids", &[1, 2]).with("token_type_ids", &[0, 1]);
    let samples = [pair, Sample::new().with("input_ids", &[4]), short];
    for mut feeder in feeders(&model, |it| it.tokens("input_ids", 99)) {
        assert_eq!(read(&mut feeder, &samples, "sum").unwrap(), [[8.0], [4.0], [4.0]]);
        assert_eq!(feeder.progress().batches, 2);
    }
    for mut feeder in feeders(&model, |it| it.token_pairs("input_ids", 99)) {
        assert_eq!(
            refusal(&mut feeder, &samples, "sum"),
            "sample 1: input `token_type_ids`: it is missing"
        );
    }
}

#[test]
fn a_samples_own_mask_is_kept() {
    let samples = [
        [("input_ids", vec![1, 2, 4]), ("attention_mask", vec![1, 0, 1])],
        [("input_ids", vec![8]), ("attention_mask", vec![1])],
    ];
    for mut feeder in feeders(&masked("batch seq"), |it| it.tokens("input_ids", 99)) {
        assert_eq!(read(&mut feeder, &samples, "sum").unwrap(), [[5.0], [8.0]]);
        assert_eq!(feeder.progress().batches, 1);
    }
}

#[test]
fn positions_are_built_on_request_and_follow_left_padding() {
    let model = masked_plus("position_ids");
    for mut feeder in feeders(&model, |it| it.tokens("input_ids", 99)) {
        assert!(refusal(&mut feeder, &ragged(), "sum").ends_with("`position_ids`: it is missing"));
    }
    for mut feeder in feeders(&model, |it| {
        it.tokens("input_ids", 99)
            .rule("input_ids", Rule::pad().side(Side::Left))
            .derive("position_ids", Derived::positions("input_ids", 10))
    }) {
        let each = read(&mut feeder, &[vec![1, 1], vec![1]], "each").unwrap();
        assert_eq!(each, [vec![11.0, 12.0], vec![11.0]]);
    }
}

#[test]
fn a_rule_pads_cuts_and_rounds_as_it_says() {
    let rule = Rule::pad().value(100).multiple(3).max_width(3).cut(Side::Right);
    for mut feeder in feeders(&unmasked("batch seq"), |it| it.rule("input_ids", rule.clone())) {
        assert_eq!(read(&mut feeder, &ragged()[..2], "sum").unwrap(), [[103.0], [12.0]]);
        let each = read(&mut feeder, &ragged()[..2], "each").unwrap();
        assert_eq!(each, [vec![1.0, 2.0], vec![3.0, 4.0, 5.0]]);
    }
}

#[test]
fn padding_does_not_reconcile_fields_that_share_an_axis_name() {
    let sample = |ids: &[i32], tags: &[i32]| [("input_ids", ids.to_vec()), ("tags", tags.to_vec())];
    let samples = [sample(&[1, 2], &[1, 1]), sample(&[1], &[1, 1])];
    for mut feeder in
        feeders(&masked_plus("tags"), |it| it.tokens("input_ids", 0).rule("tags", Rule::pad()))
    {
        assert_eq!(
            refusal(&mut feeder, &samples, "sum"),
            "sample 1: input `tags`: axis 1 has size 2, but `seq` is already 1 \
             (counting the batch axis)"
        );
    }
}
