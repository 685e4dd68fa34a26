//! Prints what a model takes and gives on rten: `cargo run --example rten_signature model.onnx`.

use tensorfeed_rten::Rten;
use tensorfeed_rten::dispatch::Engine;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = Rten::load(std::env::args_os().nth(1).ok_or("give the path of a model")?)?;
    print!("inputs:\n{}outputs:\n{}", engine.inputs(), engine.outputs());
    Ok(())
}
