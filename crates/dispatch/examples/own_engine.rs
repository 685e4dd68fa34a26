//! A model written in Rust, behind the same checks as any other engine.

use tensorfeed_dispatch::tensor::ndarray::{Axis, array};
use tensorfeed_dispatch::{Bound, DType, Engine, EngineError, Inputs, Request, Signature, Tensor};

struct RowSums {
    inputs: Signature,
    outputs: Signature,
}

impl Engine for RowSums {
    fn inputs(&self) -> &Signature {
        &self.inputs
    }

    fn outputs(&self) -> &Signature {
        &self.outputs
    }

    fn run(&mut self, inputs: &Bound, outputs: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        let rows = inputs.tensor("rows").ok_or("no rows")?.view::<f32>()?;
        Ok(outputs.iter().map(|_| rows.sum_axis(Axis(1)).into()).collect())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut request = Request::new(RowSums {
        inputs: Signature::parse([("rows", DType::F32, "batch _")])?,
        outputs: Signature::parse([("sums", DType::F32, "batch")])?,
    });
    let counts = array![[1, 2], [3, 4]];
    println!("{}", request.run(&Inputs::single(counts.t()))?.get("sums")?);
    print!("{}", request.report());
    Ok(())
}
