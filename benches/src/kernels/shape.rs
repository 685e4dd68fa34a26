//! Changes of layout and shape.

use std::{hint::black_box, iter};

use anyhow::Result;
use ndarray::{ArrayView2, ArrayView3};
use tensorfeed::{
    shape::{self, Operand, broadcast},
    tensor::{CastMode, DType, Tensor},
};

use crate::{bench::Bench, data::Data, output::Output, race::Role, row::Row};

/// A transposed view, made contiguous.
pub(super) fn transpose(bench: &mut Bench) -> Result<Row> {
    // Not a power of two, whose columns would share a few cache sets.
    const TILE: usize = 144;
    let (rows, columns) = (bench.data.about(2048), bench.data.about(2048));
    let values = bench.data.values(rows * columns, -1.0..=1.0_f32);
    bench.share("values", &values)?;
    bench.share("shape", &[rows, columns])?;
    let view = Tensor::from(ArrayView2::from_shape((rows, columns), &values)?.reversed_axes());
    bench
        .race()
        .ours_into(|out| view.cast_into(DType::F32, CastMode::Checked, out))
        .ours(|| view.contiguous())
        .rust_loops(|out: &mut Vec<f32>| {
            if out.len() != values.len() {
                *out = vec![0.0; values.len()];
            }
            // Through a tile on the stack, so that memory is read and written in whole lines.
            let mut tile = [[0.0; TILE]; TILE];
            for left in (0..columns).step_by(TILE) {
                for top in (0..rows).step_by(TILE) {
                    let (height, width) = (TILE.min(rows - top), TILE.min(columns - left));
                    for (row, line) in tile.iter_mut().enumerate().take(height) {
                        line[..width]
                            .copy_from_slice(&values[(top + row) * columns + left..][..width]);
                    }
                    for column in 0..width {
                        let cells = &mut out[(left + column) * rows + top..][..height];
                        iter::zip(cells, &tile).for_each(|(cell, line)| *cell = line[column]);
                    }
                }
            }
        })
        .limit(4 * values.len(), 4 * values.len())
        .run()
}

/// The gradient of a bias.
pub(super) fn sum_to(bench: &mut Bench) -> Result<Row> {
    const WIDTH: usize = 768;
    let shape = [bench.data.about(64), bench.data.about(512), WIDTH];
    let values = bench.data.values(shape.iter().product(), -1.0..=1.0_f32);
    bench.share("values", &values)?;
    bench.share("width", &[WIDTH])?;
    let gradient = ArrayView3::from_shape(shape, &values)?;
    bench
        .race()
        // Sums are about 100, and a row that is left out moves half of them by more than 0.5.
        .tolerance(0.02)
        .ours_into(|out| shape::sum_to_into(&gradient, &[WIDTH], out))
        .ours(|| shape::sum_to(&gradient, &[WIDTH]))
        .rust_loops(|out: &mut Vec<f32>| {
            out.clear();
            out.resize(WIDTH, 0.0);
            for row in values.chunks_exact(WIDTH) {
                iter::zip(&mut *out, row).for_each(|(sum, value)| *sum += value);
            }
        })
        .limit(4 * values.len(), 4 * WIDTH)
        .run()
}

/// The output's shape and, operand after operand, aligned shapes, tiles and axes to reduce.
type FlatPlan = ((Vec<usize>, Vec<usize>), (Vec<usize>, Vec<usize>));

/// Plans for many sets of shapes in turn, so that the processor cannot learn one by heart.
pub(super) fn broadcast_plan(bench: &mut Bench) -> Result<Row> {
    let cases: Vec<_> = (0..64).map(|_| compatible_shapes(&mut bench.data)).collect();
    bench.share("cases", &serde_json::to_vec(&cases)?)?;
    let cases: Vec<Vec<&[usize]>> =
        cases.iter().map(|shapes| shapes.iter().map(Vec::as_slice).collect()).collect();
    let plans: Vec<_> = cases.iter().filter_map(|shapes| plan_in_vecs(shapes)).collect();
    let sizes_read = cases.iter().flatten().map(|shape| shape.len()).sum::<usize>();
    let sizes_written = plans.numbers().len();
    bench
        .race()
        .inputs(cases.len())
        .enter(
            Role::Ours,
            cases.iter().map(|shapes| our_plan(shapes)).collect::<Result<Vec<_>>>(),
            || {
                cases.iter().for_each(|shapes| _ = black_box(&broadcast(shapes)));
            },
        )
        .enter(Role::Rival("rust-vecs"), Ok(plans), || {
            cases.iter().for_each(|shapes| _ = black_box(&plan_in_vecs(shapes)));
        })
        .limit(8 * sizes_read, 8 * sizes_written)
        .run()
}

/// Two or three shapes of rank 1 to 4.
fn compatible_shapes(data: &mut Data) -> Vec<Vec<usize>> {
    let sizes = data.values(4, 2..=512);
    let count = data.value(2..=3);
    let shape = |_| {
        let sizes = &sizes[data.value(0..=3)..];
        sizes.iter().map(|&size| if data.value(0..=2) == 0 { 1 } else { size }).collect()
    };
    (0..count).map(shape).collect()
}

fn our_plan(shapes: &[&[usize]]) -> Result<FlatPlan> {
    let plan = broadcast(shapes)?;
    let operands = || plan.operands();
    let aligned = operands().flat_map(Operand::aligned).copied().collect();
    let tiles = operands().flat_map(Operand::tiles).copied().collect();
    let reduce_axes = operands().flat_map(Operand::reduce_axes).collect();
    Ok(((plan.shape().to_vec(), aligned), (tiles, reduce_axes)))
}

fn plan_in_vecs(shapes: &[&[usize]]) -> Option<FlatPlan> {
    let rank = shapes.iter().map(|shape| shape.len()).max()?;
    let mut output = vec![1; rank];
    for shape in shapes {
        for (size, &own) in output[rank - shape.len()..].iter_mut().zip(*shape) {
            match own {
                1 => {}
                _ if *size == 1 || *size == own => *size = own,
                _ => return None,
            }
        }
    }
    let [mut aligned, mut tiles, mut reduce_axes] =
        [(); 3].map(|()| Vec::with_capacity(rank * shapes.len()));
    for shape in shapes {
        let sizes = iter::repeat_n(1, rank - shape.len()).chain(shape.iter().copied());
        for (axis, (own, &size)) in sizes.zip(&output).enumerate() {
            aligned.push(own);
            tiles.push(if own == size { 1 } else { size });
            if own != size {
                reduce_axes.push(axis);
            }
        }
    }
    Some(((output, aligned), (tiles, reduce_axes)))
}
