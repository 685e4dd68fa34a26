//! The one kernel that cuts, casts, reorders and pads a tensor into its place.

use std::ops::Range;

use smallvec::SmallVec;

use super::Writer;
use super::copy::{Copier, Target};
use crate::storage::Store;
use crate::{DType, Element, Frame, PadMode, Tensor, TensorError, unravel, with_dtype};

/// One output axis, and where its elements come from.
#[derive(Clone, Copy)]
struct Lane {
    /// The first input index that is kept, and how many are.
    start: usize,
    len: usize,
    stride: isize,
    /// The padding before them, and the size with all padding.
    before: usize,
    width: usize,
    /// The output elements under one index.
    inner: usize,
}

/// Consecutive indices of a lane that are all constant padding, or walk the input in one way.
struct Run {
    /// An input index and a step of -1, 0 or 1.
    input: Option<(usize, isize)>,
    count: usize,
}

impl Lane {
    /// The run that starts at an output index. It may claim to go on past the lane's end.
    #[inline]
    fn run_at(&self, index: usize, mode: PadMode) -> Run {
        let (offset, len) = (index as isize - self.before as isize, self.len as isize);
        let walk = |from: isize, step, count: isize| Run {
            input: Some((self.start + from as usize, step)),
            count: count as usize,
        };
        let padding = if offset < 0 { -offset } else { isize::MAX };
        match mode {
            _ if (0..len).contains(&offset) => walk(offset, 1, len - offset),
            PadMode::Constant => Run { input: None, count: padding as usize },
            _ if len == 1 => walk(0, 0, padding),
            PadMode::Edge => walk(offset.clamp(0, len - 1), 0, padding),
            PadMode::Wrap => walk(offset.rem_euclid(len), 1, len - offset.rem_euclid(len)),
            PadMode::Reflect => match offset.rem_euclid(2 * (len - 1)) {
                phase if phase < len => walk(phase, 1, len - phase),
                phase => walk(2 * (len - 1) - phase, -1, 2 * (len - 1) - phase),
            },
        }
    }
}

/// Appends tensors, each in its frame, to a writer.
pub(crate) struct Placer<'a, 'w, T> {
    frame: &'a Frame,
    writer: &'a mut Writer<'w, T>,
    pad: T,
    copier: Option<Copier<'a>>,
    /// The frame's elements, if it does no more to a contiguous tensor than pad it at one end.
    plain_len: Option<usize>,
    /// The position in the frame that is written next.
    position: usize,
}

impl<'a, 'w, T: Element> Placer<'a, 'w, T> {
    #[inline]
    pub(crate) fn new(
        frame: &'a Frame,
        writer: &'a mut Writer<'w, T>,
    ) -> Result<Self, TensorError> {
        if frame.dtype != T::DTYPE {
            return Err(TensorError::DType { expected: frame.dtype, found: T::DTYPE });
        }
        let pad = frame.pad_value.as_ref().map_or(Ok(T::default()), T::from_scalar)?;
        let plain = !frame.reorders() && frame.pad_mode == PadMode::Constant;
        let plain_len = plain.then(|| frame.shape.iter().product());
        Ok(Placer { frame, writer, pad, copier: None, plain_len, position: 0 })
    }

    /// Appends the elements at the row-major positions `range` of the frame around `tensor`.
    #[inline]
    pub(crate) fn place(
        &mut self,
        tensor: &Tensor<'_>,
        range: Range<usize>,
    ) -> Result<(), TensorError> {
        self.prepare(tensor.dtype())?;
        self.position = range.start;
        match self.as_one_run(tensor) {
            Some((from, len, before)) => {
                let (start, end) = (
                    before.clamp(range.start, range.end),
                    (before + len).clamp(range.start, range.end),
                );
                self.pad(start - range.start);
                if start < end {
                    // SAFETY: `before <= start < end <= before + len`, so the run is in the tensor.
                    self.emit(end - start, |copier, to| unsafe {
                        copier.run(copier.step(from, start - before, 1), to, end - start);
                    });
                }
                self.pad(range.end - end);
            }
            None => self.place_lanes(tensor, range)?,
        }
        match self.copier.as_mut().and_then(|copier| copier.failure.take()) {
            None => Ok(()),
            Some(position) => Err(self.explain(tensor, position)),
        }
    }

    #[inline]
    fn prepare(&mut self, from: DType) -> Result<(), TensorError> {
        if self.copier.as_ref().is_none_or(|copier| copier.from != from) {
            self.copier = Some(Copier::new(from, self.frame, self.writer.streaming)?);
        }
        Ok(())
    }

    /// The usual case, which needs no lanes: the tensor's address and length, and the padding
    /// before it.
    #[inline]
    fn as_one_run(&self, tensor: &Tensor<'_>) -> Option<(*const u8, usize, usize)> {
        let (room, from) = (self.plain_len?, tensor.data.dense_start()?);
        let (shape, widths) = (tensor.shape(), self.frame.shape());
        let len = shape.iter().product();
        let same_rows = shape.iter().zip(widths).skip(1).all(|(size, width)| size == width);
        (same_rows && len <= room).then(|| (from, len, self.frame.side.before(room - len)))
    }

    #[inline(never)]
    fn place_lanes(&mut self, tensor: &Tensor<'_>, range: Range<usize>) -> Result<(), TensorError> {
        // What follows is only sound for a tensor that fits, and a range inside the frame.
        self.frame.admit(tensor)?;
        assert!(range.end <= self.frame.shape.iter().product());
        if tensor.is_empty() {
            self.pad(range.len());
        } else if !range.is_empty() {
            let (from, lanes) = self.lanes(tensor);
            // SAFETY: the lanes describe a part of the tensor.
            unsafe { self.write_range(from, &lanes, range) };
        }
        Ok(())
    }

    fn lanes(&self, tensor: &Tensor<'_>) -> (*const u8, SmallVec<[Lane; 4]>) {
        let (frame, shape) = (self.frame, tensor.shape());
        let (from, strides) = layout(tensor);
        let lane = |(output_axis, &width): (usize, &usize)| {
            let axis = frame.input_axis(output_axis);
            let len = shape[axis].min(width);
            let row_major = || shape[axis + 1..].iter().product::<usize>() as isize;
            Lane {
                start: frame.cut.unwrap_or_default().before(shape[axis] - len),
                len,
                stride: strides.map_or_else(row_major, |strides| strides[axis]),
                before: frame.side.before(width - len),
                width,
                inner: frame.shape[output_axis + 1..].iter().product(),
            }
        };
        (from, frame.shape.iter().enumerate().map(lane).collect())
    }

    /// Writes a range of the block under `lanes`: the whole indices of the first lane in the
    /// middle, and at each end a part of one.
    unsafe fn write_range(&mut self, from: *const u8, lanes: &[Lane], range: Range<usize>) {
        let Some((lane, rest)) = lanes.split_first() else {
            // SAFETY: with no lanes left, `from` is the one element.
            return self.emit(1, |copier, to| unsafe { copier.run(from, to, 1) });
        };
        let mut position = range.start;
        while position < range.end {
            let (index, skip) = (position / lane.inner, position % lane.inner);
            let whole = if skip == 0 { (range.end - position) / lane.inner } else { 0 };
            if whole > 0 {
                // SAFETY: the caller's promise.
                unsafe { self.write_indices(from, lane, rest, index..index + whole) };
                position += whole * lane.inner;
                continue;
            }
            let count = (lane.inner - skip).min(range.end - position);
            match lane.run_at(index, self.frame.pad_mode).input {
                // SAFETY: a run starts at an index that the input has.
                Some((input, _)) => unsafe {
                    self.write_range(self.step(from, input, lane.stride), rest, skip..skip + count);
                },
                None => self.pad(count),
            }
            position += count;
        }
    }

    unsafe fn write_indices(
        &mut self,
        from: *const u8,
        lane: &Lane,
        rest: &[Lane],
        indices: Range<usize>,
    ) {
        let mut index = indices.start;
        while index < indices.end {
            let run = lane.run_at(index, self.frame.pad_mode);
            let count = run.count.min(indices.end - index);
            index += count;
            let Some((input, step)) = run.input else {
                self.pad(count * lane.inner);
                continue;
            };
            let (from, stride) = (self.step(from, input, lane.stride), step * lane.stride);
            // SAFETY: a run stays among the indices that the input has, as does each lane's
            // `start..start + len`.
            unsafe {
                match rest {
                    [] if stride == 1 => self.emit(count, |copier, to| copier.run(from, to, count)),
                    [next, inner @ ..] if rest.iter().any(|lane| lane.len != lane.width) => {
                        for row in 0..count {
                            self.write_indices(
                                self.step(from, row, stride),
                                next,
                                inner,
                                0..next.width,
                            );
                        }
                    }
                    _ => {
                        let from = rest
                            .iter()
                            .fold(from, |from, lane| self.step(from, lane.start, lane.stride));
                        let axes = [(count, stride)]
                            .into_iter()
                            .chain(rest.iter().map(|lane| (lane.len, lane.stride)));
                        self.emit(count * lane.inner, |copier, to| copier.block(from, to, axes));
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn step(&self, from: *const u8, index: usize, stride: isize) -> *const u8 {
        self.copier.as_ref().map_or(from, |copier| copier.step(from, index, stride))
    }

    #[inline(always)]
    fn pad(&mut self, count: usize) {
        if count > 0 {
            self.writer.fill(&self.pad, count);
            self.position += count;
        }
    }

    /// Lends the writer's next `count` slots to `copy`, which initialises all of them.
    #[inline(always)]
    fn emit(&mut self, count: usize, copy: impl FnOnce(&mut Copier<'a>, Target)) {
        if let (Some(copier), Some(slots)) = (&mut self.copier, self.writer.room(count)) {
            copy(copier, Target { address: slots.as_mut_ptr().cast(), position: self.position });
            // SAFETY: a copier writes every element of its block, even those that fail.
            unsafe { self.writer.advance(count) };
        }
        self.position += count;
    }

    /// Finds the input element behind a position of the frame.
    #[cold]
    fn explain(&self, tensor: &Tensor<'_>, position: usize) -> TensorError {
        let (frame, dtype) = (self.frame, self.frame.dtype);
        let mut index = vec![0; tensor.rank()];
        for (axis, (lane, at)) in
            self.lanes(tensor).1.iter().zip(unravel(position, &frame.shape)).enumerate()
        {
            index[frame.input_axis(axis)] =
                lane.run_at(at, frame.pad_mode).input.map_or(0, |(input, _)| input);
        }
        let value = tensor.get(&index).expect("only an element of the input can fail");
        match frame.scale {
            None => TensorError::Inexact { value, index, dtype },
            Some(_) => TensorError::InexactScaled { value, index, dtype },
        }
    }
}

/// The first element's address, and the strides unless they are row-major.
fn layout<'t>(tensor: &'t Tensor<'_>) -> (*const u8, Option<&'t [isize]>) {
    with_dtype!(tensor.dtype(), T => match tensor.store::<T>().expect("the dtype is the tensor's own") {
        Store::Slice(values) => (values.as_ptr().cast(), None),
        Store::Vec(values) => (values.as_ptr().cast(), None),
        Store::View(view) => (view.as_ptr().cast(), Some(view.strides())),
        Store::Array(array) => (array.as_ptr().cast(), Some(array.strides())),
    })
}
