//! From a rule and the tensors of one field, to the frame that they are stacked through.

use std::iter;

use tensorfeed_core_tensor::kernel::{RowFormat, Sequences, dims};
use tensorfeed_core_tensor::{
    CastMode, DType, Dims, Frame, StackAxis, Tensor, TensorError, resolve_axis,
};
use tensorfeed_validate::TensorSpec;

use crate::columns::Values;
use crate::padding::RaggedAxis;
use crate::settings::{Scale, Settings, check_axes};
use crate::{CollateCause, CollateError, Padded, Rule};

/// A checked rule, with what the rest of the batch and the model add to it.
#[derive(Clone, Copy)]
pub(crate) struct Stacker<'a> {
    pub(crate) rule: &'a Rule,
    /// The output's dtype, if the rule, the caller or the signature names one.
    pub(crate) dtype: Option<DType>,
    /// What the model takes, batch axis included.
    pub(crate) spec: Option<&'a TensorSpec>,
    pub(crate) leader: Option<&'a Leader<'a>>,
}

/// The field that another one is like, once it is padded.
pub(crate) struct Leader<'a> {
    pub(crate) key: &'a str,
    pub(crate) rule: &'a Rule,
    pub(crate) values: &'a Values<'a>,
    pub(crate) widths: Dims,
}

impl<'a> Stacker<'a> {
    #[inline]
    pub(crate) fn new(rule: &'a Rule, spec: Option<&'a TensorSpec>) -> Self {
        Stacker { rule, dtype: rule.0.dtype.or(spec.map(TensorSpec::dtype)), spec, leader: None }
    }

    /// Stacks `rows` into `out`, padding the axes in `ragged`, and notes where they lie.
    pub(crate) fn stack(
        &self,
        rows: &[Tensor<'_>],
        ragged: &[isize],
        out: &mut Padded,
    ) -> Result<(), CollateError> {
        let [first, ..] = rows else { return Err(CollateCause::NoSamples.into()) };
        let ragged = resolve_axes(ragged, first.rank())?;
        check_shapes(rows, &ragged)?;
        let dtype = self.dtype.map_or_else(|| common_dtype(rows), Ok)?;
        let order = self.order(first.rank(), ragged.first().copied())?;
        let steering = self.steering();
        let (side, time_major) = (steering.side.unwrap_or_default(), self.time_major());
        let batch_axis = usize::from(time_major && first.rank() > 0);
        let output_axis = |axis: usize| {
            let place = order.iter().position(|&source| source == axis).unwrap_or(axis);
            place + usize::from(place >= batch_axis)
        };

        let mut shape = dims(first.shape());
        let axes = out.padding.reset(side, batch_axis, ragged.len());
        for (number, (measured, &axis)) in axes.zip(&ragged).enumerate() {
            measured.lengths.extend(rows.iter().map(|row| row.shape()[axis]));
            measured.axis = output_axis(axis);
            let longest = measured.lengths.iter().copied().max().unwrap_or(0);
            measured
                .set_width(self.width(number, (axis, first.rank()), measured, longest)?, longest);
            shape[axis] = measured.width;
        }
        if self.spec.is_some() || self.rule.0.shape.is_some() {
            self.check_fixed_sizes(&shape, &ragged, output_axis)?;
        }

        let frame = self.frame(dtype, &shape, &order)?.side(side).cut(steering.cut);
        let axis = if time_major { StackAxis::Second } else { StackAxis::First };
        Ok(frame.stack_into(rows, axis, &mut out.data)?)
    }

    /// The same the short way. After `false`, [`Stacker::stack`] gives the result or the error.
    pub(crate) fn stack_sequences(&self, rows: &Sequences<'_>, out: &mut Padded) -> bool {
        let (rule, steering, longest) = (&self.rule.0, self.steering(), rows.longest());
        if !rule.suits_sequences() {
            return false;
        }
        let (side, mut width) = (steering.side.unwrap_or_default(), longest);
        let time = out.padding.reset(side, 0, 1).next().filter(|_| self.rule.pads());
        if let Some(time) = time {
            time.lengths.extend(rows.lengths());
            let Ok(chosen) = self.width(0, (0, 1), time, longest) else { return false };
            time.set_width(chosen, longest);
            width = chosen;
        }
        if self.spec.is_some() && self.check_fixed_sizes(&[width], &[], |_| 1).is_err() {
            return false;
        }
        let (dtype, mode) = (self.dtype.unwrap_or(rows.dtype()), rule.cast.unwrap_or_default());
        let format = RowFormat { dtype, mode, width, pad_value: rule.value.as_ref() };
        if !self.rule.pads() {
            return rows.stack_into(format, &mut out.data);
        }
        rows.pad_into(format, (side, steering.cut, rule.mode.unwrap_or_default()), &mut out.data)
    }

    /// The settings that decide the side and the cut.
    #[inline]
    fn steering(&self) -> &Settings {
        &self.leader.map_or(self.rule, |leader| leader.rule).0
    }

    /// Casts, reorders and scales one tensor that stays on its own.
    pub(crate) fn convert(
        &self,
        tensor: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TensorError> {
        let order = self.order(tensor.rank(), None)?;
        let frame = self.frame(self.dtype.unwrap_or(tensor.dtype()), tensor.shape(), &order)?;
        frame.place_into(tensor, out)
    }

    /// Whether plain numbers need no more than the checked conversion to be stacked.
    pub(crate) fn only_casts(&self) -> bool {
        let rule = &self.rule.0;
        let shapes = rule.order.is_some() || rule.shape.is_some();
        let one_axis = self.spec.is_none_or(|spec| spec.shape().expand(1).is_some());
        one_axis && !shapes && rule.scale.is_none() && rule.cast != Some(CastMode::Lossy)
    }

    fn time_major(&self) -> bool {
        self.rule.0.time_major == Some(true)
    }

    /// The sample's axis behind each axis of its frame. Empty if none moves.
    #[inline(always)]
    fn order(&self, rank: usize, time: Option<usize>) -> Result<Dims, TensorError> {
        let time = time.filter(|_| self.time_major());
        let mut order = match &self.rule.0.order {
            Some(order) if order.len() == rank => {
                order.iter().map(|&axis| resolve_axis(axis, rank)).collect::<Result<_, _>>()?
            }
            Some(order) => return Err(TensorError::Order { order: order.clone(), rank }),
            None if time.is_some_and(|time| time > 0) => Dims::from_iter(0..rank),
            None => return Ok(Dims::new()),
        };
        order.sort_by_key(|&axis| Some(axis) != time);
        Ok(order)
    }

    #[inline(always)]
    fn frame(&self, dtype: DType, shape: &[usize], order: &[usize]) -> Result<Frame, TensorError> {
        let rule = &self.rule.0;
        let mut frame = Frame::new(dtype, shape)
            .cast_mode(rule.cast.unwrap_or_default())
            .pad_mode(rule.mode.unwrap_or_default());
        if let Some(value) = &rule.value {
            frame = frame.pad_value(value)?;
        }
        if !order.is_empty() {
            frame = frame.order(&Vec::from_iter(order.iter().map(|&axis| axis as isize)))?;
        }
        if let Some(Scale { axis, scale, shift }) = &rule.scale {
            frame = frame.scale(*axis, scale, shift)?;
        }
        Ok(frame)
    }

    /// The width of the ragged axis that the rule lists at `number`.
    #[inline(always)]
    fn width(
        &self,
        number: usize,
        (axis, rank): (usize, usize),
        measured: &RaggedAxis,
        longest: usize,
    ) -> Result<usize, CollateError> {
        if let Some(leader) = self.leader.filter(|leader| number < leader.widths.len()) {
            leader.check_lengths(number, &measured.lengths)?;
            return Ok(leader.widths[number]);
        }
        let of_model = self.size_in_spec(rank, measured.axis)?;
        let fixed = self.size_in_rule(rank, axis)?;
        let fixed = fixed.or(of_model.filter(|_| !self.rule.bounds_width()));
        Ok(fixed.unwrap_or_else(|| self.rule.round(longest)))
    }

    fn check_fixed_sizes(
        &self,
        shape: &[usize],
        ragged: &[usize],
        output_axis: impl Fn(usize) -> usize,
    ) -> Result<(), CollateError> {
        let rank = shape.len();
        // A sample with no axes still has a rank to check.
        self.size_in_rule(rank, 0)?;
        self.size_in_spec(rank, 0)?;
        for (axis, &found) in shape.iter().enumerate() {
            let fixed =
                [self.size_in_rule(rank, axis)?, self.size_in_spec(rank, output_axis(axis))?];
            if let Some(expected) = fixed.into_iter().flatten().find(|&size| size != found) {
                let error = CollateError::from(CollateCause::Size { axis, expected, found });
                return Err(error.at_sample((!ragged.contains(&axis)).then_some(0)));
            }
        }
        Ok(())
    }

    #[inline]
    fn size_in_rule(&self, rank: usize, axis: usize) -> Result<Option<usize>, CollateError> {
        match &self.rule.0.shape {
            Some(sizes) if sizes.len() != rank => Err(wrong_rank(sizes.len(), rank)),
            Some(sizes) => Ok(sizes.get(axis).copied().flatten()),
            None => Ok(None),
        }
    }

    #[inline]
    fn size_in_spec(&self, rank: usize, output_axis: usize) -> Result<Option<usize>, CollateError> {
        let Some(pattern) = self.spec.map(TensorSpec::shape) else { return Ok(None) };
        match pattern.expand(rank + 1) {
            Some(mut axes) => Ok(axes.nth(output_axis).and_then(|axis| axis.size())),
            None if pattern.axes().is_empty() => {
                let (expected, found) = ("an input with a batch axis", "a signature of rank 0");
                Err(CollateCause::Kind { expected, found }.into())
            }
            None => Err(wrong_rank(pattern.axes().len() - 1, rank)),
        }
    }
}

impl Leader<'_> {
    /// Compares lengths before any cut, which would hide a difference.
    fn check_lengths(&self, number: usize, lengths: &[usize]) -> Result<(), CollateError> {
        let compare = |(sample, (expected, &found))| {
            if expected == found {
                return Ok(());
            }
            let cause = CollateCause::TiedLength { like: self.key.into(), expected, found };
            Err(CollateError::at(sample, cause))
        };
        match self.values {
            Values::Sequences(list) => {
                list.sequences().lengths().zip(lengths).enumerate().try_for_each(compare)
            }
            Values::Tensors(rows) => {
                let axis = resolve_axis(self.rule.ragged_axes()[number], rows[0].rank())?;
                rows.iter()
                    .map(|row| row.shape()[axis])
                    .zip(lengths)
                    .enumerate()
                    .try_for_each(compare)
            }
            Values::Mixed(_) => unreachable!("only tensors are padded"),
        }
    }
}

fn wrong_rank(expected: usize, found: usize) -> CollateError {
    CollateError::at(0, TensorError::Rank { expected, found })
}

#[inline(always)]
fn resolve_axes(axes: &[isize], rank: usize) -> Result<Dims, CollateError> {
    let mut resolved = Dims::new();
    for &axis in axes {
        resolved.push(resolve_axis(axis, rank).map_err(|cause| CollateError::at(0, cause))?);
    }
    if resolved.len() > 1 {
        check_axes(&resolved)?;
    }
    Ok(resolved)
}

/// Demands the first row's rank of every row, and its sizes outside the ragged axes.
pub(crate) fn check_shapes(rows: &[Tensor<'_>], ragged: &[usize]) -> Result<(), CollateError> {
    let Some(expected) = rows.first().map(Tensor::shape) else { return Ok(()) };
    // A bit for each axis. Shapes of more axes are refused with the output's.
    let bit = |axis: usize| 1u64.unbounded_shl(axis as u32);
    let free = ragged.iter().fold(0, |free, &axis| free | bit(axis));
    let differs = |found: &[usize]| match (found, expected) {
        ([found], [expected]) => free == 0 && found != expected,
        _ => {
            let mut sizes = iter::zip(found, expected).enumerate();
            found.len() != expected.len()
                || sizes
                    .any(|(axis, (found, expected))| found != expected && !free & bit(axis) != 0)
        }
    };
    let Some(sample) = rows.iter().position(|row| differs(row.shape())) else { return Ok(()) };
    let (expected, found) = (expected.to_vec(), rows[sample].shape().to_vec());
    Err(CollateError::at(sample, CollateCause::Shape { expected, found, ragged: ragged.to_vec() }))
}

/// The dtype that all rows have.
pub(crate) fn common_dtype(rows: &[Tensor<'_>]) -> Result<DType, CollateError> {
    let expected = rows.first().ok_or(CollateCause::NoSamples)?.dtype();
    match rows.iter().map(Tensor::dtype).enumerate().find(|&(_, found)| found != expected) {
        Some((sample, found)) => {
            Err(CollateError::at(sample, CollateCause::MixedDTypes { expected, found }))
        }
        None => Ok(expected),
    }
}
