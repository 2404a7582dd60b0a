//! The simulated hardware.

use std::f64::consts::TAU;
use std::time::Duration;

use nalgebra::{Isometry3, IsometryMatrix3, Point2, Point3, Vector2, Vector3};

use super::Scene;
use crate::geometry::{Axis, Calibration, Distortion, Intrinsics, SecondCamera, Size};
use crate::pattern::{Gray, Group, Phase};
use crate::settings::Acquisition;

/// That of the bench rig.
const WORKING_DISTANCE_M: f64 = 0.8;

/// A simulated camera and projector, with their flaws.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rig {
    /// Lenses and baseline.
    pub calibration: Calibration,
    /// With a second camera: whether the decoder is given the projector's calibration too.
    pub has_calibrated_projector: bool,
    /// What is projected.
    pub patterns: Vec<Group>,
    /// The working distance.
    pub distance_m: f64,
    /// One acquisition each: the share of full scale that a white surface gives under the white pattern, if it faces
    /// the projector from the working distance.
    pub exposures: Vec<f32>,
    /// That share for one second of exposure.
    pub level_per_s: f64,
    /// The standard deviation of the projector's blur, in its pixels.
    pub defocus_px: f64,
    /// The projector's light is the pattern's value to this power.
    pub gamma: f64,
    /// Light from everywhere, as a share of the projector's at the working distance.
    pub ambient: f32,
    /// How the ambient light varies about that mean, if it does.
    pub flicker: Option<Flicker>,
    /// Each camera pixel averages this many rays along each side. Above 1, edges mix.
    pub rays_per_side: u32,
    /// Each ray gathers the light that matt surfaces scatter from this many directions. With 0 there is none.
    pub diffuse_rays: u32,
    /// The sensor's noise, if it has any.
    pub noise: Option<SensorNoise>,
    /// The sensor's bits, 1 to 16.
    pub bit_depth: u32,
    /// Whether the camera sees colour.
    pub colour: bool,
    /// The same seed gives the same series of captures.
    pub seed: u64,
}

/// Shot noise and read noise.
#[derive(Clone, Copy, Debug)]
pub struct SensorNoise {
    /// The electrons that make a full-scale sample at the lowest gain.
    pub full_well_electrons: f32,
    /// The standard deviation in the dark.
    pub read_electrons: f32,
}

/// Lamps that pulse with the mains, at twice its frequency.
#[derive(Clone, Copy, Debug)]
pub struct Flicker {
    /// The mains' frequency.
    pub mains_hz: f64,
    /// 0 to 1: at 1 the lamps go out between pulses.
    pub depth: f64,
}

impl Flicker {
    /// The light during an exposure, over its long-term mean.
    pub(super) fn mean(self, start_s: f64, length_s: f64) -> f64 {
        let rad_per_s = TAU * 2.0 * self.mains_hz;
        let half_rad = (rad_per_s * length_s / 2.0).max(f64::EPSILON);
        1.0 + self.depth * (rad_per_s * start_s + half_rad).cos() * half_rad.sin() / half_rad
    }
}

impl Rig {
    /// The most rays that a camera may have. Each takes some 50 bytes.
    pub const MAX_RAYS: usize = 1 << 26;

    /// A bench rig with a camera of the given size: a 1280x800 projector 0.18 m to the right,
    /// showing white, black, Gray code and fringes.
    pub fn with_camera(size: Size) -> Self {
        let intrinsics = |size: Size, focal_per_width: f64, distortion| Intrinsics {
            size,
            focal_px: Vector2::repeat(focal_per_width * f64::from(size.width)),
            centre_px: Point2::new(0.505 * f64::from(size.width), 0.49 * f64::from(size.height)),
            distortion: Distortion(distortion),
        };
        let calibration = Calibration {
            camera: intrinsics(size, 1.5, [-0.12, 0.1, 0.0005, -0.0004, -0.02]),
            projector: intrinsics(Size::new(1280, 800), 1.4, [0.05, -0.08, -0.0006, 0.0003, 0.01]),
            projector_from_camera: aimed_from(Point3::new(0.18, 0.0, 0.0), WORKING_DISTANCE_M),
            second_camera: None,
            metadata: Box::default(),
        };
        Self {
            calibration,
            has_calibrated_projector: false,
            patterns: vec![
                Group::White {},
                Group::Black {},
                Group::Gray(Gray::new(Axis::Columns, 7, 10.0)),
                Group::Phase(Phase::new(Axis::Columns, 20.0, 6)),
            ],
            distance_m: WORKING_DISTANCE_M,
            exposures: vec![0.85],
            level_per_s: 85.0,
            defocus_px: 1.0,
            gamma: 1.2,
            ambient: 0.06,
            flicker: None,
            rays_per_side: 1,
            diffuse_rays: 0,
            noise: Some(SensorNoise { full_well_electrons: 10_000.0, read_electrons: 6.0 }),
            bit_depth: 8,
            colour: true,
            seed: 1,
        }
    }

    /// With a second camera of this size, which looks from `centre_m` at the middle of the scene.
    pub fn with_second_camera(mut self, size: Size, centre_m: Point3<f64>) -> Self {
        let lens = Intrinsics {
            size,
            focal_px: Vector2::repeat(1.45 * f64::from(size.width)),
            centre_px: Point2::new(0.49 * f64::from(size.width), 0.52 * f64::from(size.height)),
            distortion: Distortion([-0.09, 0.06, -0.0003, 0.0006, 0.0]),
        };
        let pose = aimed_from(centre_m, self.distance_m);
        self.calibration.second_camera = Some(SecondCamera::BesideProjector(Box::new((lens, pose))));
        self
    }

    /// The calibration that the decoder is given.
    pub fn known_calibration(&self) -> Calibration {
        match self.calibration.second_camera().filter(|_| !self.has_calibrated_projector) {
            Some((lens, pose)) => Calibration {
                second_camera: Some(SecondCamera::InPlaceOfProjector),
                ..Calibration::new(self.calibration.camera, lens, pose)
            },
            None => self.calibration.clone(),
        }
    }

    /// The second camera and the projector as a rig of their own, with the scene in its frame.
    pub fn of_second_camera(&self, scene: &Scene) -> Option<(Self, Scene)> {
        let (lens, second_from_first) = self.calibration.second_camera()?;
        let projector_from_second = self.calibration.projector_from_camera * second_from_first.inverse();
        let calibration = Calibration::new(lens, self.calibration.projector, projector_from_second);
        let mut scene = scene.clone();
        for object in &mut scene.objects {
            object.pose = nalgebra::convert::<_, Isometry3<f64>>(second_from_first) * object.pose;
        }
        Some((Self { calibration, colour: false, seed: !self.seed, ..self.clone() }, scene))
    }

    /// [`Self::exposures`] as times, in whole microseconds.
    pub(super) fn default_acquisitions(&self) -> Vec<Acquisition> {
        let time =
            |level: f32| Duration::from_micros((f64::from(level) / self.level_per_s * 1e6).round() as u64);
        self.exposures.iter().map(|&level| Acquisition::new(time(level), 1.0, 1.0)).collect()
    }
}

/// What takes a point in the camera's frame to that of a device which is aimed at the camera's axis, at this distance.
pub(crate) fn aimed_from(centre_m: Point3<f64>, distance_m: f64) -> IsometryMatrix3<f64> {
    IsometryMatrix3::face_towards(&centre_m, &Point3::new(0.0, 0.0, distance_m), &Vector3::y()).inverse()
}

impl Default for Rig {
    fn default() -> Self {
        Self::with_camera(Size::new(1280, 800))
    }
}
