//! Files: recordings and calibrations in, clouds and pictures out.

mod board_sheet;
mod calibration;
mod camera_info;
mod cloud_file;
mod coverage;
mod error;
mod frame_files;
mod frame_names;
mod hand_eye;
mod names;
mod opencv;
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

pub use board_sheet::write_board;
pub use calibration::{read_calibration, write_calibration};
pub use camera_info::write_camera_info;
pub use cloud_file::{CloudFormat, write_cloud, write_codes};
pub use coverage::write_coverage;
pub use error::{FileError, Problem};
pub use hand_eye::{read_robot_poses, write_hand_eye};
pub use opencv::{LensImport, OpenCvImport};
pub use pattern_images::{write_dlpc350_images, write_pattern_images};
pub use recording::{OpenRecording, Recording};
pub use rig_file::{CameraConfig, Purpose, RigFile, Trigger};
pub use settings_file::{default_settings, read_settings};
