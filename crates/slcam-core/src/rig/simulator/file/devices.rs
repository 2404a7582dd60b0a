//! A scene file's cameras and projector, in the terms of their data sheets.

use nalgebra::{IsometryMatrix3, Point2, Point3, Vector2};
use serde::Deserialize;

use super::{MAX_LENGTH_M, SceneEntries, within};
use crate::file::Problem;
use crate::geometry::{Calibration, Distortion, Intrinsics, SecondCamera, Size};
use crate::projector::ProjectorConfig;
use crate::rig::patterns_entry::Patterns;
use crate::rig::simulator::{Rig, SensorNoise, aimed_from};

/// Up to this many pixels, a camera has four rays in each by default.
const MAX_PIXELS_WITH_FOUR_RAYS: usize = 2_500_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CameraEntry {
    width: u32,
    height: u32,
    pixel_um: f64,
    focal_mm: f64,
    #[serde(default)]
    distortion: [f64; 5],
    offset_m: Option<[f64; 3]>,
    bit_depth: Option<u32>,
    #[serde(default)]
    colour: bool,
    full_well_electrons: Option<f64>,
    read_noise_electrons: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProjectorEntry {
    width: u32,
    height: u32,
    throw_ratio: f64,
    #[serde(default)]
    distortion: [f64; 5],
    offset_m: [f64; 3],
    blur_px: Option<f64>,
    gamma: Option<f64>,
}

/// A device that has no entry is as the `calibration` has it.
pub(super) fn rig(entries: &SceneEntries, calibration: Option<&Calibration>) -> Result<Rig, Problem> {
    let distance_m = within("distance_m", entries.distance_m, 0.02..=MAX_LENGTH_M)?;
    let truth = geometry(entries, calibration)?;
    let (camera, projector) = (entries.camera.as_ref(), entries.projector.as_ref());
    let pixels =
        truth.camera.size.pixels().max(truth.second_camera().map_or(0, |(lens, _)| lens.size.pixels()));
    let most_rays_per_side = (Rig::MAX_RAYS / pixels).isqrt().min(8) as f64;
    let rays_per_side =
        entries.rays_per_side.unwrap_or(if pixels <= MAX_PIXELS_WITH_FOUR_RAYS { 2 } else { 1 });
    let rays_per_side = within("rays_per_side", rays_per_side.into(), 1.0..=most_rays_per_side)? as u32;
    let most_diffuse_rays = (Rig::MAX_RAYS / pixels / rays_per_side.pow(2) as usize - 1).min(64) as f64;
    let exposure_s =
        within("exposure_time_us", entries.exposure_time_us.unwrap_or(10_000.0), 10.0..=1e7)? / 1e6;
    let electrons = |key, value: Option<f64>, default| within(key, value.unwrap_or(default), 1.0..=1e7);
    let bench = Rig::default();
    let rig = Rig {
        patterns: match &entries.patterns {
            Patterns::Listed(groups) => groups.clone(),
            Patterns::Named(name) => {
                let config = ProjectorConfig::Dlpc900 { usb_port: None, leds: None, colour: None };
                name.calibrated_groups(&config, truth.projector.size, &truth)
            }
        },
        calibration: truth,
        has_calibrated_projector: true,
        distance_m,
        level_per_s: f64::from(bench.exposures[0]) / exposure_s,
        defocus_px: within("blur_px", projector.and_then(|entry| entry.blur_px).unwrap_or(1.0), 0.0..=50.0)?,
        gamma: within("gamma", projector.and_then(|entry| entry.gamma).unwrap_or(1.0), 0.2..=5.0)?,
        ambient: within("ambient", entries.ambient.unwrap_or(bench.ambient.into()), 0.0..=100.0)? as f32,
        rays_per_side,
        diffuse_rays: within("diffuse_rays", entries.diffuse_rays.into(), 0.0..=most_diffuse_rays)? as u32,
        noise: Some(SensorNoise {
            full_well_electrons: electrons(
                "full_well_electrons",
                camera.and_then(|entry| entry.full_well_electrons),
                1e4,
            )? as f32,
            read_electrons: electrons(
                "read_noise_electrons",
                camera.and_then(|entry| entry.read_noise_electrons),
                3.0,
            )? as f32,
        }),
        bit_depth: within(
            "bit_depth",
            camera.and_then(|entry| entry.bit_depth).unwrap_or(8).into(),
            8.0..=16.0,
        )? as u32,
        colour: camera.is_some_and(|entry| entry.colour),
        seed: entries.seed,
        ..bench
    };
    entries.second_camera.as_ref().map_or(Ok(()), |second| second.check_sensor(&rig))?;
    Ok(rig)
}

fn geometry(entries: &SceneEntries, calibration: Option<&Calibration>) -> Result<Calibration, Problem> {
    let missing =
        |key| Problem::value(key, format_args!("not given"), "give it, or a `calibration` that has it");
    let camera = match (&entries.camera, calibration) {
        (Some(CameraEntry { offset_m: Some(offset_m), .. }), _) => {
            return Err(Problem::value(
                "camera.offset_m",
                offset_m,
                "the first camera is placed by `camera_pose`",
            ));
        }
        (Some(entry), _) => entry.lens()?,
        (None, calibration) => calibration.ok_or_else(|| missing("camera"))?.camera,
    };
    let (projector, pose) = match (&entries.projector, calibration.filter(|known| known.has_projector())) {
        (Some(entry), _) => {
            let focal_px = within("throw_ratio", entry.throw_ratio, 0.2..=20.0)? * f64::from(entry.width);
            (
                lens(Size::new(entry.width, entry.height), focal_px, entry.distortion)?,
                aimed(entry.offset_m, entries)?,
            )
        }
        (None, Some(known)) => (known.projector, known.projector_from_camera),
        (None, None) => return Err(missing("projector")),
    };
    let second = match &entries.second_camera {
        Some(entry) => {
            let offset_m = entry.offset_m.ok_or_else(|| missing("second_camera.offset_m"))?;
            Some((entry.lens()?, aimed(offset_m, entries)?))
        }
        None => calibration.and_then(Calibration::second_camera),
    };
    let second_camera = second.map(|second| SecondCamera::BesideProjector(Box::new(second)));
    Ok(Calibration { second_camera, ..Calibration::new(camera, projector, pose) })
}

impl CameraEntry {
    /// Both cameras are simulated with the first one's sensor.
    fn check_sensor(&self, rig: &Rig) -> Result<(), Problem> {
        let electrons = |value: Option<f64>| value.map(|value| value as f32);
        let noise = rig.noise.as_ref();
        for (key, own, first) in [
            ("bit_depth", self.bit_depth.map(|bits| bits as f32), Some(rig.bit_depth as f32)),
            (
                "full_well_electrons",
                electrons(self.full_well_electrons),
                noise.map(|it| it.full_well_electrons),
            ),
            ("read_noise_electrons", electrons(self.read_noise_electrons), noise.map(|it| it.read_electrons)),
        ] {
            if let Some(own) = own.filter(|_| own != first) {
                let key = format_args!("second_camera.{key}");
                return Err(Problem::value(key, format_args!("{own}"), "it must be the first camera's"));
            }
        }
        Ok(())
    }

    fn lens(&self) -> Result<Intrinsics, Problem> {
        let focal_um = 1e3 * within("focal_mm", self.focal_mm, 1.0..=500.0)?;
        lens(
            Size::new(self.width, self.height),
            focal_um / within("pixel_um", self.pixel_um, 0.5..=100.0)?,
            self.distortion,
        )
    }
}

fn lens(size: Size, focal_px: f64, distortion: [f64; 5]) -> Result<Intrinsics, Problem> {
    within("width", size.width.into(), 16.0..=8192.0)?;
    within("height", size.height.into(), 16.0..=8192.0)?;
    for term in distortion {
        within("distortion", term, -10.0..=10.0)?;
    }
    Ok(Intrinsics {
        size,
        focal_px: Vector2::repeat(focal_px),
        centre_px: Point2::new(size.width - 1, size.height - 1).cast() / 2.0,
        distortion: Distortion(distortion),
    })
}

fn aimed(offset_m: [f64; 3], entries: &SceneEntries) -> Result<IsometryMatrix3<f64>, Problem> {
    let centre_m = Point3::from(offset_m);
    let distance_m = entries.distance_m;
    if !(0.001..=2.0 * distance_m).contains(&centre_m.xy().coords.norm())
        || !(-distance_m..distance_m).contains(&centre_m.z)
    {
        let rule = "it must be in metres, beside the camera, and within twice `distance_m`";
        return Err(Problem::value("offset_m", offset_m, rule));
    }
    Ok(aimed_from(centre_m, distance_m))
}
