//! The steps of a compiled model that read text, which the CPU plugin does not always get right.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::{mem, ptr, slice};

use openvino::InferRequest;
use openvino_sys::{self as sys, ov_infer_request_t, ov_profiling_info_list_t};

use crate::OpenVinoError;
use crate::value::check;

const UNPACK: &str = "StringTensorUnpack";

/// The kinds of step that treat text as text. Others, such as `Identity`, `Slice` and `Split`, copy
/// the bits of a C++ string, which is then freed twice. `Reference` is an operator's own portable
/// code, as for `Concat`, `Gather`, `Transpose` and extensions.
const SOUND: [&str; 8] =
    ["Parameter", "Result", "Reshape", "Squeeze", "Unsqueeze", "ShapeOf", "Reference", UNPACK];

/// What a model does with text.
#[derive(Clone, Copy)]
pub(crate) struct TextUse {
    /// It takes text apart. With no elements OpenVINO skips that step, and goes on with the last
    /// call's text.
    pub(crate) unpacks: bool,
}

impl TextUse {
    /// Refuses a model that would corrupt memory, or that has text ports and cannot be looked into.
    pub(crate) fn of(request: &InferRequest, has_text_port: bool) -> Result<Self, OpenVinoError> {
        let steps = match text_steps(request) {
            Err(_) if !has_text_port => Vec::new(),
            steps => steps?,
        };
        if let Some((name, kind)) = steps.iter().find(|(_, kind)| !SOUND.contains(&kind.as_str())) {
            return Err(OpenVinoError::TextStep { name: name.clone(), kind: kind.clone() });
        }
        Ok(TextUse { unpacks: steps.iter().any(|(_, kind)| kind == UNPACK) })
    }
}

/// The name and kind of each step whose first input is text. A profile is the C interface's only
/// list of steps. The CPU plugin gives one before any run, and other devices may not.
fn text_steps(request: &InferRequest) -> Result<Vec<(String, String)>, OpenVinoError> {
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
        let steps = steps.filter(|step| text(step.exec_type).ends_with("_string"));
        let steps = steps.map(|step| (text(step.node_name), text(step.node_type))).collect();
        sys::ov_profiling_info_list_free(&mut list);
        Ok(steps)
    }
}
