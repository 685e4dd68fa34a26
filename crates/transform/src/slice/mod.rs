//! Parts of a tensor, by index, range or list.

mod gather;
mod index;
mod pick;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tensorfeed_core_tensor::ndarray::{ArrayBase, Axis, IxDyn, RawData};
use tensorfeed_core_tensor::{
    AsTensor, CastMode, Element, MAX_RANK, Tensor, TensorError, resolve_index, with_dtype,
};

use self::gather::gather;
pub use self::index::Index;
use self::pick::Pick;
use crate::TransformError;

/// Takes a part of each axis. Axes after the last entry are taken whole. In JSON it is a list.
///
/// ```
/// use tensorfeed_transform::{Index, Slice};
///
/// let grid = [[1, 2, 3], [4, 5, 6]];
/// let slice = Slice::new([Index::At(-1), Index::range(None, None, -2)])?;
/// assert_eq!(slice.apply(&grid)?.to_vec::<i32>()?, [6, 4]);
/// assert_eq!(Slice::new([..1])?.apply(&grid)?.shape(), [1, 3]);
/// # Ok::<(), tensorfeed_transform::TransformError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Index>", into = "Vec<Index>")]
pub struct Slice {
    /// Without the ellipsis.
    entries: Vec<Index>,
    /// How many of them come before it.
    ellipsis: Option<usize>,
    /// Each entry's reach, so that a long list is not read again to check it.
    reaches: Vec<usize>,
}

type Picks<'a> = SmallVec<[Pick<'a>; 4]>;

impl Slice {
    /// A slice with one entry for each of the first axes.
    ///
    /// # Errors
    /// If a step is 0, there are two ellipses, or there are more entries than a tensor has axes.
    pub fn new(
        entries: impl IntoIterator<Item = impl Into<Index>>,
    ) -> Result<Self, TransformError> {
        let mut slice = Slice { entries: Vec::new(), ellipsis: None, reaches: Vec::new() };
        for (entry, index) in entries.into_iter().enumerate() {
            match index.into() {
                Index::Range { step: 0, .. } => return Err(TransformError::ZeroStep { entry }),
                Index::Ellipsis if slice.ellipsis.is_some() => {
                    return Err(TransformError::SecondEllipsis { entry });
                }
                Index::Ellipsis => slice.ellipsis = Some(entry),
                _ if slice.entries.len() == MAX_RANK => {
                    return Err(TensorError::RankLimit { rank: MAX_RANK + 1 }.into());
                }
                index => {
                    slice.reaches.push(index.reach());
                    slice.entries.push(index);
                }
            }
        }
        Ok(slice)
    }

    /// Takes the part, as a view of the input unless an entry is a list.
    ///
    /// # Errors
    /// If the input has too few axes, a position is outside its axis, or a copy cannot be allocated.
    #[inline]
    pub fn apply<'a>(
        &self,
        input: &'a (impl AsTensor + ?Sized),
    ) -> Result<Tensor<'a>, TransformError> {
        self.take(input.as_tensor()?)
    }

    pub(crate) fn take<'a>(&self, input: Tensor<'a>) -> Result<Tensor<'a>, TransformError> {
        let mut picks = Picks::new();
        self.pick(input.shape(), &mut picks)?;
        let whole = |pick: &Pick<'_>| pick.is_all() && !pick.dropped;
        Ok(match &picks[..] {
            [] => input,
            // Rows of a contiguous tensor need no ndarray.
            [first, rest @ ..] if first.is_run() && rest.iter().all(whole) => match first.dropped {
                true => input.select(0, first.start as isize)?,
                false => input.narrow(0, first.start..first.start + first.len)?,
            },
            _ if has_list(&picks) => {
                let mut out = Tensor::default();
                with_dtype!(input.dtype(), T => gather::<T>(&input, &picks, &mut out))?;
                out
            }
            _ => with_dtype!(input.dtype(), T => view::<T>(input, &picks))?,
        })
    }

    pub(crate) fn write(
        &self,
        input: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        let mut picks = Picks::new();
        self.pick(input.shape(), &mut picks)?;
        if input.is_contiguous() || has_list(&picks) {
            return Ok(with_dtype!(input.dtype(), T => gather::<T>(input, &picks, out))?);
        }
        Ok(self.take(input.borrowed())?.cast_into(input.dtype(), CastMode::Checked, out)?)
    }

    #[inline]
    fn pick<'s>(&'s self, shape: &[usize], picks: &mut Picks<'s>) -> Result<(), TransformError> {
        let (expected, found) = (self.entries.len(), shape.len());
        let Some(extra) = found.checked_sub(expected) else {
            return Err(TransformError::TooFewAxes { expected, found });
        };
        let before = self.ellipsis.unwrap_or(expected);
        for (axis, &size) in shape.iter().enumerate() {
            if (before..before + extra).contains(&axis) {
                picks.push(Pick::new(&Index::All, size));
                continue;
            }
            let entry = if axis < before { axis } else { axis - extra };
            if self.reaches[entry] > size {
                return Err(out_of_range(&self.entries[entry], axis, size));
            }
            picks.push(Pick::new(&self.entries[entry], size));
        }
        Ok(())
    }
}

#[cold]
fn out_of_range(index: &Index, axis: usize, size: usize) -> TransformError {
    let outside =
        index.positions().iter().find(|&&position| resolve_index(position, size).is_none());
    TensorError::Index { index: outside.map_or(0, |&position| position as i128), axis, size }.into()
}

fn has_list(picks: &[Pick<'_>]) -> bool {
    picks.iter().any(|pick| pick.list.is_some())
}

fn view<'a, T: Element>(input: Tensor<'a>, picks: &[Pick<'_>]) -> Result<Tensor<'a>, TensorError> {
    Ok(match input.into_view::<T>() {
        Ok(view) => narrow(view, picks).into(),
        Err(owned) => narrow(owned.into_array::<T>()?, picks).into(),
    })
}

#[inline]
fn narrow<S: RawData>(mut array: ArrayBase<S, IxDyn>, picks: &[Pick<'_>]) -> ArrayBase<S, IxDyn> {
    for (axis, pick) in picks.iter().enumerate().rev() {
        if pick.dropped {
            array.index_axis_inplace(Axis(axis), pick.start);
        } else if !pick.is_all() {
            array.slice_axis_inplace(Axis(axis), pick.for_ndarray());
        }
    }
    array
}

impl TryFrom<Vec<Index>> for Slice {
    type Error = TransformError;

    fn try_from(entries: Vec<Index>) -> Result<Self, TransformError> {
        Slice::new(entries)
    }
}

impl From<Slice> for Vec<Index> {
    fn from(Slice { mut entries, ellipsis, .. }: Slice) -> Self {
        if let Some(position) = ellipsis {
            entries.insert(position, Index::Ellipsis);
        }
        entries
    }
}
