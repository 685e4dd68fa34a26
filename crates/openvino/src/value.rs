//! Tensors to and from OpenVINO, by its C interface where the `openvino` crate has no sound way.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::ffi::{CString, c_void};
use std::{mem, ptr, slice};

use openvino::{ElementType, InferenceError, Tensor as Handle};
use openvino_sys::{self as sys, ov_shape_t, ov_status_e, ov_tensor_t};
use tensorfeed_dispatch::adapter::{Loans, catch_panic};
use tensorfeed_dispatch::tensor::{Dims, Number, element_count, with_number};
use tensorfeed_dispatch::{DType, EngineError, Tensor};

use crate::{OpenVinoError, signature};

/// A handle to a contiguous tensor's own memory, or to a copy of its text.
///
/// # Safety
/// Nothing may write through the handle or a copy of it, nor read through one after `tensor` is gone.
pub(crate) unsafe fn lend(tensor: &Tensor<'_>, loans: &mut Loans) -> Result<Handle, EngineError> {
    let start = with_number!(tensor.dtype(),
        T => tensor.as_slice::<T>()?.as_ptr().cast::<c_void>(),
        // `openvino-sys` panics if the library is older than a function that this needs.
        str => return catch_panic(|| copy_texts(tensor))?,
    );
    loans.add(start, tensor.len() * tensor.dtype().size());
    let element = signature::element_type(tensor.dtype()).into();
    create(tensor.shape(), |shape, handle| {
        // SAFETY: `start` is aligned, and has the elements that the dtype and the shape state.
        unsafe { sys::ov_tensor_create_from_host_ptr(element, shape, start.cast_mut(), handle) }
    })
}

fn copy_texts(tensor: &Tensor<'_>) -> Result<Handle, EngineError> {
    if tensor.is_empty() {
        // SAFETY: the call only reads the shape.
        return create(tensor.shape(), |shape, handle| unsafe {
            sys::ov_tensor_create(ElementType::String.into(), shape, handle)
        });
    }
    let texts = tensor.as_slice::<String>()?.iter().map(|text| CString::new(text.as_str()));
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    let mut starts = Vec::from_iter(texts.iter().map(|text| text.as_ptr()));
    create(tensor.shape(), |shape, handle| {
        // SAFETY: there is one C string for each element, and the callee copies them.
        unsafe {
            sys::ov_tensor_create_from_string_array(starts.as_mut_ptr(), texts.len(), shape, handle)
        }
    })
}

/// A handle of rank 1 to another's elements, of which there is at least one.
///
/// # Safety
/// As for [`lend`].
pub(crate) unsafe fn flat_view(of: &Handle) -> Result<Handle, EngineError> {
    let element = of.get_element_type().map_err(OpenVinoError::from)?.into();
    let (len, (start, _)) = (of.get_size().map_err(OpenVinoError::from)?, memory(of)?);
    // SAFETY: `start` has `len` elements of that type.
    create(&[len], |shape, handle| unsafe {
        sys::ov_tensor_create_from_host_ptr(element, shape, start, handle)
    })
}

/// Notes the memory of a handle that the caller gave. One on a device has none that we could read.
pub(crate) fn note_loan(handle: &Handle, loans: &mut Loans) {
    if let Ok((start, bytes)) = memory(handle) {
        loans.add(start, bytes);
    }
}

/// Gives a buffer a shape, and zeros if it grows, since it may then have new memory.
///
/// # Safety
/// The buffer holds `T`, and nothing else uses its memory. After an error it is only dropped.
pub(crate) unsafe fn resize<T: Number>(
    buffer: &mut Handle,
    shape: &[usize],
) -> Result<(), EngineError> {
    // A broadcast view can have more elements than there are bytes.
    let len = element_count(shape)?;
    Layout::array::<T>(len)?;
    let initialised = buffer.get_size().map_err(OpenVinoError::from)?;
    // SAFETY: the handle is alive. The crate's own `set_shape` would free it twice.
    call(shape, |shape| unsafe { sys::ov_tensor_set_shape(buffer.as_c_ptr().cast_mut(), shape) })?;
    if len > initialised {
        // SAFETY: there is room for `len` elements, and zero bytes are a value of any number.
        unsafe { elements::<T>(buffer, len)?.write_bytes(0, len) };
    }
    Ok(())
}

/// Casts a tensor into a buffer of its size, and gives the copy.
///
/// # Safety
/// The buffer holds initialised `T`, and nothing else uses its memory while it is borrowed.
pub(crate) unsafe fn fill<'b, T: Number>(
    buffer: &'b mut Handle,
    tensor: &Tensor<'_>,
) -> Result<Tensor<'b>, EngineError> {
    let (start, len) = (elements::<T>(buffer, tensor.len())?, tensor.len());
    // SAFETY: `start` has `len` elements, which are ours alone.
    let copy = unsafe { slice::from_raw_parts_mut(start, len) };
    tensor.cast_to_slice(copy)?;
    Ok(Tensor::new(tensor.shape(), &*copy)?)
}

/// A handle's numbers, which borrow its memory unless they are `bool`.
///
/// # Safety
/// The memory is initialised, and nothing writes to it or frees it while the result is in use.
pub(crate) unsafe fn read(handle: &Handle) -> Result<Tensor<'_>, EngineError> {
    let (dtype, shape) = describe(handle).ok_or("a tensor has no dtype or no shape")?;
    let len = element_count(&shape)?;
    // OpenVINO takes any byte but 0 for true, and Rust allows only 1.
    let stored = if dtype == DType::Bool { DType::U8 } else { dtype };
    let tensor = with_number!(stored,
        T => {
            let start = elements::<T>(handle, len)?;
            // SAFETY: `start` has `len` elements, and any bytes are a number that is no `bool`.
            Tensor::new(&shape, unsafe { slice::from_raw_parts(start, len) })?
        },
        str => return Err("expected numbers, found text".into()),
    );
    Ok(if stored == dtype { tensor } else { tensor.cast_lossy(dtype)? })
}

pub(crate) fn describe(handle: &Handle) -> Option<(DType, Dims)> {
    let dtype = signature::dtype(handle.get_element_type().ok()?)?;
    let mut shape = ov_shape_t { rank: 0, dims: ptr::null_mut() };
    // SAFETY: the handle is alive. On success `shape` has `rank` sizes, which are freed once.
    let dims = unsafe {
        match sys::ov_tensor_get_shape(handle.as_c_ptr(), &mut shape) {
            ov_status_e::OK if shape.rank > 0 => {
                let sizes = slice::from_raw_parts(shape.dims, shape.rank as usize).iter();
                let dims = sizes.map(|&size| size.try_into().ok()).collect();
                sys::ov_shape_free(&mut shape);
                dims
            }
            // The C interface fails to give a shape of rank 0.
            _ => (handle.get_size() == Ok(1)).then(Dims::new),
        }
    };
    Some((dtype, dims?))
}

/// An aligned pointer that is not null, to a handle's memory if that is exactly `len` of `T`.
fn elements<T>(handle: &Handle, len: usize) -> Result<*mut T, EngineError> {
    if len == 0 {
        return Ok(ptr::dangling_mut());
    }
    let (start, bytes) = memory(handle)?;
    let start = start.cast::<T>();
    if start.is_null() || !start.is_aligned() || len.checked_mul(size_of::<T>()) != Some(bytes) {
        let size = size_of::<T>();
        return Err(format!("expected {len} times {size} bytes, found {bytes} at {start:p}").into());
    }
    Ok(start)
}

fn memory(handle: &Handle) -> Result<(*mut c_void, usize), OpenVinoError> {
    let mut start = ptr::null_mut();
    // SAFETY: the handle is alive.
    check(unsafe { sys::ov_tensor_data(handle.as_c_ptr(), &mut start) })?;
    Ok((start, handle.get_byte_size()?))
}

fn create(
    shape: &[usize],
    create: impl FnOnce(ov_shape_t, &mut *mut ov_tensor_t) -> ov_status_e,
) -> Result<Handle, EngineError> {
    let mut handle = ptr::null_mut();
    call(shape, |shape| create(shape, &mut handle))?;
    // SAFETY: a request takes only this type, whose constructor is private. In the pinned version
    // its one field is this pointer, which it owns, and `transmute` checks that the sizes agree.
    Ok(unsafe { mem::transmute::<*mut ov_tensor_t, Handle>(handle) })
}

/// Makes a call that takes a shape. The crate's own `Shape` does not give its C form.
fn call(shape: &[usize], call: impl FnOnce(ov_shape_t) -> ov_status_e) -> Result<(), EngineError> {
    let mut dims = shape.iter().map(|&size| size.try_into()).collect::<Result<Vec<i64>, _>>()?;
    Ok(check(call(ov_shape_t { rank: dims.len().try_into()?, dims: dims.as_mut_ptr() }))?)
}

pub(crate) fn check(status: ov_status_e) -> Result<(), OpenVinoError> {
    let message = (status != ov_status_e::OK).then(openvino::get_last_error_message).flatten();
    Ok(InferenceError::convert(status, message)?)
}
