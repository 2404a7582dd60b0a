//! The files that hold recordings, calibrations and clouds.

pub(crate) mod calibration;
mod camera_info;
mod cloud_file;
mod image_file;
mod inputs;
mod opencv;
mod preview;
pub(crate) mod recording;
mod text;
mod verdict;

pub use calibration::{parse_calibration, read_calibration, write_calibration};
pub use camera_info::write_camera_info;
pub use cloud_file::{CloudFormat, write_cloud, write_picture, write_preview};
pub use image_file::{ImageKind, write_npy};
pub use inputs::Inputs;
pub use opencv::{ImportEntry, ImportError, IntrinsicsImport, OpenCvImport};
pub use preview::{DISPLAY_GAMMA, depth_range_m};
pub use recording::{History, OpenRecording, ReadOptions};
pub use verdict::{ReasonsFormat, reason_colour, write_reasons, write_report};
