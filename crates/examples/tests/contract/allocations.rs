//! A request that has seen its largest inputs allocates no more memory for them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tensorfeed::dispatch::{Mode, inputs};
use tensorfeed::ndarray::{Array2, s};
use tensorfeed::tensor::DType::F32;
use tensorfeed_examples::engines::EngineKind;
use tensorfeed_examples::onnx::Model;

use crate::models::*;

thread_local! {
    /// Inputs are bound on the calling thread, and other tests run on theirs.
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code)]
// SAFETY: every call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().saturating_add(layout.size()));
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

fn allocated_by(call: impl FnOnce()) -> usize {
    ALLOCATED.set(0);
    call();
    ALLOCATED.get()
}

fn a_warm_request_allocates_no_tensor_memory_for_its_inputs(kind: EngineKind) {
    // The smallest input takes 64 KiB, and shapes, names and the one-element output far less.
    const BOOKKEEPING: usize = 8 << 10;
    let model = Model::new().input("x", F32, "_ _").node("ReduceMax", ["x"], ["y"]);
    let model = model.output("y", F32, "1 1");
    let (fitting, bytes) = (Array2::<f32>::ones((128, 256)), Array2::<u8>::ones((128, 256)));
    let calls = [
        inputs![&bytes],
        inputs![&fitting],
        inputs![bytes.slice(s![..64, ..])],
        inputs![fitting.t()],
    ];
    for mode in MODES {
        let mut request = request(&model, kind).mode(mode);
        let mut call = |inputs| assert_eq!(first(&mut request, inputs), floats(&[1, 1], &[1.0]));
        // OpenVINO's own buffers do not come from Rust's allocator.
        let is_in_place = kind == EngineKind::Openvino && mode == Mode::Copy;
        let cold = allocated_by(|| call(&calls[0]));
        assert_eq!(cold < BOOKKEEPING, is_in_place, "{mode:?}: {cold} bytes");
        for inputs in &calls {
            let warm = allocated_by(|| call(inputs));
            assert!(warm < BOOKKEEPING, "{mode:?}: {warm} bytes");
        }
    }
}

on_every_engine!(a_warm_request_allocates_no_tensor_memory_for_its_inputs,);
