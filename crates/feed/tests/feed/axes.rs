//! In a square batch sizes say nothing, and no axis may be mistaken for another.

use tensorfeed_feed::ndarray::{Array2, Axis, Ix2};
use tensorfeed_feed::{Derived, Feeder, Rule, Side};

use crate::{Compute, FIRST, PRODUCT, assert_refused, model, read};

const SQUARE: [[f32; 2]; 2] = [[1.0, 2.0], [3.0, 4.0]];
const TRANSPOSED: Compute = |inputs| inputs[0].t().to_owned();
const NO_BATCH_AXIS: &str = "no axis that is known to count";

#[test]
fn a_fixed_batch_size_that_two_axes_have_is_an_error_until_one_is_named() {
    for y in ["_ _", "_ 2", "2 2"] {
        let builder = || Feeder::builder(model(&[("x", "2 _")], y, TRANSPOSED));
        assert_refused(read(&mut builder().build().unwrap(), &SQUARE), NO_BATCH_AXIS);
        let named = builder().shape("x", "batch _").shape("y", "_ batch");
        assert_eq!(read(&mut named.build().unwrap(), &SQUARE).unwrap(), SQUARE);
    }
    let mut feeder = Feeder::builder(model(&[("x", "2 _")], "2 _", FIRST)).build().unwrap();
    assert_eq!(read(&mut feeder, &SQUARE).unwrap(), SQUARE);
}

#[test]
fn axes_that_the_model_ties_cannot_get_two_names() {
    for port in ["x", "y"] {
        let builder = Feeder::builder(model(&[("x", "b n n")], "b n n", FIRST));
        assert_refused(builder.shape(port, "b height width").build(), "give them one name");
    }
}

#[test]
fn an_unnamed_axis_is_not_taken_for_the_batch_axis_by_chance() {
    let over_rows: Compute = |inputs| inputs[0].sum_axis(Axis(0));
    let mut feeder = Feeder::builder(model(&[("x", "_ _")], "_", over_rows)).build().unwrap();
    assert_refused(read(&mut feeder, &SQUARE), NO_BATCH_AXIS);
}

#[test]
fn an_output_that_compares_rows_is_read_only_one_sample_at_a_time() {
    let similarities: Compute = |inputs| {
        let matrix = |at: usize| inputs[at].view().into_dimensionality::<Ix2>().unwrap();
        matrix(0).dot(&matrix(1).t()).into_dyn()
    };
    let inputs = [("image", "images 2"), ("text", "texts 2")];
    let builder = || Feeder::builder(model(&inputs, "images texts", similarities));
    let samples = SQUARE.map(|row| [("image", row), ("text", row)]);
    assert_refused(read(&mut builder().build().unwrap(), &samples), NO_BATCH_AXIS);
    let mut alone = builder().max_rows(1).build().unwrap();
    assert_eq!(read(&mut alone, &samples).unwrap(), [[5.0], [25.0]]);
}

#[test]
fn the_remedy_for_an_output_with_no_batch_axis_works() {
    let boxes: Compute = |_| Array2::zeros((3, 4)).into_dyn();
    let builder = |x| Feeder::builder(model(&[("x", x)], "_ 4", boxes));
    let mut unnamed = builder("batch 2").max_rows(1).build().unwrap();
    assert_refused(read(&mut unnamed, &SQUARE), "name its dynamic axes and set `max_rows(1)`");
    for alone in [builder("batch 2").max_rows(1), builder("1 2")] {
        let mut feeder = alone.shape("y", "boxes 4").build().unwrap();
        assert_eq!(read(&mut feeder, &SQUARE).unwrap(), [[0.0; 12]; 2]);
    }
}

#[test]
fn lengths_for_the_batch_axis_are_not_ignored() {
    let builder = Feeder::builder(model(&[("x", "batch seq")], "batch seq", FIRST));
    let mut feeder = builder.lengths_by("y", 0, "x", |length| length / 2).build().unwrap();
    assert_refused(read(&mut feeder, &SQUARE), "axis 0 of output `y` is its batch axis");
}

#[test]
fn an_input_with_its_batch_axis_elsewhere_is_refused_under_any_name() {
    let builder = || Feeder::builder(model(&[("a", "n seq"), ("b", "seq n")], "n seq", PRODUCT));
    let cause = "input `b` has its batch axis at 1";
    assert_refused(builder().build(), cause);
    assert_refused(builder().tokens("a", 0).mask("b", "a").build(), cause);
    assert_refused(builder().derive("b", Derived::positions("a", 0)).build(), cause);
}

#[test]
fn a_samples_own_mask_is_time_major_with_its_tokens() {
    let inputs = [("input_ids", "seq batch"), ("attention_mask", "seq batch")];
    let builder = Feeder::builder(model(&inputs, "seq batch", PRODUCT)).tokens("input_ids", 0);
    let mut feeder = builder.rule("input_ids", Rule::pad().time_major()).build().unwrap();
    let sample = |ids, mask| [("input_ids", ids), ("attention_mask", mask)];
    let samples = [sample([1, 2], [1, 0]), sample([3, 4], [1, 1])];
    assert_eq!(read(&mut feeder, &samples).unwrap(), [[1.0, 0.0], [3.0, 4.0]]);
}

#[test]
fn fields_that_share_an_axis_are_not_run_padded_on_opposite_sides() {
    let sample = |row: &[u8]| [("a", row.to_vec()), ("b", row.to_vec())];
    let samples = [sample(&[2, 3]), sample(&[4])];
    let feeder = |shape| {
        let builder = Feeder::builder(model(&[("a", shape), ("b", shape)], shape, PRODUCT));
        builder.rule("a", Rule::pad().side(Side::Left)).rule("b", Rule::pad()).build().unwrap()
    };
    assert_eq!(read(&mut feeder("batch seq"), &samples).unwrap(), [vec![4.0, 9.0], vec![16.0]]);
    let cause = "sample 1: axis `seq` is padded on one side in field `b`";
    assert_refused(read(&mut feeder("batch seq:2"), &samples), cause);
}
