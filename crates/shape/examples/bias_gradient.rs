//! Adds a bias to a batch by broadcasting, and sums the gradient back to the bias's shape.

use tensorfeed_shape::ndarray::{Array3, array};
use tensorfeed_shape::{Pattern, ShapeError, broadcast, broadcast_to, sum_to};

fn main() -> Result<(), ShapeError> {
    let (hidden, bias) = (Array3::<f32>::ones((2, 5, 3)), array![0.5_f32, -0.5, 2.0]);

    let pattern: Pattern = "batch seq 3".parse()?;
    println!("seq is {:?}", pattern.check(hidden.shape())?.get("seq"));

    let plan = broadcast(&[hidden.shape(), bias.shape()])?;
    for operand in plan.operands() {
        let axes = Vec::from_iter(operand.reduce_axes());
        println!(
            "{:?} is tiled {:?} times, and reduced over {axes:?}",
            operand.aligned(),
            operand.tiles()
        );
    }

    // The gradient of half the sum of squares is the output itself.
    let output = &hidden + &broadcast_to(&bias, plan.shape())?.view::<f32>()?;
    println!("the bias's gradient is {}", sum_to(&output, bias.shape())?);
    Ok(())
}
