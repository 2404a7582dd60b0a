//! Small simulated scenes whose truth is known, and what became of their pixels.

use nalgebra::{Isometry3, Vector3};
use slcam_core::cloud::{Output, Point};
use slcam_core::compute::WorkLayout;
use slcam_core::frames::Recording;
use slcam_core::geometry::Size;
use slcam_core::rig::Replay;
use slcam_core::rig::simulator::{Object, Rig, Scene, Shape, Simulator};
use slcam_core::scanner::Scanner;
use slcam_core::settings::Settings;

use crate::open_raw;

/// The middle of the default rig's image, at its full resolution. No side is a whole number of
/// vectors or blocks.
pub fn narrow_rig() -> Rig {
    let mut rig = Rig::default();
    let camera = &mut rig.calibration.camera;
    camera.size = Size::new(403, 301);
    camera.centre_px = [198.3, 153.6].into();
    rig
}

pub fn matt(shape: Shape, position_m: [f64; 3], turn_rad: [f64; 3]) -> Object {
    Object {
        shape,
        pose: Isometry3::new(position_m.into(), turn_rad.into()),
        reflectance: [0.7; 3],
        gloss: 0.0,
        gloss_blur_rad: 0.0,
    }
}

pub fn block(size_m: [f64; 3], position_m: [f64; 3]) -> Object {
    matt(Shape::Block { size_m: Vector3::from(size_m) }, position_m, [0.0; 3])
}

pub fn wall(z_m: f64) -> Object {
    matt(Shape::Plane, [0.0, 0.0, z_m], [0.0; 3])
}

/// One capture's frames, to be decoded again and again.
pub struct Scan {
    pub simulator: Simulator,
    pub scanner: Scanner,
    pub size: Size,
}

impl Scan {
    pub fn new(rig: Rig, objects: Vec<Object>) -> Self {
        Self::edited(rig, objects, None, |_| {})
    }

    pub fn edited(
        rig: Rig,
        objects: Vec<Object>,
        work_layout: Option<WorkLayout>,
        edit: impl FnOnce(&mut Recording),
    ) -> Self {
        let size = rig.calibration.camera.size;
        let mut simulator = Simulator::new(rig, Scene { objects }).unwrap();
        let mut recording = Recording::acquire(&mut simulator).unwrap();
        edit(&mut recording);
        Self { simulator, scanner: open_raw(Replay::from(recording), work_layout), size }
    }

    /// The points with no filter but those that `choose` sets.
    pub fn points(&mut self, choose: impl FnOnce(&mut Settings)) -> Vec<Point> {
        self.scanner.settings = Settings::raw();
        choose(&mut self.scanner.settings);
        self.scanner.capture(&[Output::Points]).unwrap().points.unwrap().to_vec()
    }

    /// Each point's distance along z from what its pixel's centre sees: NaN where there is no point.
    pub fn errors_mm(&self, points: &[Point]) -> Vec<f64> {
        let error = |(pixel, point): (u32, &Point)| {
            let truth = self.simulator.truth(pixel % self.size.width, pixel / self.size.width);
            1e3 * (f64::from(point.position_m[2]) - truth.map_or(f64::INFINITY, |truth| truth.point_m.z))
        };
        (0..).zip(points).map(error).collect()
    }
}

pub fn count(points: &[Point]) -> usize {
    points.iter().filter(|point| point.is_valid()).count()
}

pub fn rms(values: impl Iterator<Item = f64>) -> f64 {
    let squares: Vec<_> = values.filter(|value| !value.is_nan()).map(|value| value * value).collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}
