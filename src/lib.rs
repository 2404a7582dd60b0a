//! An open driver for structured-light 3D cameras: pattern frames in, point clouds out, decoded
//! in OpenCL.
//!
//! A [`Scanner`] joins a [`Camera`](camera::Camera) to an OpenCL device:
//!
//! ```
//! use slcam::{Output, Scanner, camera::Simulator, compute::ComputeOptions};
//!
//! let mut scanner = Scanner::open(Simulator::demo(), &ComputeOptions::default())?;
//! let cloud = scanner.capture(&[Output::Points])?;
//! let points = cloud.points.as_deref().unwrap_or_default();
//! assert!(points.iter().filter(|point| point.is_valid()).count() > points.len() / 2);
//! # Ok::<(), slcam::Error>(())
//! ```
//!
//! Lengths are metres. The camera's frame is x right, y down, z forward.

// ROS messages, PCD and PLY are sent straight from memory.
#[cfg(target_endian = "big")]
compile_error!("slcam needs a little-endian machine");

pub mod assistant;
pub mod bench;
pub mod calibration;
pub mod camera;
mod cloud;
pub mod compute;
pub mod doctor;
mod error;
pub mod frames;
#[cfg(test)]
mod fuzz;
pub mod geometry;
pub mod io;
pub mod pattern;
pub mod projector;
pub mod ros;
mod scanner;
pub mod settings;
pub mod usb;

pub use cloud::{Cloud, Image, Output, Point, SharedBytes, Timings};
pub use error::Error;
pub use scanner::{Scanner, check_outputs};
pub use settings::{Settings, Settings2d};
