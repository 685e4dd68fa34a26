//! A batch to candle.

use std::collections::HashMap;

use tensorfeed_core_tensor::candle::candle_core::{Device, Tensor};
use tensorfeed_core_tensor::candle::{CandleError, to_candle_map};

use crate::Batch;

impl Batch {
    /// Each field that is one tensor, on `device`. On the CPU their buffers move.
    ///
    /// # Errors
    /// As for [`to_candle`](crate::candle::to_candle), with the key.
    pub fn into_candle(self, device: &Device) -> Result<HashMap<String, Tensor>, CandleError> {
        to_candle_map(self.into_tensors(), device)
    }

    /// A copy of each field that is one tensor, on `device`.
    ///
    /// # Errors
    /// As for [`Batch::into_candle`].
    pub fn to_candle(&self, device: &Device) -> Result<HashMap<String, Tensor>, CandleError> {
        to_candle_map(self.tensors().map(|(key, tensor)| (key, tensor.borrowed())), device)
    }
}
