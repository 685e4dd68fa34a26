//! Padding against a reference that works out each output element on its own.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use tensorfeed_collate::ndarray::{Array1, Array2, Array3, arr0, array};
use tensorfeed_collate::{
    CastMode, DType, PadMode, Padded, Rule, Scalar, Side, Tensor, pad, pad_into, pad_with, unpad,
};

use crate::support::{Layout, config, dtypes, element, layout, row, tensor_of};

#[derive(Clone, Debug)]
enum Width {
    Longest,
    Fixed(usize),
    Multiple(usize),
    OneOf(Vec<usize>),
    AtMost(usize),
}

#[derive(Clone, Debug)]
struct Case {
    dtypes: (DType, DType),
    rows: Vec<(Vec<usize>, Layout)>,
    ragged: Vec<usize>,
    order: Option<Vec<usize>>,
    time_major: bool,
    width: Width,
    side: Side,
    cut: Option<Side>,
    mode: PadMode,
}

fn case() -> impl Strategy<Value = Case> {
    let size = || prop_oneof![1 => Just(0), 12 => 1..5_usize];
    let side = || select(&[Side::Left, Side::Right]);
    let width = prop_oneof![
        Just(Width::Longest),
        (0..7_usize).prop_map(Width::Fixed),
        (1..5_usize).prop_map(Width::Multiple),
        vec(0..8_usize, 1..4).prop_map(Width::OneOf),
        (0..6_usize).prop_map(Width::AtMost),
    ];
    use PadMode::{Constant, Edge, Reflect, Wrap};
    let mode = select(&[Constant, Constant, Edge, Reflect, Wrap]);
    let shapes = prop_oneof![8 => 1..=3_usize, 1 => 4..=6_usize].prop_flat_map(move |rank| {
        let axes = Vec::from_iter(0..rank);
        let shape = move || vec(size().prop_map(move |size| size.min(12 / rank)), rank);
        let ragged = subsequence(axes.clone(), 1..=rank.min(2)).prop_shuffle();
        (vec((shape(), layout()), 1..5), ragged, option::of(Just(axes).prop_shuffle()))
    });
    (dtypes(), shapes, any::<bool>(), width, side(), option::weighted(0.7, side()), mode).prop_map(
        |(dtypes, (mut rows, ragged, order), time_major, width, side, cut, mode)| {
            let first = rows[0].0.clone();
            for axis in (0..first.len()).filter(|axis| !ragged.contains(axis)) {
                rows.iter_mut().for_each(|(shape, _)| shape[axis] = first[axis]);
            }
            Case { dtypes, rows, ragged, order, time_major, width, side, cut, mode }
        },
    )
}

impl Case {
    fn pad_value(&self) -> Scalar {
        element(self.dtypes.1, 7, &[])
    }

    fn rule(&self) -> Rule {
        // Every other axis is counted from the end.
        let rank = self.rows[0].0.len() as isize;
        let signed = |&axis: &usize| axis as isize - axis as isize % 2 * rank;
        let mut rule = Rule::pad().dtype(self.dtypes.1).value(self.pad_value());
        rule = rule.axes(self.ragged.iter().map(signed)).side(self.side).mode(self.mode);
        rule = self.order.iter().fold(rule, |rule, order| rule.order(order.iter().map(signed)));
        rule = self.cut.into_iter().fold(rule, Rule::cut);
        rule = if self.time_major { rule.time_major() } else { rule };
        match self.width.clone() {
            Width::Longest => rule,
            Width::Fixed(width) => rule.width(width),
            Width::Multiple(multiple) => rule.multiple(multiple),
            Width::OneOf(widths) => rule.widths(widths),
            Width::AtMost(width) => rule.max_width(width),
        }
    }

    fn width(&self, axis: usize) -> usize {
        let longest = self.rows.iter().map(|(shape, _)| shape[axis]).max().unwrap();
        match &self.width {
            _ if !self.ragged.contains(&axis) => longest,
            Width::Longest => longest,
            Width::Fixed(width) => *width,
            Width::Multiple(multiple) => longest.div_ceil(*multiple) * multiple,
            Width::OneOf(widths) => (longest..8)
                .find(|width| widths.contains(width))
                .unwrap_or(*widths.iter().max().unwrap()),
            Width::AtMost(width) => longest.min(*width),
        }
    }

    fn length(&self, sample: usize, axis: usize) -> usize {
        self.rows[sample].0[axis].min(self.width(axis))
    }

    fn first_refused(&self) -> Option<usize> {
        self.rows.iter().position(|(shape, _)| {
            shape.iter().enumerate().any(|(axis, &size)| {
                let width = self.width(axis);
                (size > width && self.cut.is_none())
                    || (size == 0 && width > 0 && self.mode != PadMode::Constant)
            })
        })
    }

    /// The input axis behind each output axis, and `None` for the batch axis.
    fn output_axes(&self) -> Vec<Option<usize>> {
        let order = self.order.clone().unwrap_or((0..self.rows[0].0.len()).collect());
        let mut axes = Vec::from_iter([None].into_iter().chain(order.into_iter().map(Some)));
        if self.time_major {
            axes.retain(|&axis| axis != Some(self.ragged[0]));
            axes.insert(0, Some(self.ragged[0]));
        }
        axes
    }

    /// A tensor over the batch axis and the `kept` axes. `cell` gets the sample, and for each input
    /// axis the distance from the sample's first real element.
    fn expect(
        &self,
        dtype: DType,
        kept: impl Fn(usize) -> bool,
        cell: impl Fn(usize, &[isize]) -> Scalar,
    ) -> Tensor<'static> {
        let mut axes = self.output_axes();
        axes.retain(|axis| axis.is_none_or(&kept));
        let size = |axis: &Option<usize>| axis.map_or(self.rows.len(), |axis| self.width(axis));
        tensor_of(dtype, &Vec::from_iter(axes.iter().map(size)), |index| {
            let sample = index[axes.iter().position(Option::is_none).unwrap()];
            let mut offsets = vec![0; self.rows[0].0.len()];
            for (axis, &index) in axes.iter().zip(index) {
                if let &Some(axis) = axis {
                    let padding = self.width(axis) - self.length(sample, axis);
                    let before = if self.side == Side::Left { padding } else { 0 };
                    offsets[axis] = index as isize - before as isize;
                }
            }
            cell(sample, &offsets)
        })
    }

    fn is_real(&self, sample: usize, axis: usize, offset: isize) -> bool {
        (0..self.length(sample, axis) as isize).contains(&offset)
    }

    fn source(&self, sample: usize, axis: usize, mut offset: isize) -> Option<usize> {
        let length = self.length(sample, axis) as isize;
        while !self.is_real(sample, axis, offset) {
            offset = match self.mode {
                PadMode::Constant => return None,
                PadMode::Reflect if length > 1 && offset < 0 => -offset,
                PadMode::Reflect if length > 1 => 2 * (length - 1) - offset,
                PadMode::Wrap => offset - offset.signum() * length,
                _ => offset.clamp(0, length - 1),
            };
        }
        let lost = self.rows[sample].0[axis] - length as usize;
        Some(offset as usize + if self.cut == Some(Side::Left) { lost } else { 0 })
    }

    fn data(&self, sample: usize, offsets: &[isize]) -> Scalar {
        let sources = offsets.iter().enumerate().map(|(axis, &at)| self.source(sample, axis, at));
        match sources.collect::<Option<Vec<_>>>() {
            Some(index) => element(self.dtypes.0, sample, &index),
            None => self.pad_value(),
        }
    }

    fn unpadded(&self, sample: usize) -> Tensor<'static> {
        let axes = Vec::from_iter(self.output_axes().into_iter().flatten());
        let shape = Vec::from_iter(axes.iter().map(|&axis| self.length(sample, axis)));
        tensor_of(self.dtypes.1, &shape, |index| {
            let mut offsets = vec![0; axes.len()];
            axes.iter().zip(index).for_each(|(&axis, &index)| offsets[axis] = index as isize);
            self.data(sample, &offsets)
        })
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn matches_the_reference(case in case(), dtype in select(&DType::ALL[1..13])) {
        let rows = case.rows.iter().enumerate();
        let rows = rows.map(|(sample, (shape, layout))| row(case.dtypes.0, sample, shape, *layout));
        let (rule, mut padded, mut out) = (case.rule(), Padded::default(), Tensor::default());
        let result = pad_into(&Vec::from_iter(rows), &rule, &mut padded);
        prop_assert_eq!(result.as_ref().err().map(|error| error.sample().unwrap()), case.first_refused());
        if result.is_err() {
            prop_assert!(padded.data().is_empty() && padded.lengths().is_empty());
            return Ok(());
        }
        let (samples, time) = (0..case.rows.len(), case.ragged[0]);
        prop_assert_eq!(padded.data(), &case.expect(case.dtypes.1, |_| true, |s, at| case.data(s, at)));
        prop_assert_eq!(padded.rows()?, Vec::from_iter(samples.clone().map(|s| case.unpadded(s))));
        prop_assert_eq!(padded.lengths(), Vec::from_iter(samples.map(|s| case.length(s, time))));
        prop_assert_eq!(case.output_axes()[padded.time_axis()], Some(time));
        prop_assert_eq!(case.output_axes()[padded.batch_axis()], None);

        let longest = case.rows.iter().map(|(shape, _)| shape[time]).max().unwrap();
        prop_assert_eq!(rule.width_for(longest), padded.width());

        padded.mask_into(dtype, &mut out)?;
        prop_assert_eq!(&out, &case.expect(dtype, |axis| case.ragged.contains(&axis), |sample, at| {
            case.ragged.iter().all(|&axis| case.is_real(sample, axis, at[axis])).into()
        }));
        padded.positions_into(2, dtype, &mut out)?;
        prop_assert_eq!(&out, &case.expect(dtype, |axis| axis == time, |sample, at| {
            if case.is_real(sample, time, at[time]) { at[time] + 2 } else { 0 }.into()
        }));
    }
}

#[test]
fn a_batch_large_enough_for_threads_is_the_same() {
    let rows = Vec::from_iter((0..300).map(|sample| Vec::from_iter(1..=sample * 7 % 2003_u32)));
    for rule in [Rule::pad().side(Side::Left), Rule::pad().side(Side::Left).time_major()] {
        let padded = pad_with::<i64>(&rows, &rule).unwrap();
        let shape = (rows.len(), padded.width());
        let ids = Array2::from_shape_fn(shape, |(sample, time)| {
            (time + 1 + rows[sample].len()).saturating_sub(padded.width()) as i64
        });
        let ids = if padded.batch_axis() == 1 { ids.reversed_axes() } else { ids }.into_dyn();
        assert!(padded.data() == ids);
        assert!(padded.mask::<i64>().unwrap() == ids.mapv(|id| id.min(1)));
        assert!(padded.positions::<i64>().unwrap() == ids.mapv(|id| (id - 1).max(0)));
    }
}

#[test]
fn takes_the_types_that_users_hold() {
    let expected = array![[1, 2], [3, 0]].into_dyn();
    let (arrays, slices) = ([array![1u8, 2], array![3]], [&[1u8, 2][..], &[3]]);
    assert_eq!(pad::<i64>(&arrays).unwrap().data(), expected);
    assert_eq!(pad::<i64>(slices).unwrap().data(), expected);
    assert_eq!(pad::<i64>([0, 1].map(|index| &arrays[index])).unwrap().data(), expected);
    assert_eq!(pad::<i64>(&[vec![1usize, 2], vec![3]]).unwrap().data(), expected);
    let one = arr0(5u8);
    let repeated = [one.broadcast(2).unwrap(), one.broadcast(1).unwrap()];
    assert_eq!(pad::<u8>(&repeated).unwrap().into_vec(), [5, 5, 5, 0]);
    assert_eq!(pad::<String>(&[vec!["a"], vec![]]).unwrap().into_vec(), ["a", ""]);
}

#[test]
fn the_data_leaves_without_a_copy() {
    let padded = pad::<f32>(&[vec![1.0f32], vec![]]).unwrap();
    let address = padded.data().as_ptr();
    assert_eq!(padded.rows().unwrap()[0].as_slice::<f32>().unwrap().as_ptr(), address);
    let values = padded.into_vec();
    assert_eq!(values.as_ptr(), address);
}

#[test]
fn a_real_value_equal_to_the_pad_value_is_not_masked() {
    let padded = pad_with::<i64>(&[vec![5, 2], vec![5, 6, 2]], &Rule::pad().value(2)).unwrap();
    assert_eq!(padded.mask::<u8>().unwrap(), array![[1, 1, 0], [1, 1, 1]].into_dyn());
}

#[test]
fn relative_lengths_are_shares_of_the_width_and_zero_without_one() {
    let padded = pad_with::<u8>(&[vec![1], vec![1, 1]], &Rule::pad().width(3)).unwrap();
    assert_eq!(padded.relative_lengths(), [1.0 / 3.0, 2.0 / 3.0]);
    let padded = pad::<u8>(&[[0u8; 0], []]).unwrap();
    assert_eq!((padded.data().shape(), padded.relative_lengths()), (&[2, 0][..], vec![0.0, 0.0]));
}

#[test]
fn images_are_normalised_and_their_padding_is_not() {
    let image =
        |width| Array3::from_shape_fn((2, width, 3), |(y, x, c)| (90 * y + 9 * x + c) as u8);
    let (mean, std) = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);
    let rule = Rule::pad().axes([0, 1]).shape([Some(3), None, Some(3)]).value(-9);
    let rule = rule.order([2, 0, 1]).normalize(-1, 255.0, mean, std);
    let images = [image(4), image(1)];
    let data = pad_with::<f32>(&images, &rule).unwrap().into_data();
    assert_eq!(data.shape(), [2, 3, 3, 4]);
    for (at, &found) in data.indexed_iter() {
        let normalised = |&pixel| (f64::from(pixel) / 255.0 - mean[at[1]]) / std[at[1]];
        let expected = images[at[0]].get((at[2], at[3], at[1])).map_or(-9.0, normalised);
        assert!((f64::from(found) - expected).abs() < 1e-5, "{found} at {at:?}");
    }
}

#[test]
fn a_lossy_cast_is_asked_for_by_name() {
    let rows = [vec![1.9, 300.0], vec![-1.0]];
    assert!(pad::<u8>(&rows).is_err());
    let rule = Rule::pad().cast(CastMode::Lossy);
    assert_eq!(pad_with::<u8>(&rows, &rule).unwrap().into_vec(), [1, 255, 0, 0]);
    assert!(pad_with::<u8>(&rows, &rule.value(1.5)).is_err());
}

#[test]
fn outputs_are_unpadded_on_any_axis_and_from_nested_lists() {
    let output = Array3::from_shape_fn((2, 1, 3), |(sample, _, time)| (10 * sample + time) as u8);
    let rows = unpad(&output, -1, &[1, 2], Side::Left).unwrap();
    assert_eq!(rows, [Tensor::from(array![[2u8]]), array![[11u8, 12]].into()]);
    assert!(rows.iter().all(Tensor::is_borrowed));

    let padded = pad::<u8>(&[Array1::<u8>::zeros(2), Array1::zeros(1)]).unwrap();
    let nested = vec![vec![1, 2], vec![3, 4]];
    assert_eq!(padded.unpad(&nested).unwrap(), [Tensor::from(&[1, 2]), Tensor::from(&[3])]);
}

#[test]
fn a_rule_takes_a_dtype_only_if_it_has_none_and_tells_its_geometry() {
    assert_eq!(Rule::stack().or_dtype(DType::I64), Rule::stack().dtype(DType::I64));
    assert_eq!(Rule::pad().dtype(DType::U8).or_dtype(DType::I64), Rule::pad().dtype(DType::U8));
    assert_eq!(Rule::pad().axes([-1]).shape([None, Some(9)]).width_for(3), 9);
    assert_eq!((Rule::list().pads(), Rule::list().ragged_axes()), (false, &[][..]));
}
