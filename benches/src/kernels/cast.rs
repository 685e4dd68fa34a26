//! Casts. Ours checks every value; the rivals check only the range of integers.

use anyhow::Result;
use half::{slice::HalfFloatSliceExt, vec::HalfFloatVecExt};
use tensorfeed::tensor::{CastMode, Element, Tensor};

use super::VALUES;
use crate::{
    bench::Bench,
    output::{Number, Output},
    plain::refill,
    race::Race,
    row::{RUST_ALLOC, RUST_LOOP, Row},
};

pub(super) fn f64_to_f32(bench: &mut Bench) -> Result<Row> {
    let count = bench.data.about(VALUES);
    let values = bench.data.values(count, -1000.0..=1000.0_f64);
    let narrow = |out: &mut Vec<f32>| refill(out, values.iter().map(|&value| value as f32));
    ours::<_, f32>(bench, &values)?.rust_loops(narrow).run()
}

pub(super) fn f32_to_half<H>(bench: &mut Bench) -> Result<Row>
where
    H: Output + Element + Copy,
    [H]: HalfFloatSliceExt,
    Vec<H>: HalfFloatVecExt,
{
    let count = bench.data.about(VALUES);
    let values = bench.data.values(count, -1000.0..=1000.0_f32);
    ours::<_, H>(bench, &values)?
        .rival_into(RUST_LOOP, vec![H::default(); count], |out| out.convert_from_f32_slice(&values))
        .rival(RUST_ALLOC, || Vec::<H>::from_f32_slice(&values))
        .run()
}

pub(super) fn i64_to_i32(bench: &mut Bench) -> Result<Row> {
    let count = bench.data.about(VALUES);
    let values = bench.data.values(count, i64::from(i32::MIN)..=i64::from(i32::MAX));
    // No branch in the loop, so that it is vectorised.
    let narrow = |out: &mut Vec<i32>| {
        let mut excess = 0;
        refill(
            out,
            values.iter().map(|&value| {
                excess |= value.wrapping_sub(i32::MIN.into()) as u64;
                value as i32
            }),
        );
        assert!(excess >> 32 == 0, "a value does not fit in i32");
    };
    ours::<_, i32>(bench, &values)?.rust_loops(narrow).run()
}

/// A race to cast `values`, with all but the rivals entered.
fn ours<'a, S: Number + Element, T: Element>(
    bench: &'a Bench,
    values: &'a [S],
) -> Result<Race<'a>> {
    bench.share("values", values)?;
    Ok(bench
        .race()
        .ours_into(move |out| Tensor::from(values).cast_into(T::DTYPE, CastMode::Checked, out))
        .ours(move || Tensor::from(values).cast(T::DTYPE))
        .limit(size_of_val(values), values.len() * size_of::<T>()))
}
