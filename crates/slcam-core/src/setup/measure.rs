//! What a capture says of one pixel, or of the surface around it.

use nalgebra::{Matrix3, Vector3};
use serde::Serialize;

use super::{Capture, SetupError};
use crate::frames::Frames;
use crate::pattern::Group;
use crate::statistics::rms;
use crate::verdict::Reason;

const MIN_PLANE_POINTS: usize = 10;

/// One of a cloud's pixels.
#[derive(Clone, Debug, Serialize)]
pub struct Pixel {
    /// Its point, if it has one.
    pub position_m: Option<[f32; 3]>,
    /// NaN if it has no code.
    pub snr: f32,
    /// The name of its [`Reason`].
    pub reason: &'static str,
    /// That in words.
    pub explanation: &'static str,
    /// For each acquisition, the sensor's level in each frame. Of a block of pixels, the middle one counts.
    pub levels: Vec<Vec<u16>>,
    /// The highest level.
    pub full_scale: u16,
    /// The kind of pattern in each frame.
    pub patterns: Vec<&'static str>,
}

/// The plane that fits some points best.
#[derive(Clone, Debug, Serialize)]
pub struct Plane {
    /// How many they are.
    pub points: usize,
    /// Their mean.
    pub centre_m: [f64; 3],
    /// A unit vector that faces the camera.
    pub normal: [f64; 3],
    /// The angle between that and the camera's axis.
    pub tilt_deg: f64,
    /// Their RMS distance from the plane.
    pub rms_mm: f64,
    /// From the lowest to the highest.
    pub flatness_mm: f64,
}

impl Capture {
    /// What became of a pixel, and what it saw.
    pub fn pixel(&mut self, column: u32, row: u32) -> Result<Pixel, SetupError> {
        let (index, cloud) = (self.index_of(column, row)?, &self.cloud);
        let reason = Reason::ALL[cloud.reasons.as_ref().map_or(0, |reasons| usize::from(reasons[index]))];
        let (rig, block_px) = (&self.recording.rig_info, cloud.settings.block_px());
        let middle = |at: u32, extent: u32| (at * block_px + block_px / 2).min(extent - 1) as usize;
        let (sensor, [left, top]) = (rig.layout.size, cloud.offset_px);
        let sensor_pixel =
            middle(top + row, sensor.height) * sensor.width as usize + middle(left + column, sensor.width);
        let frames = Frames::new(rig.layout, &mut self.recording.frames);
        let levels: Vec<_> =
            (0..rig.layout.first_colour_plane()).map(|plane| frames.sample(plane, sensor_pixel)).collect();
        let kind = |(group, _): (&Group, usize)| match group {
            Group::White {} => "white",
            Group::Black {} => "black",
            Group::Phase(_) => "fringes",
            _ => "stripes",
        };
        Ok(Pixel {
            position_m: self.position_m(index),
            snr: cloud.snr.as_ref().map_or(f32::NAN, |snrs| snrs[index]),
            reason: reason.name(),
            explanation: reason.explanation(),
            levels: levels.chunks(rig.layout.frames).map(Into::into).collect(),
            full_scale: rig.layout.full_scale(),
            patterns: rig.patterns.frames().map(kind).collect(),
        })
    }

    /// Fits a plane to the points within a radius of a pixel's own.
    pub fn plane(&self, column: u32, row: u32, radius_m: f64) -> Result<Plane, SetupError> {
        let position_m =
            |index| self.position_m(index).map(|position_m| Vector3::from(position_m).cast::<f64>());
        let middle_m = position_m(self.index_of(column, row)?).ok_or(SetupError::NoPlane)?;
        let all = (0..self.cloud.size.pixels()).filter_map(position_m);
        let points_m: Vec<_> = all.filter(|point_m| (point_m - middle_m).norm() <= radius_m).collect();
        if points_m.len() < MIN_PLANE_POINTS {
            return Err(SetupError::NoPlane);
        }
        let centre_m = points_m.iter().sum::<Vector3<f64>>() / points_m.len() as f64;
        let scatter: Matrix3<f64> =
            points_m.iter().map(|point_m| (point_m - centre_m) * (point_m - centre_m).transpose()).sum();
        let eigen = scatter.symmetric_eigen();
        let normal = eigen.eigenvectors.column(eigen.eigenvalues.imin());
        let normal = normal * -normal.dot(&centre_m).signum();
        let heights_mm = || points_m.iter().map(|point_m| 1e3 * normal.dot(&(point_m - centre_m)));
        Ok(Plane {
            points: points_m.len(),
            centre_m: centre_m.into(),
            normal: normal.into(),
            tilt_deg: normal.z.abs().min(1.0).acos().to_degrees(),
            rms_mm: rms(heights_mm()),
            flatness_mm: heights_mm().fold(0.0, f64::max) - heights_mm().fold(0.0, f64::min),
        })
    }

    fn index_of(&self, column: u32, row: u32) -> Result<usize, SetupError> {
        let size = self.cloud.size;
        let is_inside = column < size.width && row < size.height;
        is_inside
            .then(|| row as usize * size.width as usize + column as usize)
            .ok_or(SetupError::NoPixel(column, row))
    }

    fn position_m(&self, index: usize) -> Option<[f32; 3]> {
        Some(self.cloud.points.as_ref()?[index])
            .filter(|point| point.is_valid())
            .map(|point| point.position_m)
    }
}
