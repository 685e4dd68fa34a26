//! Contiguous rows of one axis take a short way through a collator. Strided ones do not.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tensorfeed_collate::{Collator, DType, Derived, PadMode, Rule, Sample, Side, Tensor};
use tensorfeed_core_tensor::AsSample;
use tensorfeed_validate::Signature;

use crate::support::{Layout, config, dtypes, layout, row};

fn rules() -> Vec<Rule> {
    vec![
        Rule::pad(),
        Rule::pad().side(Side::Left).value(1).multiple(4),
        Rule::pad().width(3),
        Rule::pad().max_width(3).cut(Side::Left),
        Rule::pad().mode(PadMode::Reflect),
        Rule::pad().dtype(DType::Bool),
        Rule::stack(),
        Rule::stack_or_list().dtype(DType::F64),
        Rule::list(),
    ]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn both_ways_give_one_batch_or_one_error(
        (from, to) in dtypes(),
        rule in select(rules()),
        pattern in select(&[None, Some("batch seq"), Some("batch 4"), Some("batch 4 1")]),
        rows in vec((select(&[0_usize, 2, 4, 4, 4, 4, 5]), layout()), 1..5),
        other_length in select(&[None, None, Some(3)]),
    ) {
        let mut collator = Collator::new().rule("a", rule.clone());
        if rule.pads() {
            collator = collator.rule("b", Rule::pad().like("a")).derive("mask", Derived::mask("b"));
        }
        if let Some(pattern) = pattern {
            collator = collator.signature(&Signature::parse([("a", to, pattern)])?);
        }
        let collate = |relay: fn(Layout) -> Layout| {
            let fields = rows.iter().enumerate().map(|(sample, &(length, layout))| {
                let lengths = [length, other_length.unwrap_or(length)];
                lengths.map(|length| row(from, sample, &[length], relay(layout)))
            });
            let fields: Vec<[Tensor<'_>; 2]> = fields.collect();
            let samples = fields.iter().map(|[a, b]| Sample::new().with("a", a).with("b", b));
            collator.collate_owned(&Vec::from_iter(samples)).map_err(|error| error.to_string())
        };
        let expected = collate(|_| Layout::Stepped);
        prop_assert_eq!(&collate(|_| Layout::RowMajor), &expected);
        // A column leaves the short way at its first strided row.
        prop_assert_eq!(&collate(|layout| layout), &expected);
    }
}

#[test]
fn unnamed_rows_may_change_their_form_on_the_way() {
    let (short, long) = (vec![1u8, 2], vec![3u8; 5000]);
    let batch = tensorfeed_collate::collate([&short, &short, &long, &short]).unwrap();
    let rows = batch.padded(Sample::UNNAMED).unwrap().rows().unwrap();
    assert_eq!(rows, [&short, &short, &long, &short].map(Tensor::from));
}

#[test]
fn an_unnamed_row_does_not_join_a_named_column() {
    let (first, second) = (vec![1u8, 2], vec![3u8]);
    let keyed = Sample::new().with("labels", &first);
    let error = tensorfeed_collate::collate([&keyed as &dyn AsSample, &second]).unwrap_err();
    assert_eq!(error.sample(), Some(1));
}
