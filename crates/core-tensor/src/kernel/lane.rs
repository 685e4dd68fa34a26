//! Where the elements along one axis of a frame come from.

use smallvec::SmallVec;

use super::strided::{BAND_ROWS, TILE_ROWS};
use crate::storage::Store;
use crate::{Frame, PadMode, Side, Tensor, with_dtype};

/// One output axis, for one input.
#[derive(Clone, Copy, Default)]
pub(super) struct Lane {
    /// The first input index that is kept, and how many are.
    pub(super) start: usize,
    pub(super) len: usize,
    pub(super) stride: isize,
    /// The padding before them, and the size with all padding.
    pub(super) before: usize,
    pub(super) width: usize,
    /// The output elements under one index.
    pub(super) pitch: usize,
}

pub(super) type Lanes = SmallVec<[Lane; 4]>;

/// Consecutive indices of a lane that are all constant padding, or walk the input in one way.
pub(super) struct Run {
    /// An input index and a step of -1, 0 or 1.
    pub(super) input: Option<(usize, isize)>,
    pub(super) count: usize,
}

impl Lane {
    /// Cuts or pads `size` contiguous elements to `width`.
    #[inline(always)]
    pub(super) fn new(size: usize, width: usize, side: Side, cut: Option<Side>) -> Self {
        let len = size.min(width);
        let (start, before) =
            (cut.unwrap_or_default().before(size - len), side.before(width - len));
        Lane { start, len, stride: 1, before, width, pitch: 1 }
    }

    /// The padding after the input's elements.
    #[inline(always)]
    pub(super) fn after(&self) -> usize {
        self.width - self.len - self.before
    }

    /// Sets one lane for each axis of `frame`, and gives the address of the tensor's first element.
    #[inline]
    pub(super) fn lay_out(lanes: &mut [Lane], frame: &Frame, tensor: &Tensor<'_>) -> *const u8 {
        let ((from, strides), shape) = (layout(tensor), tensor.shape());
        let mut pitch = 1;
        for (output_axis, (lane, &width)) in lanes.iter_mut().zip(frame.shape()).enumerate().rev() {
            let axis = frame.input_axis(output_axis);
            let row_major = || shape[axis + 1..].iter().fold(1, |all, &size| all * size as isize);
            let stride = strides.map_or_else(row_major, |strides| strides[axis]);
            *lane = Lane { stride, pitch, ..Lane::new(shape[axis], width, frame.side, frame.cut) };
            pitch *= width;
        }
        from
    }

    /// The run that starts at an output index. It may claim to go on past the lane's end.
    #[inline(always)]
    pub(super) fn run_at(&self, index: usize, mode: PadMode) -> Run {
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

/// How many output elements a thread should take at a time, so that it uses whole cache lines of
/// inputs that are laid out like `tensor`.
pub(crate) fn part_unit(frame: &Frame, tensor: &Tensor<'_>) -> usize {
    let mut lanes = Lanes::from_elem(Lane::default(), frame.shape.len());
    if tensor.rank() == lanes.len() {
        Lane::lay_out(&mut lanes, frame, tensor);
    }
    let moving = lanes.iter().filter(|lane| lane.len > 1 && lane.stride != 0);
    let densest = moving.min_by_key(|lane| lane.stride.unsigned_abs());
    densest.map_or(1, |lane| {
        let band = (lane.width / 8).next_multiple_of(TILE_ROWS).clamp(TILE_ROWS, BAND_ROWS);
        lane.pitch * lane.width.min(band)
    })
}

/// The first element's address, and the strides unless they are row-major.
#[inline]
pub(super) fn layout<'t>(tensor: &'t Tensor<'_>) -> (*const u8, Option<&'t [isize]>) {
    if let Some(start) = tensor.data.slice_start() {
        return (start, None);
    }
    with_dtype!(tensor.dtype(), T => match tensor.store::<T>() {
        Ok(Store::View(view)) => (view.as_ptr().cast(), Some(view.strides())),
        Ok(Store::Array(array)) => (array.as_ptr().cast(), Some(array.strides())),
        _ => unreachable!("slices and vectors have a start"),
    })
}
