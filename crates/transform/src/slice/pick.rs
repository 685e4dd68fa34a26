//! An index, resolved against the size of its axis.

use tensorfeed_core_tensor::ndarray;

use super::Index;

/// The positions taken from an axis, all of which it has.
#[derive(Clone, Copy)]
pub(super) struct Pick<'a> {
    /// The axis's size in the input, and how many positions are taken.
    pub(super) size: usize,
    pub(super) len: usize,
    /// They are `start`, `start + step` and so on, unless there is a list.
    pub(super) start: usize,
    pub(super) step: isize,
    pub(super) list: Option<&'a [isize]>,
    pub(super) dropped: bool,
}

impl<'a> Pick<'a> {
    /// The axis is at least as long as the index reaches.
    #[inline(always)]
    pub(super) fn new(index: &'a Index, size: usize) -> Self {
        let all = Pick { size, len: size, start: 0, step: 1, list: None, dropped: false };
        match *index {
            Index::All | Index::Ellipsis => all,
            Index::At(position) => {
                Pick { start: from_front(position, size), len: 1, dropped: true, ..all }
            }
            Index::List(ref list) => Pick { len: list.len(), list: Some(list), ..all },
            Index::Range { start, stop, step } => {
                let size = size as isize;
                let (first, past) = if step > 0 { (0, size) } else { (size - 1, -1) };
                let clamp = |end: isize| {
                    (if end < 0 { end + size } else { end })
                        .clamp(-isize::from(step < 0), size - isize::from(step < 0))
                };
                let (start, stop) = (start.map_or(first, clamp), stop.map_or(past, clamp));
                let span = ((stop - start) * step.signum()).max(0) as usize;
                match if step == 1 { span } else { span.div_ceil(step.unsigned_abs()) } {
                    0 => Pick { len: 0, ..all },
                    1 => Pick { len: 1, start: start as usize, ..all },
                    len => Pick { len, start: start as usize, step, ..all },
                }
            }
        }
    }

    /// The position that is taken `nth`.
    #[inline(always)]
    pub(super) fn at(&self, nth: usize) -> usize {
        match self.list {
            Some(list) => from_front(list[nth], self.size),
            None => self.start.wrapping_add_signed(nth as isize * self.step),
        }
    }

    #[inline]
    pub(super) fn is_run(&self) -> bool {
        self.list.is_none() && self.step == 1
    }

    #[inline]
    pub(super) fn is_all(&self) -> bool {
        self.is_run() && self.len == self.size
    }

    /// The same for ndarray, whose negative steps walk a range from its back.
    pub(super) fn for_ndarray(&self) -> ndarray::Slice {
        let (first, last) = (self.start as isize, self.at(self.len.saturating_sub(1)) as isize);
        let end = first.max(last) + isize::from(self.len > 0);
        ndarray::Slice { start: first.min(last), end: Some(end), step: self.step }
    }
}

#[inline(always)]
pub(super) fn from_front(position: isize, size: usize) -> usize {
    if position < 0 { size.wrapping_add_signed(position) } else { position as usize }
}
