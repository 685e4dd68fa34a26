//! The steps of a compiled model that work on text, which the CPU plugin does not always get right.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::{mem, ptr, slice};

use openvino::InferRequest;
use openvino_sys::{self as sys, ov_infer_request_t, ov_profiling_info_list_t};

use crate::OpenVinoError;
use crate::value::check;

/// With no elements OpenVINO skips this step, and goes on with the last call's text.
const UNPACK: &str = "StringTensorUnpack";
const PACK: &str = "StringTensorPack";

/// An operator's own portable code, as for `Concat`, `Gather`, `Transpose` and extensions.
const REFERENCE: &str = "Reference";

/// The kinds of step that treat text as text. Others, such as `Identity`, `Slice` and `Split`, copy
/// the bits of a C++ string, which is then freed twice.
const SOUND: [&str; 8] =
    ["Parameter", "Result", "Reshape", "Squeeze", "Unsqueeze", "ShapeOf", REFERENCE, PACK];

/// The kinds whose own steps are not listed.
const WITH_BODY: [&str; 3] = ["If", "Loop", "TensorIterator"];

/// Refuses a model that could corrupt memory or give an earlier call's text.
pub(crate) fn check_text(steps: &[Step], has_text_port: bool) -> Result<(), OpenVinoError> {
    let has_text = has_text_port || steps.iter().any(|step| step.has_text);
    // Text that the model makes may be empty though no input is.
    let mut makes_text = false;
    for Step { name, kind, has_text: is_on_text } in steps {
        let is_unsound = match kind.as_str() {
            UNPACK => makes_text,
            kind if WITH_BODY.contains(&kind) => has_text,
            kind => *is_on_text && !SOUND.contains(&kind),
        };
        if is_unsound {
            return Err(OpenVinoError::TextStep { name: name.clone(), kind: kind.clone() });
        }
        makes_text |= *is_on_text && [REFERENCE, PACK].contains(&kind.as_str());
    }
    Ok(())
}

/// Whether the model takes text apart, which an empty input would skip.
pub(crate) fn unpacks_text(steps: &[Step]) -> bool {
    steps.iter().any(|step| step.kind == UNPACK)
}

pub(crate) struct Step {
    name: String,
    kind: String,
    /// Its first input is text, or it makes text.
    has_text: bool,
}

/// The steps, in the order in which they run. A profile is the C interface's only list of them. The
/// CPU plugin gives one before any run, and other devices may not.
pub(crate) fn read(request: &InferRequest) -> Result<Vec<Step>, OpenVinoError> {
    const { assert!(size_of::<InferRequest>() == size_of::<*const ov_infer_request_t>()) };
    let mut list = ov_profiling_info_list_t { profiling_infos: ptr::null_mut(), size: 0 };
    // SAFETY: in the pinned version a request's one field is its pointer. On success `list` has
    // `size` entries of C strings, which are copied before it is freed.
    unsafe {
        let request = mem::transmute_copy::<InferRequest, *const ov_infer_request_t>(request);
        check(sys::ov_infer_request_get_profiling_info(request, &mut list))?;
        if list.profiling_infos.is_null() {
            return Ok(Vec::new());
        }
        let text = |start: *const c_char| CStr::from_ptr(start).to_string_lossy().into_owned();
        let steps = slice::from_raw_parts(list.profiling_infos, list.size).iter();
        let steps = Vec::from_iter(steps.map(|step| {
            let kind = text(step.node_type);
            let has_text = kind == PACK || text(step.exec_type).ends_with("_string");
            Step { name: text(step.node_name), kind, has_text }
        }));
        sys::ov_profiling_info_list_free(&mut list);
        Ok(steps)
    }
}
