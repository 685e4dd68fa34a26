//! Reusable outputs, written once and on several threads where that pays.

use std::alloc::{self, Layout};
use std::mem::{self, MaybeUninit};
use std::ops::Range;

use super::memory::Streaming;
use super::{Held, Work, Writer, prefer_huge_pages, threads, vectorized};
use crate::dims::{check_len, dims};
use crate::storage::Store;
use crate::{DType, Element, Number, Scalar, Tensor, TensorError, element_count, with_dtype};

type WritePart<'f, T, E> = dyn Fn(Range<usize>, &mut Writer<'_, T>) -> Result<(), E> + Sync + 'f;

impl Tensor<'static> {
    /// Makes this a contiguous tensor of `shape`, in the memory that it has if that is enough.
    ///
    /// `write_part` gets a range of row-major positions, never empty, and appends exactly those
    /// elements. It is called once, or for large `work` on several threads.
    ///
    /// # Errors
    /// If the output cannot be allocated, a part gets too few or too many elements, or
    /// `write_part` fails, where the earliest part's error wins. The tensor is then empty, as it
    /// is after a panic.
    #[inline]
    pub fn write<T: Element, E: From<TensorError> + Send>(
        &mut self,
        shape: &[usize],
        work: Work,
        write_part: impl Fn(Range<usize>, &mut Writer<'_, T>) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        self.write_with(shape, work, &write_part)
    }

    /// Makes this a contiguous tensor of `dtype` and `shape` that holds one value everywhere.
    ///
    /// # Errors
    /// If the value does not fit, even an empty shape, or the output cannot be allocated. The
    /// tensor is then empty.
    #[inline]
    pub fn write_constant(
        &mut self,
        dtype: DType,
        shape: &[usize],
        value: &Scalar,
    ) -> Result<(), TensorError> {
        let bytes = shape.iter().fold(dtype.size(), |bytes, &size| bytes.saturating_mul(size));
        with_dtype!(dtype, T => {
            let value = value.to::<T>().inspect_err(|_| self.clear())?;
            self.write(shape, Work::bytes(bytes), |range, writer| {
                vectorized(#[inline(always)] || writer.fill(&value, range.len()));
                Ok(())
            })
        })
    }

    /// Makes the tensor empty, with shape `[0]`, and keeps its memory for the next output.
    #[inline]
    pub fn clear(&mut self) {
        if self.data.is_slice() && matches!(self.shape(), [0]) {
            return;
        }
        self.clear_buffer();
    }

    fn clear_buffer(&mut self) {
        with_dtype!(self.dtype(), T => _ = self.empty_buffer::<T>());
    }

    fn write_with<T: Element, E: From<TensorError> + Send>(
        &mut self,
        shape: &[usize],
        work: Work,
        write_part: &WritePart<'_, T, E>,
    ) -> Result<(), E> {
        let values = self.empty_buffer::<T>();
        let len = reserve(values, shape)?;
        write_parts(&mut values.spare_capacity_mut()[..len], shape, work, write_part)?;
        // SAFETY: `write_parts` succeeds only if it initialised every slot.
        unsafe { values.set_len(len) };
        self.shape = dims(shape);
        Ok(())
    }

    /// Makes this an empty tensor of `T`, in place: moving a tensor costs as much as a small job.
    #[inline(always)]
    pub(super) fn empty_buffer<T: Element>(&mut self) -> &mut Vec<T> {
        self.shape = dims(&[0]);
        if !matches!(T::store(&self.data), Some(Store::Vec(_))) {
            self.data = Held::new(T::wrap(Store::Vec(Vec::new())));
        }
        let Some(Store::Vec(values)) = T::store_mut(&mut self.data) else {
            unreachable!("it has just become one");
        };
        values.clear();
        values
    }
}

/// Runs `write`, and empties `out` if that fails or panics, so that an earlier result is never
/// taken for this one's. Unlike emptying it first, this costs a call that succeeds nothing.
///
/// # Errors
/// That of `write`.
#[inline(always)]
pub fn write_or_clear<E>(
    out: &mut Tensor<'static>,
    write: impl FnOnce(&mut Tensor<'static>) -> Result<(), E>,
) -> Result<(), E> {
    struct Unfinished<'o>(&'o mut Tensor<'static>);
    impl Drop for Unfinished<'_> {
        fn drop(&mut self) {
            self.0.clear();
        }
    }
    let unfinished = Unfinished(out);
    write(unfinished.0)?;
    mem::forget(unfinished);
    Ok(())
}

/// Like [`Tensor::write`], over numbers that are already initialised.
pub(crate) fn overwrite<T: Number, E: From<TensorError> + Send>(
    out: &mut [T],
    shape: &[usize],
    work: Work,
    write_part: impl Fn(Range<usize>, &mut Writer<'_, T>) -> Result<(), E> + Sync,
) -> Result<(), E> {
    check_len(shape, out.len())?;
    // SAFETY: the layouts are the same, and a writer only ever stores valid values.
    let slots = unsafe { &mut *(std::ptr::from_mut(out) as *mut [MaybeUninit<T>]) };
    write_parts(slots, shape, work, &write_part)
}

#[inline(always)]
fn reserve<T: Element>(values: &mut Vec<T>, shape: &[usize]) -> Result<usize, TensorError> {
    let len = element_count(shape)?;
    make_room(values, len).ok_or_else(|| no_memory(T::DTYPE, shape))?;
    Ok(len)
}

/// Gives an empty vector room for `len` elements.
#[inline(always)]
pub(super) fn make_room<T: Element>(values: &mut Vec<T>, len: usize) -> Option<()> {
    if values.capacity() < len {
        // Growing in place would copy contents that nobody needs.
        *values = Vec::new();
        *values = allocate(len)?;
        prefer_huge_pages(values.spare_capacity_mut());
    }
    Some(())
}

/// `try_reserve_exact` on a new vector, without its detours. `len` is not 0.
#[inline(always)]
fn allocate<T: Element>(len: usize) -> Option<Vec<T>> {
    // SAFETY: no element is empty, and this is the layout of a vector with that capacity.
    unsafe {
        let start = alloc::alloc(Layout::array::<T>(len).ok()?);
        (!start.is_null()).then(|| Vec::from_raw_parts(start.cast(), 0, len))
    }
}

#[cold]
fn no_memory(dtype: DType, shape: &[usize]) -> TensorError {
    TensorError::Allocation { dtype, shape: shape.to_vec() }
}

#[inline(always)]
fn write_parts<T: Element, E: From<TensorError> + Send>(
    slots: &mut [MaybeUninit<T>],
    shape: &[usize],
    work: Work,
    write_part: &WritePart<'_, T, E>,
) -> Result<(), E> {
    let len = slots.len();
    // Text stays in one part, so that a failure knows which strings to free.
    let part_len = if mem::needs_drop::<T>() { len } else { work.part_len(len) };
    let streaming = Streaming::for_job::<T>(len, work, part_len < len);
    let write = |start: usize, slots: &mut [MaybeUninit<T>]| {
        let range = start..start + slots.len();
        let mut writer = Writer::new(slots, streaming);
        write_part(range.clone(), &mut writer)?;
        if let Some(offered) = writer.miscount() {
            let found = offered.saturating_add(len - range.len());
            return Err(TensorError::length(shape, len, found).into());
        }
        writer.keep();
        Ok(())
    };
    match len {
        0 => Ok(()),
        _ if part_len >= len => write(0, slots),
        _ => threads::try_each(slots.chunks_mut(part_len), |part, slots| {
            write(part * part_len, slots)
        }),
    }
}
