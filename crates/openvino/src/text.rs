//! Text out of OpenVINO.
//!
//! The C interface has no call that reads it, and the layout of a C++ string depends on who built
//! the library. So a model of one step takes it apart into offsets and bytes.

#![allow(unsafe_code)]

use std::iter;

use openvino::{DeviceType, InferRequest, Tensor as Handle};
use tensorfeed_dispatch::{EngineError, Tensor};

use crate::{OpenVinoError, library, value};

/// Reads text, with a model that it compiles on first use.
#[derive(Default)]
pub(crate) struct TextReader {
    /// It still points to the last text that it read, and runs only when that has been set anew.
    unpack: Option<InferRequest>,
}

impl TextReader {
    /// A copy of a handle's text.
    ///
    /// # Safety
    /// The handle holds text, which nothing changes during the call.
    pub(crate) unsafe fn read(&mut self, handle: &Handle) -> Result<Tensor<'static>, EngineError> {
        let (_, shape) = value::describe(handle).ok_or("a tensor has no dtype or no shape")?;
        if shape.contains(&0) {
            return Ok(Tensor::new::<String>(&shape, Vec::new())?);
        }
        let unpack = match &mut self.unpack {
            Some(unpack) => unpack,
            none => none.insert(compile()?),
        };
        // SAFETY: the view is read only in this `infer`, while `handle` is borrowed.
        let flat = unsafe { value::flat_view(handle) }?;
        unpack.set_input_tensor(&flat).map_err(OpenVinoError::from)?;
        unpack.infer().map_err(OpenVinoError::from)?;

        let output = |index| unpack.get_output_tensor_by_index(index).map_err(OpenVinoError::from);
        let (starts, ends, bytes) = (output(0)?, output(1)?, output(2)?);
        // SAFETY: the request has written them, and does not run again before they are copied.
        let (starts, ends, bytes) =
            unsafe { (value::read(&starts)?, value::read(&ends)?, value::read(&bytes)?) };
        let bytes = bytes.as_slice::<u8>()?;
        let spans = iter::zip(starts.as_slice::<i32>()?, ends.as_slice::<i32>()?);
        let texts = spans.enumerate().map(|(position, (&start, &end))| {
            let text =
                bytes.get(start as usize..end as usize).ok_or("it has over 2 GiB of text")?;
            let text = str::from_utf8(text).map_err(|cause| format!("text {position}: {cause}"))?;
            Ok(text.to_owned())
        });
        Ok(Tensor::new(&shape, texts.collect::<Result<Vec<_>, EngineError>>()?)?)
    }
}

fn compile() -> Result<InferRequest, OpenVinoError> {
    library::with_shared_core(|core| {
        let model = core.read_model_from_buffer(include_bytes!("unpack.xml"), None)?;
        Ok(core.compile_model(&model, DeviceType::CPU)?.create_infer_request()?)
    })
}
