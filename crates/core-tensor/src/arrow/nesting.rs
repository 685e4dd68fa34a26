//! The way down through a column's lists, from rows to the values under them.

use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::NullBuffer;
use arrow_buffer::bit_iterator::BitSliceIterator;
use smallvec::{SmallVec, smallvec};

use super::{ColumnCause, ColumnError};
use crate::Dims;

/// A column, as its levels of lists from the outside in, and the array of values under them.
pub(super) struct Nesting<'a> {
    levels: SmallVec<[(Lists<'a>, Option<&'a NullBuffer>); 2]>,
    pub(super) values: &'a dyn Array,
    value_nulls: Option<&'a NullBuffer>,
    allows_nulls: bool,
}

#[derive(Clone, Copy)]
enum Lists<'a> {
    Fixed(usize),
    Small(&'a [i32]),
    Large(&'a [i64]),
}

/// Neighbouring items of one level.
#[derive(Clone)]
pub(super) enum Run {
    Valid(Range<usize>),
    Null(usize),
}

pub(super) type Runs = SmallVec<[Run; 1]>;

impl Run {
    #[inline]
    pub(super) fn len(&self) -> usize {
        match self {
            Run::Valid(range) => range.len(),
            Run::Null(count) => *count,
        }
    }
}

impl Lists<'_> {
    #[inline]
    fn offset(self, item: usize) -> usize {
        match self {
            Lists::Fixed(size) => item * size,
            Lists::Small(offsets) => offsets[item] as usize,
            Lists::Large(offsets) => offsets[item] as usize,
        }
    }

    /// A null list is empty, unless its size is fixed.
    #[inline]
    fn children(self, run: &Run) -> Run {
        match (run, self) {
            (Run::Valid(items), _) => Run::Valid(self.offset(items.start)..self.offset(items.end)),
            (Run::Null(count), Lists::Fixed(size)) => Run::Null(count.saturating_mul(size)),
            (Run::Null(_), _) => Run::Null(0),
        }
    }

    /// The length that all these lists have.
    #[inline]
    fn common_length(self, runs: &[Run]) -> Result<usize, ColumnCause> {
        if let Lists::Fixed(size) = self {
            return Ok(size);
        }
        let mut common = None;
        let mut note = |other: usize| match *common.get_or_insert(other) {
            first if first == other => Ok(()),
            first => Err(ColumnCause::Ragged { first, other }),
        };
        for run in runs {
            match run {
                Run::Valid(items) => {
                    for item in items.clone() {
                        note(self.offset(item + 1) - self.offset(item))?;
                    }
                }
                Run::Null(0) => {}
                Run::Null(_) => note(0)?,
            }
        }
        Ok(common.unwrap_or(0))
    }
}

impl<'a> Nesting<'a> {
    pub(super) fn new(mut array: &'a dyn Array, allows_nulls: bool) -> Self {
        let mut levels = SmallVec::new();
        loop {
            let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
            let (lists, values) = if let Some(lists) = array.as_list_opt::<i32>() {
                (Lists::Small(lists.value_offsets()), lists.values())
            } else if let Some(lists) = array.as_list_opt::<i64>() {
                (Lists::Large(lists.value_offsets()), lists.values())
            } else if let Some(lists) = array.as_fixed_size_list_opt() {
                (Lists::Fixed(lists.value_length() as usize), lists.values())
            } else {
                return Nesting { levels, values: array, value_nulls: nulls, allows_nulls };
            };
            levels.push((lists, nulls));
            array = values.as_ref();
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.levels.len()
    }

    /// Each row's values in the usual case: one level of lists, and no null anywhere.
    pub(super) fn plain_rows(&self, rows: usize) -> Option<impl Iterator<Item = Range<usize>>> {
        let (&[(lists, None)], None) = (&self.levels[..], self.value_nulls) else { return None };
        Some((0..rows).map(move |row| lists.offset(row)..lists.offset(row + 1)))
    }

    /// The values under `rows`. Given a shape, it adds each level's length, and demands that there
    /// is only one.
    ///
    /// Only what lies under those rows is looked at: a slice keeps its whole array's values, and a
    /// null list may have values under it.
    #[inline]
    pub(super) fn descend(
        &self,
        rows: Range<usize>,
        shape: Option<&mut Dims>,
    ) -> Result<Runs, ColumnError> {
        let shaped = shape.is_some();
        self.runs(rows.clone(), shape).map_err(|error| self.blame(rows, shaped, error))
    }

    /// Finds the first row at fault. Once the rows up to one fail, so do those up to any later one.
    #[cold]
    fn blame(&self, rows: Range<usize>, shaped: bool, mut error: ColumnError) -> ColumnError {
        let (mut passes, mut fails) = (rows.start, rows.end);
        while passes + 1 < fails {
            let middle = passes.midpoint(fails);
            match self.runs(rows.start..middle, shaped.then_some(&mut Dims::new())) {
                Ok(_) => passes = middle,
                Err(earlier) => (fails, error) = (middle, earlier),
            }
        }
        error.at(passes)
    }

    #[inline]
    fn runs(&self, rows: Range<usize>, mut shape: Option<&mut Dims>) -> Result<Runs, ColumnError> {
        let mut runs = smallvec![Run::Valid(rows)];
        for &(lists, nulls) in &self.levels {
            if let Some(nulls) = nulls {
                runs = self.split(runs, nulls)?;
            }
            if let Some(shape) = &mut shape {
                shape.push(lists.common_length(&runs)?);
            }
            runs.iter_mut().for_each(|run| *run = lists.children(run));
        }
        match self.value_nulls {
            Some(nulls) => self.split(runs, nulls),
            None => Ok(runs),
        }
    }

    fn split(&self, runs: Runs, nulls: &NullBuffer) -> Result<Runs, ColumnError> {
        let mut split = Runs::new();
        let gap = |count: usize| (count > 0).then_some(Run::Null(count));
        for run in runs {
            let Run::Valid(items) = run else {
                split.push(run);
                continue;
            };
            let mut next = items.start;
            let bits = nulls.offset() + items.start;
            let valid = BitSliceIterator::new(nulls.validity(), bits, items.len());
            for (start, end) in valid.map(|(start, end)| (items.start + start, items.start + end)) {
                split.extend(gap(start - next).into_iter().chain([Run::Valid(start..end)]));
                next = end;
            }
            split.extend(gap(items.end - next));
        }
        if !self.allows_nulls && split.iter().any(|run| matches!(run, Run::Null(_))) {
            return Err(ColumnCause::Null.into());
        }
        Ok(split)
    }
}
