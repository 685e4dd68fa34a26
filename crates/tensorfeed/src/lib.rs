#![doc = include_str!("../README.md")]

pub mod prelude;

pub use tensorfeed_collate as collate;
pub use tensorfeed_core_tensor as tensor;
pub use tensorfeed_core_tensor::ndarray;
pub use tensorfeed_dispatch as dispatch;
pub use tensorfeed_feed as feed;
#[cfg(feature = "openvino")]
pub use tensorfeed_openvino as openvino;
#[cfg(feature = "ort")]
pub use tensorfeed_ort as ort;
pub use tensorfeed_plan as plan;
pub use tensorfeed_remap as remap;
#[cfg(feature = "rten")]
pub use tensorfeed_rten as rten;
pub use tensorfeed_shape as shape;
pub use tensorfeed_transform as transform;
pub use tensorfeed_validate as validate;
