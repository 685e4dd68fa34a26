//! Operations against plain references, their stored forms, and bad input.

#[path = "../../../core-tensor/tests/core_tensor/allocator.rs"]
mod allocator;
mod chains;
#[path = "../../../shape/tests/shape/generate.rs"]
mod generate;
mod joins;
mod masks;
mod one_hots;
mod padding;
mod reuse;
mod slices;

use tensorfeed_core_tensor::{DType, Scalar, Tensor};
use tensorfeed_transform::Operation;

use crate::generate::{Input, indices};

/// The tensor with `value(index)` at each index, or `None` if one does not fit.
fn tabulate(
    dtype: DType,
    shape: &[usize],
    value: impl Fn(&[usize]) -> Scalar,
) -> Option<Tensor<'static>> {
    let values = Vec::from_iter(indices(shape).map(|index| value(&index)));
    Tensor::from_scalars(dtype, shape, &values).ok()
}

/// Applies an operation that has been through JSON, into a used buffer that an error must empty.
fn run(operation: impl Into<Operation>, input: &Input) -> Option<Tensor<'static>> {
    let operation = operation.into();
    let loaded: Operation =
        serde_json::from_str(&serde_json::to_string(&operation).unwrap()).unwrap();
    assert_eq!(loaded, operation);
    let mut out = Tensor::from(vec![7f32; 50]);
    let result = input.with(|tensor| loaded.apply_into(tensor, &mut out));
    assert!(result.is_ok() || out.is_empty());
    result.ok().map(|()| out)
}
