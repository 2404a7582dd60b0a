//! The region of interest, as the planes that bound it.

use nalgebra::{Isometry3, Matrix3, Quaternion, UnitQuaternion, Vector3, Vector4};

use super::Settings;

/// A convex part of the camera's space.
pub(crate) struct Region {
    /// Each one's product with (x, y, z, 1), in metres in the camera's frame, is positive inside. With none, the region
    /// is everything.
    pub planes: Vec<Vector4<f64>>,
}

impl Settings {
    pub(crate) fn region(&self) -> Region {
        let depth = self.depth_crop.then(|| between(Vector3::z(), 0.0, self.depth_range_mm));
        let sides = self.box_crop.then(|| self.box_planes());
        Region { planes: depth.into_iter().chain(sides.into_iter().flatten()).flatten().collect() }
    }

    /// The same, for a camera that has this pose in the frame that the box is given in.
    pub(crate) fn with_camera_at(&self, pose: &Isometry3<f64>) -> Self {
        Self {
            box_camera_position_mm: (pose.translation.vector * 1e3).into(),
            box_camera_orientation: pose.rotation.coords.into(),
            ..self.clone()
        }
    }

    /// The box's corners in the camera's frame, if it is in use. Bits 0, 1 and 2 of a corner's index tell its side
    /// along OA, OB and the extents.
    pub fn box_corners_m(&self) -> Option<[[f64; 3]; 8]> {
        let origin = Vector3::from(self.box_origin_mm);
        let [a, b] = [self.box_a_mm, self.box_b_mm].map(|corner| Vector3::from(corner) - origin);
        let rotation = UnitQuaternion::from_quaternion(Quaternion::from(self.box_camera_orientation));
        let corner_m = |index: usize| {
            let [along_a, along_b, along_extents] = [0, 1, 2].map(|bit| index >> bit & 1);
            let height = a.cross(&b).normalize() * self.box_extents_mm[along_extents];
            let corner = origin + a * along_a as f64 + b * along_b as f64 + height;
            (rotation.inverse() * (corner - Vector3::from(self.box_camera_position_mm)) / 1e3).into()
        };
        self.box_crop.then(|| std::array::from_fn(corner_m))
    }

    /// Crops to a box that stands on a rectangle, and rises towards the camera. The first two points, in the
    /// camera's frame, are one edge of that rectangle, and the third lies on the opposite edge.
    pub fn set_box_on(&mut self, points_m: [[f64; 3]; 3]) {
        let [origin, a, third] = points_m.map(|point_m| Vector3::from(point_m) * 1e3);
        let along = (a - origin).try_normalize(0.0).unwrap_or_default();
        let b = third - along * along.dot(&(third - origin));
        let faces_camera = (a - origin).cross(&(b - origin)).dot(&origin) < 0.0;
        let corners = if faces_camera { [origin, a, b] } else { [origin, b, a] };
        [self.box_origin_mm, self.box_a_mm, self.box_b_mm] =
            corners.map(|corner| corner.map(|mm| (mm * 10.0).round() / 10.0).into());
        *self = Self { box_crop: true, ..self.with_camera_at(&Isometry3::identity()) };
    }

    fn box_planes(&self) -> [[Vector4<f64>; 2]; 3] {
        let origin = Vector3::from(self.box_origin_mm);
        let [a, b] = [self.box_a_mm, self.box_b_mm].map(|corner| Vector3::from(corner) - origin);
        // The settings' check refuses a box without volume.
        let box_from_frame =
            Matrix3::from_columns(&[a, b, a.cross(&b).normalize()]).try_inverse().unwrap_or_default();
        let rotation = UnitQuaternion::from_quaternion(Quaternion::from(self.box_camera_orientation));
        let gradients = box_from_frame * rotation.to_rotation_matrix();
        let at_camera = box_from_frame * (Vector3::from(self.box_camera_position_mm) - origin);
        let ranges = [[0.0, 1.0], [0.0, 1.0], self.box_extents_mm];
        [0, 1, 2].map(|axis| between(gradients.row(axis).transpose(), at_camera[axis], ranges[axis]))
    }
}

impl Region {
    /// Whether a ray from the camera passes through it.
    pub fn meets(&self, ray: &Vector3<f64>) -> bool {
        let (mut near, mut far) = (0.0, f64::INFINITY);
        for plane in &self.planes {
            let rise = plane.xyz().dot(ray);
            let crossing = -plane.w / rise;
            if rise >= 0.0 { near = crossing.max(near) } else { far = crossing.min(far) }
        }
        near < far
    }
}

/// Where a quantity, which is `at_camera` there and rises by `per_mm`, lies in a range.
fn between(per_mm: Vector3<f64>, at_camera: f64, [least, most]: [f64; 2]) -> [Vector4<f64>; 2] {
    [(per_mm * 1e3).push(at_camera - least), (per_mm * -1e3).push(most - at_camera)]
}
