//! NumPy's broadcasting rule, as a plan and as a view.

use std::hint::select_unpredictable;
use std::{array, fmt};

use tensorfeed_core_tensor::kernel::{broadcast_view, dims, vectorized};
use tensorfeed_core_tensor::{AsTensor, MAX_RANK, Tensor, TensorError, element_count, with_dtype};

use crate::ShapeError;

/// The most axes and operands of a plan that needs no allocation.
const INLINE_RANK: usize = 4;
const INLINE_OPERANDS: usize = 3;

/// Sizes of this many bits cannot multiply to more elements than a tensor may have.
const SMALL_BITS: usize = (isize::BITS as usize - 1) / INLINE_RANK;

type Row = [usize; INLINE_RANK];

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
    Inline([Row; 1 + 2 * INLINE_OPERANDS]),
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
            Rows::Inline(rows) => &rows[row][INLINE_RANK - self.rank..],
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
    vectorized(
        #[inline(always)]
        || match inline_plan(shapes) {
            Some((plan, true)) => Ok(plan),
            _ => broadcast_carefully(shapes),
        },
    )
}

/// With a fixed number of shapes and axes, a row is one vector and nothing takes a branch. Also
/// tells whether the shapes surely agree and are not too large.
#[inline(always)]
fn inline_plan(shapes: &[&[usize]]) -> Option<(Broadcast, bool)> {
    let padded: [_; INLINE_OPERANDS] =
        array::from_fn(|operand| *shapes.get(operand).unwrap_or(&&[][..]));
    let (rank, operands) = (largest_rank(&padded), shapes.len());
    if rank > INLINE_RANK || operands > INLINE_OPERANDS {
        return None;
    }
    let [a, b, c] = [aligned(padded[0]), aligned(padded[1]), aligned(padded[2])];
    // Where sizes agree each is 1 or the output's, so this gives the output's.
    let shape: Row = array::from_fn(|axis| {
        let less_one = |own: Row| own[axis].wrapping_sub(1);
        (less_one(a) | less_one(b) | less_one(c)).wrapping_add(1)
    });
    let doubts: Row = array::from_fn(|axis| {
        let differs = |own: Row| if own[axis] == 1 { 0 } else { own[axis] ^ shape[axis] };
        differs(a) | differs(b) | differs(c) | shape[axis] >> SMALL_BITS
    });
    let tiles = |own: Row| array::from_fn(|axis| tiles(own[axis], shape[axis]));
    let rows = Rows::Inline([shape, a, tiles(a), b, tiles(b), c, tiles(c)]);
    Some((Broadcast { rank, operands, rows }, doubts == [0; INLINE_RANK]))
}

/// A shape of at most the inline rank, with ones in front.
#[inline(always)]
fn aligned(shape: &[usize]) -> Row {
    const OWN_AXES: [Row; INLINE_RANK + 1] =
        [[0; 4], [0, 0, 0, !0], [0, 0, !0, !0], [0, !0, !0, !0], [!0; 4]];
    let (own, shape) =
        (OWN_AXES[shape.len()], select_unpredictable(shape.is_empty(), &[1][..], shape));
    let last = shape.len().saturating_sub(1);
    let at = |index: usize| *shape.get(index).unwrap_or(&1);
    let sizes = [at(0), at(last.saturating_sub(2)), at(last.saturating_sub(1)), at(last)];
    array::from_fn(|axis| ((sizes[axis] ^ 1) & own[axis]) ^ 1)
}

#[inline(never)]
fn broadcast_carefully(shapes: &[&[usize]]) -> Result<Broadcast, ShapeError> {
    let (rank, operands) = (largest_rank(shapes), shapes.len());
    if rank > MAX_RANK {
        return Err(TensorError::RankLimit { rank }.into());
    }
    let own = |shape: &[usize], axis: usize| {
        *shape.get((axis + shape.len()).wrapping_sub(rank)).unwrap_or(&1)
    };
    let output = &mut [1; MAX_RANK][..rank];
    for (axis, size) in output.iter_mut().enumerate() {
        let mut sizes =
            shapes.iter().map(|shape| own(shape, axis)).enumerate().filter(|&(_, size)| size != 1);
        let expected = sizes.next().map_or(1, |(_, size)| size);
        if let Some((operand, found)) = sizes.find(|&(_, size)| size != expected) {
            let (shape, axis) = (shapes[operand].to_vec(), axis as isize - rank as isize);
            return Err(ShapeError::Mismatch { operand, shape, axis, expected, found });
        }
        *size = expected;
    }
    element_count(output)?;
    if let Some((plan, _)) = inline_plan(shapes) {
        return Ok(plan);
    }
    let mut rows = Vec::with_capacity(rank * (1 + 2 * operands));
    rows.extend_from_slice(output);
    for shape in shapes {
        rows.extend((0..rank).map(|axis| own(shape, axis)));
        rows.extend((0..rank).map(|axis| tiles(own(shape, axis), output[axis])));
    }
    Ok(Broadcast { rank, operands, rows: Rows::Heap(rows.into()) })
}

#[inline(always)]
fn tiles(own: usize, output: usize) -> usize {
    if own == 1 { output } else { 1 }
}

#[inline(always)]
fn largest_rank(shapes: &[&[usize]]) -> usize {
    shapes.iter().fold(0, |rank, shape| rank.max(shape.len()))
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
            let narrow = dims(view.shape());
            broadcast_view(view, shape).map(Tensor::from).ok_or_else(|| not_broadcast(&narrow, shape))
        }
        Err(owned) => Ok(repeat(owned.borrowed(), shape)?.into_owned()?),
    })
}

#[cold]
pub(crate) fn not_broadcast(narrow: &[usize], wide: &[usize]) -> ShapeError {
    ShapeError::NotBroadcast { narrow: narrow.to_vec(), wide: wide.to_vec() }
}
