//! OpenCL: devices, builds, pinned memory and the pipeline from frames to cloud.

mod decoder;
mod device;
mod error;
pub(crate) mod floor;
pub mod guard;
mod handle;
mod memory;
pub(crate) mod noise;
mod options;
mod pipeline;
mod pool;
pub(crate) mod select;
mod session;
mod source;

pub use device::{DeviceInfo, DeviceKind, PlatformInfo};
pub use error::{ComputeError, Failure, Fault};
pub use options::{ComputeOptions, DeviceChoice, Tuning, VariableError};
pub(crate) use pipeline::Pipeline;
pub use pool::POOL_BUFFERS;
pub(crate) use session::Session;
