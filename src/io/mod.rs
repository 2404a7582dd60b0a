//! Files: recordings and calibrations in, clouds and pictures out.

mod calibration;
mod cloud_file;
mod error;
mod frame_files;
mod frame_names;
mod names;
mod pattern_images;
mod picture;
mod preview;
mod recording;
mod recording_replacement;
mod recording_writer;
mod rig_file;
mod settings_file;
mod whole_file;
mod yaml;

pub use calibration::{read_calibration, write_calibration};
pub use cloud_file::{CloudFormat, write_cloud, write_codes};
pub use error::{FileError, Problem};
pub use pattern_images::{write_dlpc350_images, write_pattern_images};
pub use recording::Recording;
pub use rig_file::{CameraConfig, RigFile, Trigger};
pub use settings_file::{default_settings, read_settings};
