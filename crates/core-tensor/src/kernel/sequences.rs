//! Short sequences of numbers, such as token ids, padded, packed or joined the short way.

use smallvec::SmallVec;

use super::direct::{Cursor, Recipe, Run};
use super::lane::Lane;
use super::{Work, vectorized};
use crate::{AsTensor, CastMode, DType, PadMode, Scalar, Side, Tensor, with_dtype};

/// Rows of rank 1 that are short, borrowed, contiguous and of one dtype. Each costs a few
/// nanoseconds here, and several times that as a [`Tensor`].
///
/// A call that gives `false` has met something that it does not do or cannot explain, such as text
/// or a value that does not fit. A [`Frame`](crate::Frame) then gives the result or the error.
pub struct Sequences<'a> {
    dtype: DType,
    longest: usize,
    runs: &'a [Run<'a>],
}

/// [`Sequences`] that come one at a time.
pub struct SequenceList<'a> {
    dtype: DType,
    longest: usize,
    runs: Vec<Run<'a>>,
}

impl<'a> SequenceList<'a> {
    /// An empty list with room for `capacity`, which takes sequences of one dtype.
    #[inline]
    pub fn new(dtype: DType, capacity: usize) -> Self {
        SequenceList { dtype, longest: 0, runs: Vec::with_capacity(capacity) }
    }

    /// Whether a list of its dtype would take a tensor.
    #[inline]
    pub fn suits(tensor: &Tensor<'_>) -> bool {
        Run::of_sequence(tensor).is_some()
    }

    /// Adds a tensor, if it is such a sequence, and tells whether it is.
    #[inline(always)]
    pub fn push(&mut self, tensor: &Tensor<'a>) -> bool {
        let Some(run) = Run::of_sequence(tensor).filter(|_| tensor.dtype() == self.dtype) else {
            return false;
        };
        self.longest = self.longest.max(run.len);
        self.runs.push(run);
        true
    }

    /// Those that it has so far.
    #[inline]
    pub fn sequences(&self) -> Sequences<'_> {
        Sequences { dtype: self.dtype, longest: self.longest, runs: &self.runs }
    }

    /// The same as tensors, with as much room for more.
    pub fn tensors(&self) -> Vec<Tensor<'a>> {
        let mut tensors = Vec::with_capacity(self.runs.capacity());
        with_dtype!(self.dtype, T => {
            // SAFETY: all runs have the list's dtype.
            tensors.extend(self.runs.iter().map(|run| Tensor::from(unsafe { run.as_slice::<T>() })));
        });
        tensors
    }
}

/// The dtype and the rows of an output.
#[derive(Clone, Copy, Debug)]
pub struct RowFormat<'a> {
    /// The output's dtype.
    pub dtype: DType,
    /// How elements are cast.
    pub mode: CastMode,
    /// The elements in a row.
    pub width: usize,
    /// What fills the rest of a row, if not zero.
    pub pad_value: Option<&'a Scalar>,
}

impl Sequences<'_> {
    /// Gives what `then` makes of the rows as sequences, or `false` if there are none or one is no
    /// such sequence.
    #[inline(always)]
    pub fn with<'a, R: AsTensor + ?Sized + 'a>(
        rows: impl ExactSizeIterator<Item = &'a R> + Clone,
        then: impl FnOnce(&Sequences<'_>) -> bool,
    ) -> bool {
        let Some((dtype, _)) = rows.clone().next().and_then(read) else { return false };
        let mut runs = SmallVec::<[Run<'a>; 32]>::new();
        runs.reserve_exact(rows.len());
        let (room, slots) = (runs.capacity(), runs.as_mut_ptr());
        let (mut longest, mut count) = (0, 0);
        for row in rows.take(room) {
            let Some((_, run)) = read(row).filter(|&(found, _)| found == dtype) else {
                return false;
            };
            // SAFETY: `count < room`.
            unsafe { slots.add(count).write(run) };
            (longest, count) = (longest.max(run.len), count + 1);
        }
        // SAFETY: those have been written.
        unsafe { runs.set_len(count) };
        then(&Sequences { dtype, longest, runs: &runs })
    }

    /// The dtype that they share.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of the longest.
    #[inline]
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Each one's length.
    #[inline]
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = usize> {
        self.runs.iter().map(|run| run.len)
    }

    /// Gives each a row of its own, padded on `side`. One that is too long needs a side to `cut`.
    pub fn pad_into(
        &self,
        format: RowFormat<'_>,
        (side, cut, mode): (Side, Option<Side>, PadMode),
        out: &mut Tensor<'static>,
    ) -> bool {
        if cut.is_none() && self.longest > format.width {
            return false;
        }
        if self.stack_into(format, out) {
            return true;
        }
        let lane = move |run: Run<'_>| Lane::new(run.len, format.width, side, cut);
        if mode != PadMode::Constant {
            return self.write_each(
                format,
                out,
                #[inline(always)]
                move |run, cursor| {
                    // SAFETY: all runs have the recipe's dtype.
                    unsafe { cursor.repeat(run, &lane(run), mode) }
                },
            );
        }
        self.write_each(
            format,
            out,
            #[inline(always)]
            move |run, cursor| {
                let lane = lane(run);
                if lane.before > 0 {
                    cursor.pad(lane.before);
                }
                // SAFETY: all runs have the recipe's dtype.
                let survived = unsafe { cursor.copy(run, lane.start..lane.start + lane.len) };
                cursor.pad(lane.after());
                survived
            },
        )
    }

    /// Gives each a row of its own, if all have the rows' width.
    #[inline]
    pub fn stack_into(&self, format: RowFormat<'_>, out: &mut Tensor<'static>) -> bool {
        self.lengths().all(|length| length == format.width)
            && self.write_each(
                format,
                out,
                #[inline(always)]
                |run, cursor| {
                    // SAFETY: all runs have the recipe's dtype.
                    unsafe { cursor.copy(run, 0..run.len) }
                },
            )
    }

    /// Lays those from `row_starts[i]` up to `row_starts[i + 1]` end to end in row `i`.
    pub fn pack_into(
        &self,
        format: RowFormat<'_>,
        row_starts: &[usize],
        out: &mut Tensor<'static>,
    ) -> bool {
        let (runs, rows) = (self.runs, row_starts.len().saturating_sub(1));
        self.write_rows(
            rows,
            format,
            out,
            #[inline(always)]
            move |row, cursor| {
                let Some(runs) = runs.get(row_starts[row]..row_starts[row + 1]) else {
                    return false;
                };
                let Some(gap) = format.width.checked_sub(runs.iter().map(|run| run.len).sum())
                else {
                    return false;
                };
                // SAFETY: all runs have the recipe's dtype.
                runs.iter().all(|&run| unsafe { cursor.copy(run, 0..run.len) }) && {
                    cursor.pad(gap);
                    true
                }
            },
        )
    }

    /// Lays all of them end to end, under a checked cast.
    pub fn join_into(&self, dtype: DType, out: &mut Tensor<'static>) -> bool {
        let recipe =
            Recipe { from: self.dtype, to: dtype, mode: CastMode::Checked, pad_value: None };
        let total = self.lengths().sum();
        let work = self.work(total, dtype);
        // A thread finds its first run by where each ends.
        let mut ends = Vec::new();
        if work.is_large() {
            let mut end = 0;
            ends.extend(self.lengths().map(|len| {
                end += len;
                end
            }));
        }
        recipe.write(&[total], work, out, &|range, mut cursor| {
            let first = ends.partition_point(|&end| end <= range.start);
            let mut skip = range.start - ends[..first].last().unwrap_or(&0);
            let mut left = range.len();
            for &run in &self.runs[first..] {
                let len = left.min(run.len - skip);
                // SAFETY: all runs have the recipe's dtype.
                unsafe { cursor.copy(run, skip..skip + len) }.then_some(())?;
                (skip, left) = (0, left - len);
                if left == 0 {
                    break;
                }
            }
            Some(cursor)
        })
    }

    /// Writes one row for each run.
    #[inline(always)]
    fn write_each(
        &self,
        format: RowFormat<'_>,
        out: &mut Tensor<'static>,
        write_run: impl Fn(Run<'_>, &mut Cursor) -> bool + Copy + Sync,
    ) -> bool {
        let runs = self.runs;
        self.write_rows(
            runs.len(),
            format,
            out,
            #[inline(always)]
            move |row, cursor| write_run(runs[row], cursor),
        )
    }

    #[inline(always)]
    fn write_rows(
        &self,
        rows: usize,
        RowFormat { dtype, mode, width, pad_value }: RowFormat<'_>,
        out: &mut Tensor<'static>,
        write_row: impl Fn(usize, &mut Cursor) -> bool + Copy + Sync,
    ) -> bool {
        let work = self.work(rows.saturating_mul(width), dtype).unit(width);
        let recipe = Recipe { from: self.dtype, to: dtype, mode, pad_value };
        // With no cells, no row would be looked at.
        width > 0
            && recipe.write(&[rows, width], work, out, &|range, cursor| {
                vectorized(
                    #[inline(always)]
                    move || {
                        // Locals, unlike what a closure captures, can stay in registers.
                        let (mut cursor, write_row) = (cursor, write_row);
                        for row in range.start / width..range.end / width {
                            write_row(row, &mut cursor).then_some(())?;
                        }
                        Some(cursor)
                    },
                )
            })
    }

    #[inline]
    fn work(&self, cells: usize, to: DType) -> Work {
        Work::bytes(cells.saturating_mul(self.dtype.size() + to.size()))
    }
}

#[inline(always)]
fn read(row: &(impl AsTensor + ?Sized)) -> Option<(DType, Run<'_>)> {
    let tensor = row.as_tensor().ok()?;
    Some((tensor.dtype(), Run::of_sequence(&tensor)?))
}
