//! The core of slcam, which every front end shares. It knows neither ROS nor the command line.
//!
//! Programs use the crate `slcam`, which re-exports the names that are promised to stay. All else here
//! may change in any release.
//!
//! Lengths are metres. The camera's frame is x right, y down, z forward.

// ROS messages, PCD and PLY are sent straight from memory.
#[cfg(target_endian = "big")]
compile_error!("slcam needs a little-endian machine");

// Each module uses only those above it; tests/layers.rs holds that.

mod statistics;

pub mod warn_once;

pub mod geometry;

pub mod pattern;

pub mod file;

pub mod settings;

pub mod verdict;

pub mod cloud;

pub mod frames;

pub mod formats;

pub mod compute;

pub mod decoder;

pub mod usb;

pub mod sensor;

pub mod projector;

pub mod rig;

pub mod assistant;

pub mod plan;

pub mod calibration;

mod error;

pub mod scanner;

pub mod doctor;

pub mod bench;

pub mod driver;

pub mod setup;

pub use error::Error;
