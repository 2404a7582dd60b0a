//! The kernels, against a plain decoder, the simulator's geometry, and frames made by formula.
//!
//! They run on the device that the program would choose, so on a GPU where there is one.

mod codings;
mod decoder;
mod exposure;
mod filters;
mod formula;
mod fringes;
mod hdr;
mod judge;
mod own_camera;
mod pattern_sets;
mod results;
mod scenes;
mod stereo;
mod validity;

use slcam_core::compute::{ComputeOptions, WorkLayout};
use slcam_core::geometry::Axis;
use slcam_core::pattern::{Gray, Group, Phase};
use slcam_core::rig::Camera;
use slcam_core::scanner::Scanner;
use slcam_core::settings::Settings;

const WHITE: Group = Group::White {};
const BLACK: Group = Group::Black {};

fn phase(period_px: f64, steps: u32) -> Group {
    Group::Phase(Phase::new(Axis::Columns, period_px, steps))
}

/// Three steps, and four single frames of periods close to theirs.
fn micro_phase() -> Vec<Group> {
    [(20.0, 3), (18.2, 1), (20.7, 1), (22.9, 1), (24.1, 1)]
        .map(|(period_px, steps)| phase(period_px, steps))
        .into()
}

fn gray(bits: u32, stripe_px: f64, inverses: bool) -> Group {
    Group::Gray(Gray { inverses, ..Gray::new(Axis::Columns, bits, stripe_px) })
}

fn open_raw(camera: impl Camera + 'static, work_layout: Option<WorkLayout>) -> Scanner {
    let mut options = ComputeOptions::default();
    options.work_layout = work_layout;
    let mut scanner = Scanner::open(camera, &options).unwrap();
    scanner.settings = Settings::raw();
    scanner
}
