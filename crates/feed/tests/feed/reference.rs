//! Every way of batching against one sample at a time.

use tensorfeed_feed::ndarray::Axis;
use tensorfeed_feed::{Feeder, Rule, Side};

use crate::{Compute, model, read};

/// Each token plus its text's sum, which a wrong row, mask or side would change.
const CONTEXT: Compute = |inputs| {
    let sums = (&inputs[0] * &inputs[1]).sum_axis(Axis(1));
    &inputs[0] + sums.insert_axis(Axis(1))
};

fn alone(ids: &[f32]) -> Vec<f32> {
    ids.iter().map(|id| id + ids.iter().sum::<f32>()).collect()
}

#[test]
fn results_do_not_depend_on_what_shares_a_batch() {
    let text = |sample: usize| (0..sample * 7 % 9).map(move |at| (sample + at) as f32);
    let samples = Vec::from_iter((0..41).map(|sample| Vec::from_iter(text(sample))));
    let expected = Vec::from_iter(samples.iter().map(|ids| alone(ids)));
    let rules = [Rule::pad(), Rule::pad().side(Side::Left), Rule::pad().multiple(4)];

    for shape in ["batch seq", "batch:1 seq", "batch:4 seq", "batch:3..=5 seq", "batch seq:8"] {
        let load = || model(&[("input_ids", shape), ("attention_mask", shape)], shape, CONTEXT);
        for rule in &rules {
            for (budget, window, replicas) in [(1, 100, 0), (512, 7, 0), (3, 16, 2)] {
                let builder =
                    Feeder::builder(load()).tokens("input_ids", 99).rule("input_ids", rule.clone());
                let builder = (0..replicas).fold(builder, |it, _| it.replica(load()));
                let mut feeder = builder.budget(budget).window(window).build().unwrap();
                assert_eq!(read(&mut feeder, &samples).unwrap(), expected, "{shape}, {rule:?}");
                assert_eq!(feeder.progress().retried, 0, "{shape}, {rule:?}");

                let stream = feeder.stream(&samples, |out| Ok(out.get("y")?.to_vec::<f32>()?));
                assert_eq!(stream.collect::<Result<Vec<_>, _>>().unwrap(), expected);
            }
        }
    }
}
