//! Inputs that fill several tiles, are shared between threads, or are written past the cache.

use rayon::ThreadPoolBuilder;
use tensorfeed_core_tensor::kernel::Work;
use tensorfeed_core_tensor::ndarray::{Array2, Array3, s};
use tensorfeed_core_tensor::{CastMode, DType, Frame, Side, StackAxis, Tensor, TensorError};

use crate::frames::{assert_outcome, check_join, check_place, check_stack};
use crate::generate::cases;
use crate::reference::Rule;

/// The smallest job that threads share.
fn parallel_bytes() -> usize {
    (0..).step_by(1024).find(|&bytes| Work::bytes(bytes).is_large()).unwrap()
}

fn on_threads(count: usize, job: impl FnOnce() + Send) {
    ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(job);
}

#[test]
fn blocks_span_several_tiles() {
    let shapes: [&[usize]; 7] =
        [&[63, 65], &[129, 136], &[264, 71], &[17, 1031], &[3, 5500], &[4200, 4], &[9, 65, 33]];
    let mut out = Tensor::default();
    cases(100, |draw| {
        let dtype = draw.pick(&[DType::U8, DType::F16, DType::F32, DType::I64, DType::Str]);
        let (shape, to) = (draw.pick(&shapes), draw.target(dtype));
        let input = draw.input(dtype, to, shape);
        let rule =
            Rule { order: draw.order(shape.len()), ..Rule::cast(to, shape, CastMode::Checked) };
        let result = rule.frame().place_into(&input.tensor(), &mut out);
        assert_outcome(result, &out, rule.place(&input.plain), &(&input, &rule));
    });
}

#[test]
fn threads_share_any_frame() {
    let len = parallel_bytes() / 10;
    let shapes: [&[usize]; 4] = [&[len], &[len / 301, 301], &[2, len / 2], &[len / 150, 50, 3]];
    let mut out = Tensor::default();
    cases(30, |draw| {
        let (from, mut shape) = (draw.pick(&[DType::I64, DType::F64]), draw.pick(&shapes).to_vec());
        on_threads(draw.pick(&[2, 3, 8]), || {
            let count = draw.pick(&[1, 2, 5, 40]).min(shape[0]);
            shape[0] /= count;
            match count {
                1 => check_place(draw, from, &shape, &mut out),
                _ if draw.one_in(3) => check_join(draw, from, (2 * count, &shape), &mut out),
                _ => check_stack(draw, from, (count, &shape), &mut out),
            }
        });
    });
}

#[test]
fn the_first_failure_is_reported_on_both_sides_of_the_thread_boundary() {
    let boundary = parallel_bytes() / 12;
    for len in [boundary - 1, boundary + 1, 5 * boundary] {
        let mut values: Vec<i64> = (0..len as i64).collect();
        let narrow = Tensor::from(&values).cast(DType::I32).unwrap().into_vec::<i32>().unwrap();
        assert!(narrow.into_iter().eq(0..len as i32));
        for at in [len - 1, len / 2 + 1, len / 2 - 1, 5000, 0] {
            values[at] = i64::MAX;
            let error =
                TensorError::Inexact { value: i64::MAX.into(), index: vec![at], dtype: DType::I32 };
            assert_eq!(Tensor::from(&values).cast(DType::I32), Err(error));
        }
    }
}

#[test]
fn work_is_split_into_ordered_parts() {
    for threads in [1, 2, 7] {
        on_threads(threads, || {
            for (len, unit) in
                [(0, 1), (1, 1), (1000, 1), (1000, 64), (1000, 5000), (usize::MAX, 3)]
            {
                let parts = Work::bytes(usize::MAX).unit(unit).map(len, |range| range);
                let end = parts.iter().fold(0, |start, part| {
                    assert!(part.start == start && start % unit == 0, "{parts:?}");
                    part.end
                });
                assert_eq!((end, parts.len() > 1), (len, threads > 1 && len > unit));
            }
        });
    }
    assert_eq!(Work::SMALL.map(10, |_| std::thread::current().id()), [std::thread::current().id()]);
}

/// The elements of the smallest output of `u64` that is written past the cache.
const STREAMED: usize = (40 << 20) / 8;

#[test]
fn streamed_rows_start_and_end_anywhere_in_a_cache_line() {
    const WIDTH: usize = 2063;
    let values: Vec<u64> = (0..WIDTH as u64).collect();
    let narrow: Vec<u32> = (0..WIDTH as u32).collect();
    let mut out = Tensor::default();
    // One thread streams all of this output, and several only its padding.
    let sides = [(STREAMED / WIDTH, Side::Right), (STREAMED / WIDTH + 1, Side::Left)];
    for (threads, (count, side)) in sides.into_iter().flat_map(|it| [(1, it), (2, it)]) {
        let row = |row: usize| match row % WIDTH {
            len if row.is_multiple_of(3) => Tensor::from(&narrow[..len]),
            len => Tensor::from(&values[..len]),
        };
        let frame = Frame::new(DType::U64, &[WIDTH]).side(side).pad_value(&7.into()).unwrap();
        let rows = Vec::from_iter((0..count).map(row));
        on_threads(threads, || frame.stack_into(&rows, StackAxis::First, &mut out).unwrap());
        for (row, found) in out.as_slice::<u64>().unwrap().chunks(WIDTH).enumerate() {
            let (mut expected, len) = (vec![7; WIDTH], row % WIDTH);
            expected[side.before(WIDTH - len)..][..len].copy_from_slice(&values[..len]);
            assert!(found == expected, "row {row}");
        }
    }
}

#[test]
fn a_streamed_transposition_loses_nothing() {
    let (height, width) = (STREAMED / 1500 + 1, 1500);
    let values = Array2::from_shape_vec((width, height), (0..(height * width) as u64).collect());
    let values = values.unwrap();
    let found = Tensor::from(values.slice(s![..;-1, ..]).t()).to_vec::<u64>().unwrap();
    for (row, found) in found.chunks(width).enumerate() {
        assert!(found.iter().rev().copied().eq((row as u64..).step_by(height).take(width)));
    }
}

#[test]
fn a_streaming_writer_reads_back_bytes_at_any_offset() {
    let bytes: Vec<u8> = (0..=255).cycle().take(9000).collect();
    let mut out = Tensor::default();
    let result = out.write(&[8 * STREAMED], Work::SMALL, |range, writer| {
        let mut expected = Vec::<u8>::new();
        for len in (1000..1100).chain([0, 9000]) {
            writer.copy(&bytes[..len]);
            writer.fill(&9, len + 1);
            expected.extend(bytes[..len].iter().chain(&vec![9; len + 1]));
        }
        assert!(writer.written() == expected);
        writer.fill(&1, range.len() - expected.len());
        Ok::<(), TensorError>(())
    });
    assert_eq!((result, out.get(&[8 * STREAMED - 1])), (Ok(()), Some(1.into())));
}

#[test]
fn a_long_run_is_cast_whole_and_its_first_failure_is_found() {
    // The first is read in several streams, and the second is written past the cache.
    for len in [100_003, STREAMED + 3] {
        let mut values = Vec::from_iter(0..len as i64);
        let cast = Tensor::from(&values).cast(DType::U64).unwrap();
        assert!(cast.as_slice::<u64>().unwrap().iter().copied().eq(0..len as u64));

        // The second stream meets its failure before the first does.
        let first = len / 5;
        (values[first], values[len / 4 + 99]) = (-1, -2);
        let error = Tensor::from(&values).cast(DType::U64).unwrap_err();
        assert_eq!(error.to_string(), format!("-1 at index [{first}] does not fit u64"));
    }
}

#[test]
fn a_vast_narrowing_cast_keeps_odd_values_and_finds_its_first_failure() {
    let len = (40 << 20) / 12 + 3;
    let mut floats = Vec::from_iter((0..len).map(|at| at as f64 + 0.1));
    (floats[len / 3], floats[len / 2 + 7]) = (f64::NAN, f64::NEG_INFINITY);
    let mut integers = Vec::from_iter((0..len as i64).map(|at| (at - len as i64 / 2) * 1000));
    // The offset moves the output within its cache line.
    let mut out = vec![0f32; len + 1];
    Tensor::from(&floats).cast_to_slice(&mut out[1..]).unwrap();
    assert!(out[1..].iter().zip(&floats).all(|(a, &b)| a.to_bits() == (b as f32).to_bits()));
    let narrow = Tensor::from(&integers).cast(DType::I32).unwrap().into_vec::<i32>().unwrap();
    assert!(narrow.into_iter().map(i64::from).eq(integers.iter().copied()));

    let at = len / 5;
    (floats[at], integers[at]) = (-1e39, 1 << 31);
    for (tensor, dtype) in [(Tensor::from(&floats), DType::F32), ((&integers).into(), DType::I32)] {
        let error =
            TensorError::Inexact { value: tensor.get(&[at]).unwrap(), index: vec![at], dtype };
        assert_eq!(tensor.cast(dtype), Err(error));
    }
}

#[test]
fn pixels_become_planes_at_any_width_and_with_terms_on_any_axis() {
    for (height, width) in (14..=50).map(|width| (2, width)).chain([(301, 299)]) {
        let image =
            Array3::from_shape_fn((height, width, 3), |(y, x, c)| (31 * y + 7 * x + 90 * c) as u8);
        for (gap, axis) in [0, 3].into_iter().flat_map(|gap| (0..4).map(move |axis| (gap, axis))) {
            let mut frame =
                Frame::new(DType::F32, &[height, width + gap, 3]).order(&[2, 0, 1]).unwrap();
            if let Some(&count) = [height, width + gap, 3].get(axis) {
                let terms = Vec::from_iter((0..count).map(|at| at as f64 + 0.3));
                frame = frame.scale(axis as isize, &terms, &terms).unwrap();
            }
            let expected = Array3::from_shape_fn((3, height, width + gap), |(c, y, x)| {
                let term = [y, x, c].get(axis).map(|&at| (at as f64 + 0.3) as f32);
                let scaled = |value: f32| term.map_or(value, |term| value * term + term);
                image.get((y, x, c)).map_or(0.0, |&value| scaled(value.into()))
            });
            let found = frame.place(&Tensor::from(&image)).unwrap();
            assert!(found == Tensor::from(expected), "{height} by {width} + {gap}, axis {axis}");
        }
    }
}

#[test]
fn a_copy_is_right_at_any_distance_within_a_page() {
    let bytes: Vec<u8> = (0..=250).cycle().take(4096 + 5000).collect();
    let mut out = Tensor::default();
    for start in 0..4096 {
        let part = &bytes[start..start + 5000];
        Tensor::from(part).cast_into(DType::U8, CastMode::Checked, &mut out).unwrap();
        assert!(out.as_slice::<u8>().unwrap() == part);
    }
}
