//! A camera that renders the patterns on a scene whose geometry is known.
//!
//! ```
//! use slcam_core::geometry::Size;
//! use slcam_core::rig::simulator::{Rig, Scene, Simulator};
//!
//! let mut rig = Rig::with_camera(Size::new(320, 200));
//! rig.gamma = 2.2;
//! let simulator = Simulator::new(rig, Scene::demo())?;
//! assert!(simulator.truth(160, 100).is_some());
//! # Ok::<(), slcam_core::pattern::PatternError>(())
//! ```

mod bin;
mod blurred_pattern;
mod capture;
mod file;
mod light;
mod mesh;
mod rig;
mod scene;
mod single_frame;

use std::path::Path;

use nalgebra::{Point2, Point3};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

use self::blurred_pattern::BlurredPattern;
pub use self::file::{FramePose, SceneFile};
use self::light::RayLight;
pub use self::mesh::Mesh;
pub(crate) use self::rig::aimed_from;
pub use self::rig::{Flicker, Rig, SensorNoise};
pub use self::scene::{Object, Scene, Shape};
pub use self::single_frame::FrameSettings;
use crate::file::FileError;
use crate::formats::write_npy;
use crate::frames::{FrameLayout, Recording, RigInfo};
use crate::pattern::{PatternError, PatternSet};
use crate::projector::StillImage;
use crate::rig::CameraError;

/// Gives the scene as it is now, if that differs from what it gave last.
type Motion = Box<dyn FnMut() -> Result<Option<Scene>, CameraError> + Send + Sync>;

/// A simulated rig that looks at a scene.
pub struct Simulator {
    rig_info: RigInfo,
    rig: Rig,
    scene: Scene,
    patterns: Vec<BlurredPattern>,
    still_image: Option<StillImage>,
    /// For each pixel in turn, the light along each of its rays.
    ray_lights: Vec<RayLight>,
    random: Xoshiro256PlusPlus,
    second_camera: Option<Box<Self>>,
    motion: Option<Motion>,
}

/// What a ray from the camera really meets.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Truth {
    /// The point on the surface.
    pub point_m: Point3<f64>,
    /// Where in the projector's image its light comes from; nothing in shadow.
    pub projector_px: Option<Point2<f64>>,
    /// The projector's light there, relative to a surface that faces it from the working distance.
    pub illumination: f32,
    /// The share of red, green and blue light that the surface sends back.
    pub reflectance: [f32; 3],
}

impl Simulator {
    /// Traces the scene once; captures then only add patterns and noise.
    ///
    /// # Errors
    /// If the rig's patterns cannot be decoded.
    pub fn new(rig: Rig, scene: Scene) -> Result<Self, PatternError> {
        let patterns = PatternSet::new(rig.calibration.projector.size, rig.patterns.clone())?;
        let layout = FrameLayout {
            size: rig.calibration.camera.size,
            bit_depth: rig.bit_depth,
            frames: patterns.frame_count(),
            acquisitions: rig.exposures.len(),
            colour: rig.colour,
            second_size: rig.calibration.second_camera().map(|(lens, _)| lens.size),
        };
        let mut simulator = Self {
            patterns: BlurredPattern::all(&rig, &patterns),
            still_image: None,
            rig_info: RigInfo {
                serial_number: "SIMULATOR".into(),
                model: "Simulator".into(),
                layout,
                patterns,
                calibration: Some(rig.known_calibration()),
                acquisitions: rig.default_acquisitions(),
            },
            second_camera: rig
                .of_second_camera(&Scene::default())
                .map(|(rig, scene)| Self::new(rig, scene).map(Box::new))
                .transpose()?,
            ray_lights: Vec::new(),
            random: Xoshiro256PlusPlus::seed_from_u64(rig.seed),
            motion: None,
            rig,
            scene: Scene::default(),
        };
        simulator.set_scene(scene);
        Ok(simulator)
    }

    /// The rig as it truly is.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// Traces another scene, and returns the earlier one.
    pub fn set_scene(&mut self, scene: Scene) -> Scene {
        if let Some((second, (_, its_scene))) =
            self.second_camera.as_mut().zip(self.rig.of_second_camera(&scene))
        {
            second.set_scene(its_scene);
        }
        let earlier = std::mem::replace(&mut self.scene, scene);
        self.ray_lights = Vec::new();
        let rays = self.rig_info.layout.size.pixels() * self.rays_per_pixel();
        self.ray_lights = (0..rays).into_par_iter().map(|ray| self.ray_light(ray)).collect();
        earlier
    }

    fn follow_motion(&mut self) -> Result<(), CameraError> {
        if let Some(scene) = self.motion.as_mut().map(|motion| motion()).transpose()?.flatten() {
            self.set_scene(scene);
        }
        Ok(())
    }

    /// The default rig, looking at [`Scene::demo`].
    pub fn demo() -> Self {
        Self::new(Rig::default(), Scene::demo()).expect("the default patterns are valid")
    }

    /// What the centre of a pixel sees, if anything.
    pub fn truth(&self, column: u32, row: u32) -> Option<Truth> {
        self.truth_at(Point2::new(column, row).cast())
    }

    /// Saves a recording of this scene, with the point that each pixel sees in `truth.npy`. Returns the share of the
    /// pixels that see a lit surface.
    pub fn write_with_truth(&self, recording: &Recording, folder: &Path) -> Result<f64, FileError> {
        let size = self.rig_info.layout.size;
        let at = |pixel: u32| match self.truth(pixel % size.width, pixel / size.width) {
            Some(truth) => (truth.point_m.cast().into(), truth.projector_px.is_some()),
            None => ([f32::NAN; 3], false),
        };
        let (points_m, are_lit): (Vec<[f32; 3]>, Vec<bool>) =
            (0..size.pixels() as u32).into_par_iter().map(at).unzip();
        recording.write_with(folder, None, |draft| {
            write_npy(&draft.join("truth.npy"), size, points_m.as_flattened())
        })?;
        Ok(are_lit.iter().filter(|&&is_lit| is_lit).count() as f64 / size.pixels() as f64)
    }

    fn rays_per_pixel(&self) -> usize {
        self.rig.rays_per_side.max(1).pow(2) as usize
    }

    fn ray_light(&self, ray: usize) -> RayLight {
        let side = self.rays_per_pixel().isqrt();
        let width = self.rig_info.layout.size.width as usize;
        let pixel = ray / self.rays_per_pixel();
        let within = ray % self.rays_per_pixel();
        let place = |whole: usize, part: usize| whole as f64 + (part as f64 + 0.5) / side as f64 - 0.5;
        self.trace(Point2::new(place(pixel % width, within % side), place(pixel / width, within / side)))
    }
}
