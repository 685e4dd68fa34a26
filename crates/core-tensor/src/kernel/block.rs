//! The layout of a box of elements, in the input and in the output.

/// One axis of a block: its size, and the distance between its elements in the input and in the
/// output, counted in elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) len: usize,
    pub(super) stride: isize,
    pub(super) pitch: usize,
}

impl Step {
    pub(super) const SINGLE: Step = Step { len: 1, stride: 1, pitch: 1 };
}

/// A list of steps, none of them empty, from the innermost outward. It lives on the stack of the
/// recursion that builds it, so no rank allocates.
#[derive(Clone, Copy)]
pub(super) struct Block<'b> {
    pub(super) inner: Step,
    pub(super) outer: Option<&'b Block<'b>>,
}

impl Block<'_> {
    /// One element.
    pub(super) const POINT: Block<'static> = Block { inner: Step::SINGLE, outer: None };

    /// With one more inner axis, which joins the last where both layouts allow.
    #[inline(always)]
    pub(super) fn with(&self, step: Step) -> Block<'_> {
        let last = self.inner;
        let joins = step.stride.checked_mul(step.len as isize) == Some(last.stride)
            && step.pitch * step.len == last.pitch;
        if step.len == 1 {
            *self
        } else if last.len == 1 || joins {
            Block { inner: Step { len: last.len * step.len, ..step }, outer: self.outer }
        } else {
            Block { inner: step, outer: Some(self) }
        }
    }

    /// This block, and each that is left when one more inner axis is taken away.
    #[inline]
    pub(super) fn shells(&self) -> impl Iterator<Item = &Block<'_>> {
        std::iter::successors(Some(self), |block| block.outer)
    }

    /// Visits the input and output offset of each index, with the inner axis of `except` left out.
    pub(super) fn for_each(&self, except: Option<&Block<'_>>, visit: &mut dyn FnMut(isize, usize)) {
        let skipped = except.is_some_and(|except| std::ptr::eq(self, except));
        let Step { len, stride, pitch } = if skipped { Step::SINGLE } else { self.inner };
        let mut along = |from: isize, to: usize| {
            (0..len).for_each(|index| visit(from + index as isize * stride, to + index * pitch));
        };
        match self.outer {
            Some(outer) => outer.for_each(except, &mut along),
            None => along(0, 0),
        }
    }
}
