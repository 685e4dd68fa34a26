//! NumPy's broadcasting rule, as a plan and as a view.

use std::array;

use smallvec::SmallVec;
use tensorfeed_core_tensor::{
    AsTensor, Dims, MAX_RANK, Tensor, TensorError, element_count, with_dtype,
};

use crate::ShapeError;

/// The shape that several shapes broadcast to, and how each gets there and back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broadcast {
    shape: Dims,
    operands: SmallVec<[Operand; 3]>,
}

impl Broadcast {
    /// The output's shape.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// One for each shape that was given, in order.
    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }
}

/// One shape's part in a [`Broadcast`]. Its axes are numbered as the output's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    aligned: Dims,
    tiles: Dims,
}

impl Operand {
    /// The shape, with ones in front up to the output's rank.
    #[inline]
    pub fn aligned(&self) -> &[usize] {
        &self.aligned
    }

    /// How often each axis is repeated to give the output.
    #[inline]
    pub fn tiles(&self) -> &[usize] {
        &self.tiles
    }

    /// The axes to reduce to get from the output back to the aligned shape, in ascending order.
    #[inline]
    pub fn reduce_axes(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.tiles.iter().enumerate().filter(|&(_, &tiles)| tiles != 1).map(|(axis, _)| axis)
    }
}

/// Plans the broadcast of any number of shapes. Up to three of rank 4 need no allocation.
///
/// ```
/// let plan = tensorfeed_shape::broadcast(&[&[3], &[2, 1]])?;
/// assert_eq!(plan.shape(), [2, 3]);
/// let row = &plan.operands()[0];
/// assert_eq!((row.aligned(), row.tiles()), (&[1, 3][..], &[2, 1][..]));
/// assert!(row.reduce_axes().eq([0]));
/// # Ok::<(), tensorfeed_shape::ShapeError>(())
/// ```
///
/// # Errors
/// If two sizes of one axis differ and neither is 1, or no tensor can have the output's shape.
#[inline]
pub fn broadcast(shapes: &[&[usize]]) -> Result<Broadcast, ShapeError> {
    match shapes.iter().map(|shape| shape.len()).max().unwrap_or(0) {
        rank @ ..=4 => plan::<4>(shapes, rank),
        rank @ ..=8 => plan::<8>(shapes, rank),
        rank @ ..=MAX_RANK => plan::<MAX_RANK>(shapes, rank),
        rank => Err(TensorError::RankLimit { rank }.into()),
    }
}

/// Works on `N` axes whatever the rank, so that no loop's length depends on the shapes.
fn plan<const N: usize>(shapes: &[&[usize]], rank: usize) -> Result<Broadcast, ShapeError> {
    let align = |shape: &[usize]| -> [usize; N] {
        array::from_fn(|axis| *shape.get((axis + shape.len()).wrapping_sub(rank)).unwrap_or(&1))
    };
    let dims = |sizes: [usize; N]| match sizes[..].try_into() {
        Ok(inline) => Dims::from_buf_and_len(inline, rank),
        Err(_) => Dims::from_slice(&sizes[..rank]),
    };
    let mut output = [1; N];
    for (operand, shape) in shapes.iter().enumerate() {
        for (axis, (size, own)) in output.iter_mut().zip(align(shape)).enumerate() {
            *size = if *size == 1 { own } else { *size };
            if (own != 1) & (own != *size) {
                return Err(mismatch(operand, shape, rank - axis, *size));
            }
        }
    }
    element_count(&output).or_else(|_| element_count(&{ output }[..rank]))?;
    let mut plan = Broadcast { shape: dims(output), operands: SmallVec::new() };
    for shape in shapes {
        let aligned = align(shape);
        let tiles = array::from_fn(|axis| if aligned[axis] == 1 { output[axis] } else { 1 });
        plan.operands.push(Operand { aligned: dims(aligned), tiles: dims(tiles) });
    }
    Ok(plan)
}

#[cold]
fn mismatch(operand: usize, shape: &[usize], from_end: usize, expected: usize) -> ShapeError {
    let (axis, found) = (-(from_end as isize), shape[shape.len() - from_end]);
    ShapeError::Mismatch { operand, shape: shape.to_vec(), axis, expected, found }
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
    with_dtype!(tensor.dtype(), T => match tensor.view::<T>()?.broadcast(shape) {
        Some(view) => Ok(Tensor::from(view).into_owned()?),
        None => Err(not_broadcast(tensor.shape(), shape)),
    })
}

#[cold]
pub(crate) fn not_broadcast(narrow: &[usize], wide: &[usize]) -> ShapeError {
    ShapeError::NotBroadcast { narrow: narrow.to_vec(), wide: wide.to_vec() }
}
