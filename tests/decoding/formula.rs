//! Frames made by formula, for a rig with no calibration.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;
use slcam_core::cloud::Output;
use slcam_core::frames::{FrameLayout, Frames, Recording, RigInfo};
use slcam_core::geometry::Size;
use slcam_core::pattern::{Group, PatternSet};
use slcam_core::rig::Replay;

use crate::open_raw;

pub const PROJECTOR: Size = Size::new(1024, 768);

/// `level` gives a sample, in 255ths, from a group, a frame and a pixel.
pub fn record(
    size: Size,
    groups: &[Group],
    bit_depth: u32,
    noise: f64,
    level: impl Fn(&Group, usize, usize) -> f64,
) -> Recording {
    let patterns = PatternSet::new(PROJECTOR, groups.into()).unwrap();
    let layout = FrameLayout {
        size,
        bit_depth,
        frames: patterns.frame_count(),
        acquisitions: 1,
        colour: false,
        second_size: None,
    };
    let (mut frames, mut random) = (vec![0; layout.bytes()], Xoshiro256PlusPlus::seed_from_u64(7));
    for (mut plane, (group, k)) in Frames::new(layout, &mut frames).planes().zip(patterns.frames()) {
        plane.fill((0..size.pixels()).map(|pixel| {
            let noisy = level(group, k, pixel) + noise * random.sample::<f64, _>(StandardNormal);
            ((noisy / 255.0).clamp(0.0, 1.0) * f64::from(layout.full_scale())).round() as u16
        }));
    }
    let rig_info = RigInfo {
        serial_number: String::new(),
        model: String::new(),
        layout,
        patterns,
        calibration: None,
        acquisitions: Vec::new(),
    };
    Recording::new(rig_info, frames)
}

/// Each pixel's projector column, or NaN.
pub fn columns_px(recording: Recording) -> Vec<f64> {
    let cloud = open_raw(Replay::from(recording), None).capture(&[Output::Codes]).unwrap();
    cloud.projector_columns.unwrap().iter().map(|&code| code.into()).collect()
}

pub fn lit(contrast: f64) -> impl Fn(&Group, usize, f64) -> f64 {
    move |group, k, column| 30.0 + contrast * group.brightness(k, column, PROJECTOR)
}

/// The share of valid pixels, none of which may be wrong by `max_error_px`.
#[track_caller]
pub fn kept(errors_px: &[f64], max_error_px: f64) -> f64 {
    let wrong = errors_px.iter().filter(|error| error.abs() >= max_error_px).count();
    assert_eq!(wrong, 0, "wrong codes");
    errors_px.iter().filter(|error| !error.is_nan()).count() as f64 / errors_px.len() as f64
}
