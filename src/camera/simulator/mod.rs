//! A camera that renders the patterns on a scene whose geometry is known.
//!
//! ```
//! use slcam::camera::simulator::{Rig, Scene, Simulator};
//! use slcam::pattern::Size;
//!
//! let mut rig = Rig::with_camera(Size::new(320, 200));
//! rig.gamma = 2.2;
//! let simulator = Simulator::new(rig, Scene::demo())?;
//! assert!(simulator.truth(160, 100).is_some());
//! # Ok::<(), slcam::pattern::PatternError>(())
//! ```

mod bin;
mod capture;
mod photograph;
mod profile;
mod rig;
mod scene;

use nalgebra::{Point2, Point3};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

pub use self::photograph::Shot;
use self::profile::Profile;
pub use self::rig::{Flicker, Rig, SensorNoise};
pub use self::scene::{Object, Scene, Shape};
use super::Description;
use crate::frames::FrameLayout;
use crate::pattern::{PatternError, PatternSet};

/// A simulated rig that looks at a scene.
pub struct Simulator {
    description: Description,
    rig: Rig,
    scene: Scene,
    profiles: Vec<Profile>,
    /// For each pixel in turn, what each of its rays meets.
    spots: Vec<Spot>,
    random: Xoshiro256PlusPlus,
}

/// What a ray from the camera really meets.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Truth {
    /// The point on the surface.
    pub point_m: Point3<f64>,
    /// Where in the projector's image its light comes from; nothing in shadow.
    pub projector_px: Option<Point2<f64>>,
    /// The projector's light there, relative to a surface that faces it from 0.8 m.
    pub illumination: f32,
    /// The share of red, green and blue light that the surface sends back.
    pub reflectance: [f32; 3],
}

/// The part of a [`Truth`] that rendering needs.
#[derive(Default)]
struct Spot {
    projector_px: [f32; 2],
    illumination: f32,
    reflectance: [f32; 3],
}

impl Spot {
    /// In one colour channel, or else in grey.
    fn reflectance(&self, channel: Option<usize>) -> f32 {
        channel.map_or_else(|| self.reflectance.iter().sum::<f32>() / 3.0, |it| self.reflectance[it])
    }
}

impl Simulator {
    /// Traces the scene once; captures then only add patterns and noise.
    pub fn new(rig: Rig, scene: Scene) -> Result<Self, PatternError> {
        let patterns = PatternSet::new(rig.calibration.projector.size, rig.patterns.clone())?;
        let layout = FrameLayout {
            size: rig.calibration.camera.size,
            bit_depth: rig.bit_depth,
            frames: patterns.frame_count(),
            acquisitions: rig.exposures.len(),
            colour: rig.colour,
        };
        let mut simulator = Self {
            profiles: patterns.frames().map(|(group, k)| Profile::new(&rig, group, k)).collect(),
            description: Description {
                serial_number: "SIMULATOR".into(),
                model: "Simulator".into(),
                layout,
                patterns,
                calibration: Some(rig.calibration.clone()),
                exposures: rig.own_exposures(),
            },
            spots: Vec::new(),
            random: Xoshiro256PlusPlus::seed_from_u64(rig.seed),
            rig,
            scene,
        };
        let rays = layout.size.pixels() * simulator.rays_per_pixel();
        simulator.spots = (0..rays).into_par_iter().map(|ray| simulator.spot(ray)).collect();
        Ok(simulator)
    }

    /// The default rig, looking at [`Scene::demo`].
    pub fn demo() -> Self {
        Self::new(Rig::default(), Scene::demo()).expect("the default patterns are valid")
    }

    /// What the centre of a pixel sees, if anything.
    pub fn truth(&self, column: u32, row: u32) -> Option<Truth> {
        self.trace(Point2::new(column, row).cast())
    }

    fn rays_per_pixel(&self) -> usize {
        self.rig.rays_per_side.max(1).pow(2) as usize
    }

    fn spot(&self, ray: usize) -> Spot {
        let (side, width) = (self.rays_per_pixel().isqrt(), self.description.layout.size.width as usize);
        let (pixel, within) = (ray / self.rays_per_pixel(), ray % self.rays_per_pixel());
        let place = |whole: usize, part: usize| whole as f64 + (part as f64 + 0.5) / side as f64 - 0.5;
        let truth =
            self.trace(Point2::new(place(pixel % width, within % side), place(pixel / width, within / side)));
        truth.map_or_else(Spot::default, |Truth { projector_px, illumination, reflectance, .. }| Spot {
            projector_px: projector_px.unwrap_or_default().cast().into(),
            illumination,
            reflectance,
        })
    }

    fn trace(&self, pixel: Point2<f64>) -> Option<Truth> {
        let calibration = &self.rig.calibration;
        let direction = calibration.camera.ray(pixel)?.normalize();
        let hit = self.scene.hit(&Point3::origin(), &direction)?;
        let point_m = Point3::from(direction * hit.distance_m);

        let to_projector = calibration.projector_centre() - point_m;
        let (distance_m, to_projector) = (to_projector.norm(), to_projector.normalize());
        let facing = hit.normal.dot(&to_projector);
        let is_shadowed = facing <= 0.0
            || self.scene.hit(&point_m, &to_projector).is_some_and(|it| it.distance_m < distance_m);
        let size = calibration.projector.size;
        let within = |coordinate: f64, extent: u32| (0.0..f64::from(extent)).contains(&(coordinate + 0.5));
        let projector_px = (calibration.projector.project(&(calibration.projector_from_camera * point_m)))
            .filter(|it| !is_shadowed && within(it.x, size.width) && within(it.y, size.height));
        let illumination =
            projector_px.map_or(0.0, |_| facing * (rig::WORKING_DISTANCE_M / distance_m).powi(2));
        Some(Truth { point_m, projector_px, illumination: illumination as f32, reflectance: hit.reflectance })
    }
}
