//! Compiles a model for a device, and prints what it takes and gives:
//! `cargo xtask with-engines cargo run -p tensorfeed-openvino --example openvino_device model.onnx CPU`.

use tensorfeed_openvino::OpenVino;
use tensorfeed_openvino::dispatch::Engine;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("give the path of a model, and perhaps a device")?;
    let device = arguments.next().as_deref().unwrap_or("CPU").parse()?;
    let engine = OpenVino::compile(&mut OpenVino::core()?, path, device)?;
    print!("inputs:\n{}outputs:\n{}", engine.inputs(), engine.outputs());
    Ok(())
}
