//! Lenses and the rig's calibration. Lengths are metres; x is right, y down and z forward.

mod lens;

pub use lens::{Distortion, Lens};
use nalgebra::{IsometryMatrix3, Point3};

use crate::pattern::Axis;

/// A camera and a projector, and where they are relative to each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    /// The camera's lens.
    pub camera: Lens,
    /// The projector's lens.
    pub projector: Lens,
    /// Takes a point in the camera's frame to the projector's.
    pub projector_from_camera: IsometryMatrix3<f64>,
}

impl Calibration {
    /// How much a coordinate changes with depth, as a share (0 to 1) of the change along the
    /// direction that changes most.
    pub fn depth_sensitivity(&self, axis: Axis) -> f64 {
        let pose = &self.projector_from_camera;
        // The normal of the plane that holds the baseline and the camera's axis.
        let normal = (pose.rotation * nalgebra::Vector3::z()).cross(&pose.translation.vector);
        let along = match axis {
            Axis::Columns => normal.y,
            Axis::Rows => normal.x,
        };
        along.abs() / normal.xy().norm().max(f64::MIN_POSITIVE)
    }

    /// The projector's centre, in the camera's frame.
    pub fn projector_centre(&self) -> Point3<f64> {
        self.projector_from_camera.inverse_transform_point(&Point3::origin())
    }
}
