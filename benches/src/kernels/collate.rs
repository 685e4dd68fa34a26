//! Samples to one padded batch.

use std::{array, iter};

use anyhow::Result;
use ndarray::{Array2, Array3};
use tensorfeed::{
    collate::{Padded, Rule, pad, pad_into, pad_with},
    tensor::{AsTensor, DType, Tensor},
};

use crate::{
    bench::Bench,
    plain::{make_room, pad_rows, widened},
    row::Row,
};

/// Token ids as a tokenizer gives them, to the ids and mask that a model takes.
pub(super) fn text(bench: &mut Bench, rows: usize) -> Result<Row> {
    let data = &mut bench.data;
    let lengths: Vec<_> = (0..rows).map(|_| data.length(90.0, 0.8, 1..=512)).collect();
    let texts: Vec<_> = lengths.iter().map(|&length| data.values(length, 1..=30_521_u32)).collect();
    bench.share("values", texts.iter().flatten())?;
    bench.share("lengths", &lengths)?;
    let cells = rows * lengths.iter().max().unwrap_or(&0);
    let rule = Rule::pad().dtype(DType::I64);
    bench
        .race()
        .ours_into(|(ids, mask): &mut (Padded, Tensor)| {
            pad_into(&texts, &rule, ids)?;
            ids.mask_into(DType::I64, mask)
        })
        .ours(|| pad::<i64>(&texts).and_then(|ids| ids.mask::<i64>().map(|mask| (ids, mask))))
        .rust_loops(|(ids, mask): &mut (Vec<i64>, Vec<i64>)| {
            pad_rows(texts.iter().map(|text| widened(text)), ids);
            pad_rows(texts.iter().map(|text| iter::repeat_n(1, text.len())), mask);
        })
        .limit(4 * lengths.iter().sum::<usize>(), 2 * 8 * cells)
        .run()
}

/// Waveforms of 2 to 16 seconds at 16 kHz.
pub(super) fn audio(bench: &mut Bench) -> Result<Row> {
    let lengths = bench.data.values(32, 2 * 16_000..=16 * 16_000);
    let draw = |&length| bench.data.values(length, -1.0..=1.0_f32);
    let waves: Vec<_> = lengths.iter().map(draw).collect();
    floats(bench, &waves, &Vec::from_iter(waves.iter().map(Vec::as_slice)), &[])
}

/// Filter banks of 200 to 1,600 frames.
pub(super) fn features(bench: &mut Bench) -> Result<Row> {
    const BINS: usize = 80;
    let lengths = bench.data.values(64, 200..=1600);
    let draw = |&length| {
        Array2::from_shape_vec((length, BINS), bench.data.values(length * BINS, -20.0..=20.0_f32))
    };
    let banks = lengths.iter().map(draw).collect::<Result<Vec<_>, _>>()?;
    floats(
        bench,
        &banks,
        &Vec::from_iter(banks.iter().filter_map(|array| array.as_slice())),
        &[BINS],
    )
}

/// Samples that need no cast, whose steps have the shape `frame`. `rows` are their elements.
fn floats(
    bench: &Bench,
    samples: &[impl AsTensor + Sync],
    rows: &[&[f32]],
    frame: &[usize],
) -> Result<Row> {
    let frame_size: usize = frame.iter().product();
    let sizes = || rows.iter().map(|row| row.len());
    bench.share("values", rows.iter().copied().flatten())?;
    bench.share("lengths", &Vec::from_iter(sizes().map(|size| size / frame_size)))?;
    bench.share("frame", frame)?;
    let rule = Rule::pad();
    bench
        .race()
        .ours_into(|out| pad_into(samples, &rule, out))
        .ours(|| pad::<f32>(samples))
        .rust_loops(move |out: &mut Vec<f32>| {
            let width = sizes().max().unwrap_or(0);
            make_room(out, rows.len() * width);
            for row in rows {
                out.extend_from_slice(row);
                out.resize(out.len() + width - row.len(), 0.0);
            }
        })
        .limit(4 * sizes().sum::<usize>(), 4 * rows.len() * sizes().max().unwrap_or(0))
        .run()
}

/// Decoded RGB images, to normalised planes.
pub(super) fn images(bench: &mut Bench) -> Result<Row> {
    const SHAPE: [usize; 3] = [224, 224, 3];
    const SIZE: usize = SHAPE[0] * SHAPE[1] * SHAPE[2];
    const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
    const STD: [f32; 3] = [0.229, 0.224, 0.225];
    let scale = STD.map(|std| 1.0 / (255.0 * std));
    let shift: [f32; 3] = array::from_fn(|channel| -MEAN[channel] / STD[channel]);

    let count = bench.data.about(32);
    let draw = |_| Array3::from_shape_vec(SHAPE, bench.data.values(SIZE, 0..=u8::MAX));
    let images = (0..count).map(draw).collect::<Result<Vec<_>, _>>()?;
    bench.share("values", images.iter().flatten())?;
    bench.share("shape", &SHAPE)?;
    bench.share("scale", &scale)?;
    bench.share("shift", &shift)?;
    let rule = Rule::pad().dtype(DType::F32).order([2, 0, 1]);
    let rule = rule.normalize(2, 255.0, MEAN.map(f64::from), STD.map(f64::from));
    bench
        .race()
        .tolerance(1e-5)
        .ours_into(|out| pad_into(&images, &rule, out))
        .ours(|| pad_with::<f32>(&images, &rule))
        .rust_loops(|out: &mut Vec<f32>| {
            make_room(out, count * SIZE);
            for image in images.iter().filter_map(|array| array.as_slice()) {
                for channel in 0..3 {
                    let (scale, shift) = (scale[channel], shift[channel]);
                    let pixels = image.as_chunks::<3>().0.iter();
                    out.extend(pixels.map(|pixel| f32::from(pixel[channel]) * scale + shift));
                }
            }
        })
        .limit(count * SIZE, 4 * count * SIZE)
        .run()
}
