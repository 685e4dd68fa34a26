//! The short way to cast a small tensor, whose cost is mostly fixed.
//!
//! It explains no failure. A caller that gets `false` takes the general way, through a `Frame`.

use super::block::{Block, Step};
use super::convert::{self, Convert};
use super::copy::{Copier, Target};
use super::direct::MAX_RUN;
use super::lane::layout;
use super::output::make_room;
use crate::dims::dims;
use crate::{CastMode, DType, MAX_RANK, Tensor, with_number};

/// Casts a small tensor of numbers.
#[inline]
pub(crate) fn cast_small(
    tensor: &Tensor<'_>,
    (to, mode): (DType, CastMode),
    out: &mut Tensor<'static>,
) -> bool {
    let len = tensor.len();
    let (Some(convert), 1..=MAX_RUN) = (convert::kernel(tensor.dtype(), to, mode), len) else {
        return false;
    };
    if tensor.rank() > MAX_RANK {
        return false;
    }
    with_number!(to, T => {
        let values = out.empty_buffer::<T>();
        if make_room(values, len).is_none() {
            return false;
        }
        // SAFETY: the kernel is for these two dtypes, and fills the room that has been made.
        unsafe {
            let slots = values.as_mut_ptr().cast();
            let survived = match tensor.data.slice_start() {
                Some(start) => convert(start, slots, len),
                None => convert_strided(tensor, (convert, to), slots),
            };
            if !survived {
                return false;
            }
            values.set_len(len);
        }
    }, str => return false);
    out.shape = dims(tensor.shape());
    true
}

/// # Safety
/// The tensor has elements, `convert` is from their dtype, and `slots` has room for them.
#[inline(never)]
unsafe fn convert_strided(
    tensor: &Tensor<'_>,
    (convert, to): (Convert, DType),
    slots: *mut u8,
) -> bool {
    let (from, Some(strides)) = layout(tensor) else { return false };
    let mut copier = Copier::with(tensor.dtype(), to, convert);
    let to = Target { address: slots, position: 0, streaming: None };
    // SAFETY: the block is the whole tensor, in row-major order.
    let mut copy = |block: &Block<'_>| unsafe { copier.block(from, to, block) };
    with_axes(&Block::POINT, tensor.shape(), strides, &mut copy);
    copier.failure.is_none()
}

/// Gives `then` the block that has these axes under `outer`.
fn with_axes(
    outer: &Block<'_>,
    shape: &[usize],
    strides: &[isize],
    then: &mut impl FnMut(&Block<'_>),
) {
    let ([len, inner @ ..], [stride, strides @ ..]) = (shape, strides) else { return then(outer) };
    let step = Step { len: *len, stride: *stride, pitch: inner.iter().product() };
    with_axes(&outer.with(step), inner, strides, then);
}
