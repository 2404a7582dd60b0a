//! The noise in depth that a rig's optics and its sensor's shot noise give.

use std::f64::consts::{PI, TAU};

use nalgebra::Point3;

use crate::pattern::Phase;
use crate::rig::simulator::{Rig, SensorNoise};

/// What a matt surface gives that faces the camera from the working distance.
pub(super) struct Signal {
    /// The fringes' amplitude, as a share of the full scale.
    pub modulation: f64,
    /// The standard deviation along the camera's axis.
    pub depth_noise_m: f64,
}

pub(super) fn signal(rig: &Rig, fringes: &Phase, reflectance: f64) -> Option<Signal> {
    let calibration = &rig.calibration;
    let point_m = Point3::new(0.0, 0.0, rig.distance_m);
    let to_projector = calibration.projector_centre() - point_m;
    let illumination = -to_projector.normalize().z * rig.distance_m.powi(2) / to_projector.norm_squared();

    // Blur, and the width of the camera's pixel, flatten the fringes.
    let pixel_rad = PI * calibration.projector.focal_px.x / calibration.camera.focal_px.x / fringes.period_px;
    let contrast =
        (-0.5 * (TAU * rig.defocus_px / fringes.period_px).powi(2)).exp() * pixel_rad.sin() / pixel_rad;
    let white = f64::from(rig.exposures[0]) * reflectance;
    let mean = white * (f64::from(rig.ambient) + illumination / 2.0);
    let amplitude = white * illumination / 2.0 * contrast;

    let SensorNoise { full_well_electrons, read_electrons } = rig.noise?;
    let [well, read] = [full_well_electrons, read_electrons].map(f64::from);
    let level = f64::from(1u32 << rig.bit_depth).recip();
    let variance = mean / well + (read / well).powi(2) + level * level / 12.0;
    let phase_noise_rad = (2.0 * variance / f64::from(fringes.steps)).sqrt() / amplitude;

    const STEP_M: f64 = 1e-4;
    let shift_px = calibration.projector_px(&Point3::new(0.0, 0.0, rig.distance_m + STEP_M))?
        - calibration.projector_px(&point_m)?;
    let depth_noise_m = phase_noise_rad / TAU * fringes.period_px * STEP_M / shift_px.norm();
    Some(Signal { modulation: amplitude, depth_noise_m })
}
