//! Checks a request against a model's signature, and lists all that is wrong with another.

use tensorfeed_validate::{DType, Sample, Signature, ValidationError, parameter};

fn main() -> Result<(), ValidationError> {
    let rate = parameter::positive_i32("sample_rate", 16_000)?;
    let signature =
        Signature::parse([("wave", DType::F32, "batch time"), ("speaker", DType::I64, "batch")])?
            .within("wave", -1, 1)?;
    print!("{signature}");

    let good = Sample::new().with("wave", &[[0.1_f32, -0.2, 0.3]]).with("speaker", &[7_i64]);
    println!("accepted {:?} samples at {rate} Hz", signature.check(&good)?.get("time"));

    let bad = Sample::new().with("wave", &[[0.1_f32, f32::NAN]]).with("speaker", &[7_i32, 8]);
    if let Err(ValidationError::Named { failures }) = signature.check(&bad) {
        failures.iter().for_each(|failure| println!("refused {failure}"));
    }
    Ok(())
}
