//! NumPy's broadcasting rule, as a plan and as a view.

use std::{array, fmt};

use tensorfeed_core_tensor::kernel::broadcast_view;
use tensorfeed_core_tensor::{
    AsTensor, Dims, MAX_RANK, Tensor, TensorError, element_count, with_dtype,
};

use crate::ShapeError;

/// The most axes and operands of a plan that needs no allocation.
const INLINE_RANK: usize = 4;
const INLINE_OPERANDS: usize = 3;
const INLINE_LEN: usize = INLINE_RANK * (1 + 2 * INLINE_OPERANDS);

/// The shape that several shapes broadcast to, and how each gets there and back.
#[derive(Clone, PartialEq, Eq)]
pub struct Broadcast {
    rank: usize,
    operands: usize,
    rows: Rows,
}

/// The output's shape, and then each operand's aligned shape and tiles.
#[derive(Clone, PartialEq, Eq)]
#[allow(clippy::large_enum_variant, reason = "a box is what the large one avoids")]
enum Rows {
    /// Each row has ones in front, up to the inline rank.
    Inline([usize; INLINE_LEN]),
    Heap(Box<[usize]>),
}

impl Broadcast {
    /// The output's shape.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.row(0)
    }

    /// The part of the shape that was given at `position`, if there was one.
    #[inline]
    pub fn operand(&self, position: usize) -> Option<Operand<'_>> {
        (position < self.operands).then(|| self.part(position))
    }

    /// The part of each shape, in the order in which they were given.
    #[inline]
    pub fn operands(&self) -> impl ExactSizeIterator<Item = Operand<'_>> + Clone {
        (0..self.operands).map(|position| self.part(position))
    }

    #[inline]
    fn part(&self, position: usize) -> Operand<'_> {
        Operand { aligned: self.row(2 * position + 1), tiles: self.row(2 * position + 2) }
    }

    #[inline]
    fn row(&self, row: usize) -> &[usize] {
        match &self.rows {
            Rows::Inline(rows) => &rows[(row + 1) * INLINE_RANK - self.rank..][..self.rank],
            Rows::Heap(rows) => &rows[row * self.rank..][..self.rank],
        }
    }
}

impl fmt::Debug for Broadcast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands = Vec::from_iter(self.operands());
        f.debug_struct("Broadcast")
            .field("shape", &self.shape())
            .field("operands", &operands)
            .finish()
    }
}

/// One shape's part in a [`Broadcast`]. Its axes are numbered as the output's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand<'a> {
    aligned: &'a [usize],
    tiles: &'a [usize],
}

impl<'a> Operand<'a> {
    /// The shape, with ones in front up to the output's rank.
    #[inline]
    pub fn aligned(self) -> &'a [usize] {
        self.aligned
    }

    /// How often each axis is repeated to give the output.
    #[inline]
    pub fn tiles(self) -> &'a [usize] {
        self.tiles
    }

    /// The axes to reduce to get from the output back to the aligned shape, in ascending order.
    #[inline]
    pub fn reduce_axes(self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.tiles.iter().enumerate().filter(|&(_, &tiles)| tiles != 1).map(|(axis, _)| axis)
    }
}

/// Plans the broadcast of any number of shapes. Up to three of rank 4 need no allocation.
///
/// ```
/// let plan = tensorfeed_shape::broadcast(&[&[3], &[2, 1]])?;
/// assert_eq!(plan.shape(), [2, 3]);
/// let row = plan.operand(0).unwrap();
/// assert_eq!((row.aligned(), row.tiles()), (&[1, 3][..], &[2, 1][..]));
/// assert!(row.reduce_axes().eq([0]));
/// # Ok::<(), tensorfeed_shape::ShapeError>(())
/// ```
///
/// # Errors
/// If two sizes of one axis differ and neither is 1, or no tensor can have the output's shape.
pub fn broadcast(shapes: &[&[usize]]) -> Result<Broadcast, ShapeError> {
    // With a fixed number of shapes and axes, every loop unrolls and the sizes stay in registers.
    let padded: [_; INLINE_OPERANDS] =
        array::from_fn(|operand| *shapes.get(operand).unwrap_or(&&[][..]));
    let (rank, operands) = (largest_rank(&padded), shapes.len());
    if rank <= INLINE_RANK && operands <= INLINE_OPERANDS {
        let mut rows = [1; INLINE_LEN];
        let agree = fill_rows(&padded, INLINE_RANK, &mut rows).is_ok();
        let count = rows[..INLINE_RANK]
            .iter()
            .try_fold(1usize, |count, &size| count.checked_mul(size.max(1)));
        if agree && count.is_some_and(|count| count <= isize::MAX as usize) {
            return Ok(Broadcast { rank, operands, rows: Rows::Inline(rows) });
        }
    }
    broadcast_on_heap(shapes)
}

/// Also explains what the inline plan refuses.
#[inline(never)]
fn broadcast_on_heap(shapes: &[&[usize]]) -> Result<Broadcast, ShapeError> {
    let (rank, operands) = (largest_rank(shapes), shapes.len());
    if rank > MAX_RANK {
        return Err(TensorError::RankLimit { rank }.into());
    }
    let mut rows = vec![1; rank * (1 + 2 * operands)].into_boxed_slice();
    if let Err((operand, axis)) = fill_rows(shapes, rank, &mut rows) {
        let (shape, expected) = (shapes[operand].to_vec(), rows[axis]);
        let (axis, found) = (axis as isize - rank as isize, shape[axis + shape.len() - rank]);
        return Err(ShapeError::Mismatch { operand, shape, axis, expected, found });
    }
    element_count(&rows[..rank])?;
    Ok(Broadcast { rank, operands, rows: Rows::Heap(rows) })
}

#[inline(always)]
fn largest_rank(shapes: &[&[usize]]) -> usize {
    shapes.iter().fold(0, |rank, shape| rank.max(shape.len()))
}

/// Fails with the operand and the axis that disagree.
#[inline(always)]
fn fill_rows(shapes: &[&[usize]], rank: usize, rows: &mut [usize]) -> Result<(), (usize, usize)> {
    for axis in 0..rank {
        let own =
            |shape: &[usize]| *shape.get((axis + shape.len()).wrapping_sub(rank)).unwrap_or(&1);
        let size = shapes.iter().fold(1, |size, shape| if size == 1 { own(shape) } else { size });
        rows[axis] = size;
        for (operand, own) in shapes.iter().map(|shape| own(shape)).enumerate() {
            if (own != 1) & (own != size) {
                return Err((operand, axis));
            }
            rows[(2 * operand + 1) * rank + axis] = own;
            rows[(2 * operand + 2) * rank + axis] = if own == 1 { size } else { 1 };
        }
    }
    Ok(())
}

/// Repeats a tensor to a shape that it broadcasts to.
///
/// The result is a view wherever the input can be borrowed. Nested lists cannot, and are copied.
///
/// # Errors
/// If the tensor's shape does not broadcast to `shape`, or no tensor can have that shape.
pub fn broadcast_to<'a>(
    tensor: &'a (impl AsTensor + ?Sized),
    shape: &[usize],
) -> Result<Tensor<'a>, ShapeError> {
    repeat(tensor.as_tensor()?, shape)
}

fn repeat<'a>(tensor: Tensor<'a>, shape: &[usize]) -> Result<Tensor<'a>, ShapeError> {
    element_count(shape)?;
    with_dtype!(tensor.dtype(), T => match tensor.into_view::<T>() {
        Ok(view) => {
            let narrow = Dims::from_slice(view.shape());
            broadcast_view(view, shape).map(Tensor::from).ok_or_else(|| not_broadcast(&narrow, shape))
        }
        Err(owned) => Ok(repeat(owned.borrowed(), shape)?.into_owned()?),
    })
}

#[cold]
pub(crate) fn not_broadcast(narrow: &[usize], wide: &[usize]) -> ShapeError {
    ShapeError::NotBroadcast { narrow: narrow.to_vec(), wide: wide.to_vec() }
}
