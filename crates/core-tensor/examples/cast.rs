//! Casts a transposed view, and shows what a checked cast refuses.

use tensorfeed_core_tensor::ndarray::array;
use tensorfeed_core_tensor::{DType, Tensor, TensorError};

fn main() -> Result<(), TensorError> {
    let counts = array![[1i64, 20, 300], [4, 50, 600]];
    let tensor = Tensor::from(counts.t());
    println!("{}", tensor.cast(DType::F16)?);
    if let Err(error) = tensor.cast(DType::U8) {
        println!("refused: {error}");
    }
    Ok(())
}
