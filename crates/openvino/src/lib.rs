#![doc = include_str!("../README.md")]

mod error;
mod library;
mod narrow;
mod signature;
mod steps;
mod text;
mod value;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, mem, ptr};

pub use error::OpenVinoError;
pub use openvino;
use openvino::{CompiledModel, Core, DeviceType, InferRequest, Tensor as Handle};
pub use tensorfeed_dispatch as dispatch;
use tensorfeed_dispatch::adapter::{AdapterError, Loans, check_call, complete_from_onnx};
use tensorfeed_dispatch::tensor::{Dims, Opaque, with_number};
use tensorfeed_dispatch::{Bound, DType, Engine, EngineError, Input, Signature, Tensor};

use crate::text::TextReader;

/// A compiled model of OpenVINO, with one inference request.
pub struct OpenVino {
    /// The last call's outputs, which its tensors borrow.
    results: Vec<Handle>,
    buffers: Vec<Buffer>,
    /// It still points to the last call's inputs, which may be gone. So it is never handed out,
    /// never asked for an input after `new`, and runs only when every input has been set anew.
    request: InferRequest,
    model: CompiledModel,
    inputs: Signature,
    outputs: Signature,
    unpacks_text: bool,
    text_reader: TextReader,
}

/// The tensor that the request was made with for an input. It is never the caller's memory.
struct Buffer {
    /// There is none for text, for a port with no name to ask by, or after a failure to grow.
    handle: Option<Handle>,
    is_filled: bool,
}

impl OpenVino {
    /// Compiles a model for the CPU, to compute in `f32`.
    ///
    /// # Errors
    /// As for [`OpenVino::core`] and [`OpenVino::compile`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, OpenVinoError> {
        library::with_shared_core(|core| OpenVino::compile(core, path, DeviceType::CPU))
    }

    /// Compiles a model for a device, with a core's properties. An `.onnx` file also gives its own
    /// names for ports and axes, which OpenVINO does not keep.
    ///
    /// # Errors
    /// If OpenVINO cannot read or compile it, or as for [`OpenVino::new`].
    pub fn compile(
        core: &mut Core,
        path: impl AsRef<Path>,
        device: DeviceType<'_>,
    ) -> Result<Self, OpenVinoError> {
        let path = path.as_ref();
        let not_loaded = |cause| OpenVinoError::Load { path: path.to_owned(), cause };
        let mut engine = OpenVino::new(compile(core, path, device).map_err(not_loaded)?)?;
        complete_from_onnx(path, &mut engine.inputs, &mut engine.outputs).map_err(not_loaded)?;
        Ok(engine)
    }

    /// Wraps a model that is already compiled. Its axes have bounds but no names: give them with
    /// [`Request::shape`](dispatch::Request::shape).
    ///
    /// # Errors
    /// If an input or output has a dtype that tensorfeed lacks, the model has a step that OpenVINO
    /// cannot safely do on text, or no request can be made.
    pub fn new(model: CompiledModel) -> Result<Self, OpenVinoError> {
        let inputs = signature::read(model.get_input_size()?, |at| model.get_input_by_index(at))?;
        let outputs =
            signature::read(model.get_output_size()?, |at| model.get_output_by_index(at))?;
        let request = model.create_infer_request()?;
        let mut ports = inputs.ports().iter().chain(outputs.ports());
        let has_text_port = ports.any(|port| port.spec().dtype() == DType::Str);
        let steps = match steps::read(&request) {
            Err(_) if !has_text_port => Vec::new(),
            steps => steps?,
        };
        steps::check_text(&steps, has_text_port)?;
        let unpacks_text = steps::unpacks_text(&steps);
        let buffers = inputs.ports().iter().enumerate().map(|(index, port)| {
            let name = model.get_input_by_index(index).and_then(|node| node.get_name());
            let handle = name.and_then(|name| request.get_tensor(&name)).ok().filter(|handle| {
                handle.get_element_type() == Ok(signature::element_type(port.spec().dtype()))
            });
            Buffer { handle, is_filled: false }
        });
        let (results, buffers, text_reader) = (Vec::new(), buffers.collect(), Default::default());
        Ok(OpenVino {
            results,
            buffers,
            request,
            model,
            inputs,
            outputs,
            unpacks_text,
            text_reader,
        })
    }

    /// The compiled model.
    pub fn model(&self) -> &CompiledModel {
        &self.model
    }

    /// Sets every input, and runs.
    #[allow(unsafe_code)]
    fn infer(&mut self, inputs: &Bound) -> Result<Loans, EngineError> {
        let (natives, mut loans) = (lock_natives(inputs), Loans::default());
        for (index, ((port, input), buffer)) in inputs.iter().zip(&mut self.buffers).enumerate() {
            let is_filled = mem::take(&mut buffer.is_filled);
            let lent;
            let handle = match (input, &buffer.handle) {
                (Input::Tensor(tensor), _) => {
                    narrow::check(tensor).map_err(|cause| OpenVinoError::input(port, cause))?;
                    // SAFETY: OpenVINO does not write to inputs, and reads this one only in the
                    // `infer` below: see `request`.
                    lent = unsafe { value::lend(tensor, &mut loans) }
                        .map_err(|cause| OpenVinoError::input(port, cause))?;
                    Some(&lent)
                }
                (Input::InPlace, Some(handle)) if is_filled => Some(handle),
                (Input::Native(native), _) => native
                    .get()
                    .map(|native| &*natives[&ptr::from_ref(native)])
                    .inspect(|handle| value::note_loan(handle, &mut loans)),
                (Input::InPlace | Input::Absent, _) => None,
            };
            let handle = handle.ok_or_else(|| AdapterError::unfit(port))?;
            if self.unpacks_text && port.spec().dtype() == DType::Str && handle.get_size() == Ok(0)
            {
                return Err(OpenVinoError::input(port, "it holds no text").into());
            }
            self.request.set_input_tensor_by_index(index, handle).map_err(OpenVinoError::from)?;
        }
        self.request.infer().map_err(OpenVinoError::from)?;
        Ok(loans)
    }
}

#[allow(unsafe_code)]
impl Engine for OpenVino {
    fn inputs(&self) -> &Signature {
        &self.inputs
    }

    fn outputs(&self) -> &Signature {
        &self.outputs
    }

    fn run(&mut self, inputs: &Bound, outputs: &[usize]) -> Result<Vec<Tensor<'_>>, EngineError> {
        check_call(self, inputs, outputs)?;
        self.results.clear();
        let loans = self.infer(inputs)?;
        for &index in outputs {
            let result = self.request.get_output_tensor_by_index(index);
            self.results.push(result.map_err(OpenVinoError::from)?);
        }
        let ports = outputs.iter().map(|&index| &self.outputs.ports()[index]);
        // SAFETY: the request has written its outputs, and cannot run while they borrow `self`.
        // One that lies in an input is copied while `inputs` is still here.
        let read = ports.zip(&self.results).map(|(port, result)| unsafe {
            let tensor = match port.spec().dtype() {
                DType::Str => self.text_reader.read(result),
                _ => value::read(result).and_then(|tensor| Ok(loans.detach(tensor)?)),
            };
            Ok(tensor.map_err(|cause| OpenVinoError::Output { name: port.name().into(), cause })?)
        });
        read.collect()
    }

    fn copy_in(&mut self, input: usize, tensor: &Tensor<'_>) -> Result<bool, EngineError> {
        let Some(buffer) = self.buffers.get_mut(input) else { return Ok(false) };
        buffer.is_filled = false;
        let Some(mut handle) = buffer.handle.take() else { return Ok(false) };
        let port = &self.inputs.ports()[input];
        let copy = with_number!(port.spec().dtype(),
            // SAFETY: `new` has checked the dtype, and neither a run nor its outputs can be using
            // the buffer while `self` is borrowed mutably. It goes back only once it is resized.
            T => unsafe {
                value::resize::<T>(&mut handle, tensor.shape())?;
                value::fill::<T>(buffer.handle.insert(handle), tensor)?
            },
            str => return Ok(false),
        );
        narrow::check(&copy).map_err(|cause| OpenVinoError::input(port, cause))?;
        buffer.is_filled = true;
        Ok(true)
    }

    fn describe(&self, native: &Opaque) -> Option<(DType, Dims)> {
        value::describe(&lock(native.get()?))
    }
}

impl fmt::Debug for OpenVino {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenVino").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}

fn compile(core: &mut Core, path: &Path, device: DeviceType) -> Result<CompiledModel, EngineError> {
    // This names a missing file plainly, and refuses a NUL, on which the `openvino` crate panics.
    File::open(path)?;
    if device.as_ref().contains('\0') {
        return Err("the device's name holds a NUL".into());
    }
    let path = path.to_str().ok_or("OpenVINO takes only paths in UTF-8")?;
    Ok(core.compile_model_from_file(path, device).map_err(OpenVinoError::from)?)
}

/// Locks each tensor once though two inputs may share it, and in one order on every thread.
fn lock_natives<'a>(inputs: &Bound<'a>) -> BTreeMap<*const Mutex<Handle>, MutexGuard<'a, Handle>> {
    let natives = inputs.iter().filter_map(|(_, input)| match input {
        Input::Native(native) => native.get().map(|native| (ptr::from_ref(native), native)),
        _ => None,
    });
    let natives = BTreeMap::from_iter(natives);
    natives.into_iter().map(|(address, native)| (address, lock(native))).collect()
}

fn lock(native: &Mutex<Handle>) -> MutexGuard<'_, Handle> {
    native.lock().unwrap_or_else(PoisonError::into_inner)
}
