//! The kernels, against a plain decoder, the simulator's geometry, and frames made by formula.
//!
//! They run on the device that the program would choose, so on a GPU where there is one.

mod codings;
mod exposure;
mod filters;
mod hdr;
mod judge;
mod own_camera;
mod results;
mod scenes;
mod validity;

use slcam::camera::Camera;
use slcam::compute::{ComputeOptions, Tuning};
use slcam::pattern::{Axis, Gray, Group, Phase};
use slcam::{Scanner, Settings};

const WHITE: Group = Group::White {};
const BLACK: Group = Group::Black {};

fn phase(period_px: f64, steps: u32) -> Group {
    Group::Phase(Phase::new(Axis::Columns, period_px, steps))
}

fn gray(bits: u32, stripe_px: f64, inverses: bool) -> Group {
    Group::Gray(Gray { inverses, ..Gray::new(Axis::Columns, bits, stripe_px) })
}

fn open_raw(camera: impl Camera + 'static, tuning: Option<Tuning>) -> Scanner {
    let mut options = ComputeOptions::default();
    options.tuning = tuning;
    let mut scanner = Scanner::open(camera, &options).unwrap();
    scanner.settings = Settings::raw();
    scanner
}
