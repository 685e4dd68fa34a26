//! Turns tag sequences of any length into smoothed targets of one shape.

use tensorfeed_transform::{OneHot, PadEnd, Tensor};

const NO_TAG: i64 = -100;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let targets =
        PadEnd::new([3])?.value(NO_TAG).then(OneHot::new(4)?.smoothing(0.2)?.ignore(NO_TAG));

    let mut out = Tensor::default();
    for tags in [vec![0, 3], vec![1, 1, 2], vec![2, 4]] {
        match targets.apply_into(&tags, &mut out) {
            Ok(()) => println!("{tags:?} gives {out}"),
            Err(error) => println!("{tags:?} is refused: {error}"),
        }
    }
    Ok(())
}
