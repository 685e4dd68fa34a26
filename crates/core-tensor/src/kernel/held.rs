//! A tensor's data, with a destructor that is one comparison for a borrowed slice.
//!
//! The compiler's own destructor has an arm for each dtype and store, and is never inlined. Every
//! tensor would then have to be built in memory and copied, which costs more than a small job does.

use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ops::{Deref, DerefMut};
use std::ptr;

use crate::storage::Data;

/// Behaves as the [`Data`] in it does.
pub(crate) struct Held<'a> {
    // A destructor on a type with a lifetime would hold each borrow to the end of its scope.
    data: Erased,
    borrow: PhantomData<&'a ()>,
}

struct Erased(ManuallyDrop<Data<'static>>);

impl<'a> Held<'a> {
    #[inline(always)]
    pub(crate) fn new(data: Data<'a>) -> Self {
        // SAFETY: it is only given out again with its own lifetime. Dropping it later than that
        // frees its own memory and reads none that it borrows.
        let data = unsafe { mem::transmute::<Data<'a>, Data<'static>>(data) };
        Held { data: Erased(ManuallyDrop::new(data)), borrow: PhantomData }
    }

    /// Data that borrows this. For a slice that is a copy, with no arm for each dtype.
    #[inline(always)]
    pub(crate) fn lend(&self) -> Held<'_> {
        // SAFETY: a slice owns nothing.
        if self.is_slice() { unsafe { ptr::read(self) } } else { Held::new(self.borrowed()) }
    }

    #[inline(always)]
    pub(crate) fn into_inner(self) -> Data<'a> {
        // SAFETY: `self` is not dropped.
        unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).data.0) }
    }
}

impl<'a> Deref for Held<'a> {
    type Target = Data<'a>;

    #[inline(always)]
    fn deref(&self) -> &Data<'a> {
        &self.data.0
    }
}

impl<'a> DerefMut for Held<'a> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Data<'a> {
        // SAFETY: that is its true type.
        unsafe { &mut *ptr::from_mut::<Data<'static>>(&mut self.data.0).cast() }
    }
}

impl Clone for Held<'_> {
    #[inline]
    fn clone(&self) -> Self {
        Held::new(Data::clone(self))
    }
}

impl Drop for Erased {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn free(_: Data<'_>) {}

        if !self.0.is_slice() {
            // SAFETY: it is not used again. Passing it by value keeps the tensor in registers.
            free(unsafe { ManuallyDrop::take(&mut self.0) });
        }
    }
}
