//! Wraps a session with options of its own, and prints what the model takes and gives:
//! `cargo xtask with-engines cargo run -p tensorfeed-ort --example ort_session model.onnx`.

use tensorfeed_ort::Ort;
use tensorfeed_ort::dispatch::Engine;
use tensorfeed_ort::ort::session::Session;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of a model")?;
    let mut builder = Session::builder(&Ort::environment()?)?.with_intra_threads(1)?;
    let engine = Ort::new(builder.commit_from_file(path)?)?;
    print!("inputs:\n{}outputs:\n{}", engine.inputs(), engine.outputs());
    Ok(())
}
