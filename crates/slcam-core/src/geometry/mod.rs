//! Lenses and the rig's calibration. Lengths are metres; x is right, y down and z forward.

mod intrinsics;
mod metadata;
mod size;

use nalgebra::{IsometryMatrix3, Matrix3, Point2, Point3, Rotation3, Vector3};

pub use self::intrinsics::{Distortion, Intrinsics};
pub(crate) use self::metadata::now;
pub use self::metadata::{BoardFigures, BoardShape, Correction, Metadata, Residuals, Volume};
pub use self::size::{Axis, Size};

/// A camera and a projector, and where they are relative to each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    /// The camera's lens.
    pub camera: Intrinsics,
    /// The projector's lens, unless a second camera [takes its place](SecondCamera::InPlaceOfProjector).
    pub projector: Intrinsics,
    /// Takes a point in the camera's frame to the projector's.
    pub projector_from_camera: IsometryMatrix3<f64>,
    /// That of a stereo rig.
    pub second_camera: Option<SecondCamera>,
    /// Where it comes from, and how good it was.
    pub metadata: Box<Metadata>,
}

/// A stereo rig's second camera.
#[derive(Clone, Debug, PartialEq)]
pub enum SecondCamera {
    /// The projector is not calibrated, and the calibration's `projector` and its pose are the second camera's. Its
    /// pixels then play the part of the projector's in calibrating, checking and correcting.
    InPlaceOfProjector,
    /// Its lens, and the pose that takes a point in the first camera's frame to its own.
    BesideProjector(Box<(Intrinsics, IsometryMatrix3<f64>)>),
}

/// A calibration that was made for another rig.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum RigMismatch {
    #[error("is for a {device} of {calibrated}, but this one is {actual}; calibrate at that size")]
    Size { device: &'static str, calibrated: Size, actual: Size },

    #[error(
        "is for the camera {calibrated:?}, but this one is {actual:?}; name this camera's calibration, or make one"
    )]
    SerialNumber { calibrated: String, actual: String },

    #[error(
        "is for two cameras, but there is only one; add a recording's `second_frames`, or a rig's `second_camera`"
    )]
    NoSecondCamera,

    #[error("has {second:?} as its first camera, so the two cameras are swapped; name that one first")]
    Swapped { second: String },
}

impl Calibration {
    /// One of which nothing else is known.
    pub fn new(
        camera: Intrinsics,
        projector: Intrinsics,
        projector_from_camera: IsometryMatrix3<f64>,
    ) -> Self {
        Self { camera, projector, projector_from_camera, second_camera: None, metadata: Box::default() }
    }

    /// Whether `projector` really is the projector.
    pub fn has_projector(&self) -> bool {
        self.second_camera != Some(SecondCamera::InPlaceOfProjector)
    }

    /// The axis of `projector` whose coordinate changes most with depth.
    pub(crate) fn depth_axis(&self) -> Axis {
        if self.depth_sensitivity(Axis::Rows) > self.depth_sensitivity(Axis::Columns) {
            Axis::Rows
        } else {
            Axis::Columns
        }
    }

    /// What reports call the device that `projector` describes.
    pub fn second_device_name(&self) -> &'static str {
        if self.has_projector() { "projector" } else { "second camera" }
    }

    /// The second camera's lens, and the pose that takes a point in the first camera's frame to its own.
    pub fn second_camera(&self) -> Option<(Intrinsics, IsometryMatrix3<f64>)> {
        self.second_camera.as_ref().map(|second| match second {
            SecondCamera::InPlaceOfProjector => (self.projector, self.projector_from_camera),
            SecondCamera::BesideProjector(second) => **second,
        })
    }

    /// An empty `serial_number` is an unknown one.
    pub(crate) fn check_rig(
        &self,
        serial_number: &str,
        camera: Size,
        second_camera: Option<Size>,
        projector: Size,
    ) -> Result<(), RigMismatch> {
        if !self.has_projector() && second_camera.is_none() {
            return Err(RigMismatch::NoSecondCamera);
        }
        let sizes = [
            Some(("camera", self.camera.size, camera)),
            self.second_camera()
                .zip(second_camera)
                .map(|((lens, _), actual)| ("second camera", lens.size, actual)),
            self.has_projector().then_some(("projector", self.projector.size, projector)),
        ];
        for (device, calibrated, actual) in sizes.into_iter().flatten() {
            if calibrated != actual {
                return Err(RigMismatch::Size { device, calibrated, actual });
            }
        }
        match &self.metadata.serial_number {
            Some(calibrated)
                if !serial_number.is_empty() && !calibrated.eq_ignore_ascii_case(serial_number) =>
            {
                Err(RigMismatch::SerialNumber {
                    calibrated: calibrated.clone(),
                    actual: serial_number.into(),
                })
            }
            _ => Ok(()),
        }
    }

    /// As it was before any correction.
    pub fn uncorrected(&self) -> Self {
        let mut original = self.clone();
        if let Some(correction) = original.metadata.correction.take() {
            original.projector = correction.original_projector;
            original.projector_from_camera = correction.original_projector_from_camera;
        }
        original
    }

    /// A checksum of the geometry, which tells calibrations apart. A correction does not change it.
    pub fn id(&self) -> String {
        let Self { camera, projector, projector_from_camera, .. } = self.uncorrected();
        let lenses = [camera, projector].map(|lens| [&lens.matrix()[..], &lens.distortion.0].concat());
        let mut checksum = crc32fast::Hasher::new();
        for number in lenses.iter().flatten().chain(&projector_from_camera.to_matrix()) {
            // Rounded, since reading a rotation may change its last bits.
            checksum.update(&((number * 1e6).round() as i64).to_le_bytes());
        }
        format!("{:08x}", checksum.finalize())
    }

    /// The projector's pixel whose light goes towards a point in the camera's frame. It may lie outside the image.
    pub fn projector_px(&self, point_m: &Point3<f64>) -> Option<Point2<f64>> {
        self.projector.project(&(self.projector_from_camera * point_m))
    }

    /// As [`Self::projector_px`], if that is inside the image.
    pub fn lit_px(&self, point_m: &Point3<f64>) -> Option<Point2<f64>> {
        let Size { width, height } = self.projector.size;
        let is_within = |at_px: f64, extent: u32| (-0.5..f64::from(extent) - 0.5).contains(&at_px);
        self.projector_px(point_m).filter(|pixel| is_within(pixel.x, width) && is_within(pixel.y, height))
    }

    /// The point on a camera pixel's ray that has this code, as the kernels find it. Of the axes whose code is
    /// not NaN, the one that is more sensitive to depth counts.
    pub fn triangulate(&self, camera_px: Point2<f64>, projector_px: Point2<f64>) -> Option<Point3<f64>> {
        let prefers_rows = self.depth_axis() == Axis::Rows;
        let axis = usize::from(projector_px.x.is_nan() || (prefers_rows && !projector_px.y.is_nan()));
        let ray = self.camera.ray(camera_px)?;
        let far = self.projector_from_camera.rotation * ray;
        let shift_m = self.projector_from_camera.translation.vector;
        let focal_px = self.projector.focal_px[axis];
        // Solves for a pinhole, and then moves the aim by what the distortion makes it miss.
        let mut aim = (projector_px[axis] - self.projector.centre_px[axis]) / focal_px;
        for _ in 0..50 {
            let depth_m = (aim * shift_m.z - shift_m[axis]) / (far[axis] - aim * far.z);
            let point_m = Point3::from(ray * depth_m);
            let miss_px = self.projector_px(&point_m)?[axis] - projector_px[axis];
            if miss_px.abs() < 1e-7 {
                return (depth_m > 0.0).then_some(point_m);
            }
            aim -= miss_px / focal_px;
        }
        None
    }

    /// How much a coordinate changes with depth, as a share (0 to 1) of the change along the
    /// direction that changes most.
    pub fn depth_sensitivity(&self, axis: Axis) -> f64 {
        let pose = &self.projector_from_camera;
        // The normal of the plane that holds the baseline and the camera's axis.
        let normal = (pose.rotation * Vector3::z()).cross(&pose.translation.vector);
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

/// The rotation that is nearest to a matrix; none if the matrix is not finite.
pub(crate) fn nearest_rotation(matrix: Matrix3<f64>) -> Option<Rotation3<f64>> {
    if !matrix.iter().all(|entry| entry.is_finite()) {
        return None;
    }
    // One that is exact already keeps its last bits, so that a saved capture decodes to the very same cloud.
    if matrix.is_special_orthogonal(1e-14) {
        return Some(Rotation3::from_matrix_unchecked(matrix));
    }
    let svd = matrix.svd(true, true);
    let (u, v_t) = (svd.u?, svd.v_t?);
    let handedness = Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v_t).determinant()));
    Some(Rotation3::from_matrix_unchecked(u * handedness * v_t))
}
