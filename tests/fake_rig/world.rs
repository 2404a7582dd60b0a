//! The scene, the optics, the clock, and the files that tell a test the truth about them.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use nalgebra::{Isometry3, Point3};
use npyz::WriterBuilder;
use parking_lot::RwLock;
use slcam_core::geometry::{Axis, Size};
use slcam_core::pattern::{Gray, Group};
use slcam_core::rig::simulator::{Object, Rig, Scene, Shape, Simulator};

use crate::Result;
use crate::quirks::Quirk;

/// The time on the clock that all devices share.
pub fn now() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    // Clients take a timestamp of zero for none.
    START.elapsed() + Duration::from_secs(1)
}

pub struct World {
    pub simulator: RwLock<Simulator>,
    rig: Rig,
    /// The same scene from a second camera's place.
    second: Option<Arc<Self>>,
}

impl World {
    pub fn new(camera: Size, projector: Size, gamma: f64, is_stereo: bool) -> Result<Self> {
        let mut rig = Rig::with_camera(camera);
        let intrinsics = &mut rig.calibration.projector;
        let scale = f64::from(projector.width) / f64::from(intrinsics.size.width);
        intrinsics.focal_px *= scale;
        intrinsics.centre_px.x *= scale;
        intrinsics.centre_px.y *= f64::from(projector.height) / f64::from(intrinsics.size.height);
        intrinsics.size = projector;
        rig.gamma = gamma;
        if Quirk::Defocused.is_on() {
            rig.defocus_px = f64::from(projector.width) / 240.0;
        }
        // The rig's own patterns are never shown, and the default ones span only 1280 columns.
        rig.patterns = vec![
            Group::White {},
            Group::Black {},
            Group::Gray(Gray::new(Axis::Columns, 7, f64::from(projector.width) / 128.0)),
        ];
        if is_stereo {
            // Beside the projector, so that it sees nearly all that is lit.
            let centre_m = rig.calibration.projector_centre();
            rig = rig.with_second_camera(camera, Point3::new(centre_m.x, centre_m.y - 0.005, centre_m.z));
        }
        Self::of(rig, Scene::demo())
    }

    fn of(rig: Rig, scene: Scene) -> Result<Self> {
        let second = rig.of_second_camera(&scene).map(|(rig, scene)| Self::of(rig, scene)).transpose()?;
        Ok(Self { simulator: Simulator::new(rig.clone(), scene)?.into(), rig, second: second.map(Arc::new) })
    }

    pub fn for_camera(self: &Arc<Self>, place: usize) -> Arc<Self> {
        self.second.as_ref().filter(|_| place == 1).unwrap_or(self).clone()
    }

    fn show(&self, rig: Rig, scene: Scene) -> Result<()> {
        if let Some((second, (rig, scene))) = self.second.as_ref().zip(rig.of_second_camera(&scene)) {
            second.show(rig, scene)?;
        }
        *self.simulator.write() = Simulator::new(rig, scene)?;
        Ok(())
    }

    /// Replaces the scene with a chessboard of 7x5 inner corners and 30 mm squares.
    pub fn show_board(&self, pose: Isometry3<f64>) -> Result<()> {
        let shape = Shape::Chessboard { squares: [8, 6], square_m: 0.03 };
        let mut rig = self.rig.clone();
        rig.rays_per_side = 2;
        self.show(
            rig,
            Scene {
                objects: vec![Object { shape, pose, reflectance: [0.7; 3], gloss: 0.0, gloss_blur_rad: 0.0 }],
            },
        )
    }

    pub fn show_demo(&self) -> Result<()> {
        self.show(self.rig.clone(), Scene::demo())
    }

    pub fn camera_size(&self) -> Size {
        self.rig.calibration.camera.size
    }

    pub fn write_calibration(&self, path: &Path) -> Result<()> {
        slcam_core::formats::write_calibration(path, &self.rig.known_calibration())?;
        Ok(())
    }

    pub fn write_truth(&self, path: &Path) -> Result<()> {
        let Size { width, height } = self.camera_size();
        let z_m = |column, row| {
            let lit = self.simulator.read().truth(column, row).filter(|truth| truth.projector_px.is_some());
            lit.map_or(f32::NAN, |truth| truth.point_m.z as f32)
        };
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(&[height.into(), width.into()])
            .writer(BufWriter::new(File::create(path)?))
            .begin_nd()?;
        writer.extend((0..height).flat_map(|row| (0..width).map(move |column| z_m(column, row))))?;
        Ok(writer.finish()?)
    }
}
