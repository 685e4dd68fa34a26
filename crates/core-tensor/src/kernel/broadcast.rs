//! The one view that ndarray cannot give with its input's lifetime.

use ndarray::ArrayViewD;

/// ndarray's `broadcast`, but the result lives as long as the elements do, and not only as long
/// as `view`. `None` if the view does not broadcast to `shape`.
pub fn broadcast_view<'a, T>(
    view: ArrayViewD<'a, T>,
    shape: &[usize],
) -> Option<ArrayViewD<'a, T>> {
    let broadcast = view.broadcast(shape)?.raw_view();
    // SAFETY: it reaches only the elements of `view`, which are shared for `'a`.
    Some(unsafe { broadcast.deref_into_view() })
}
