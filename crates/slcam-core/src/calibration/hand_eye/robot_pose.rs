//! A robot's pose, in the forms in which robots write it.

use nalgebra::{Isometry3, Matrix4, Quaternion, UnitQuaternion, Vector3};

use crate::calibration::CalibrationError;
use crate::geometry::nearest_rotation;

/// From a position and a quaternion's x, y, z and w.
pub fn robot_pose(position_m: [f64; 3], [x, y, z, w]: [f64; 4]) -> Result<Isometry3<f64>, CalibrationError> {
    let position = Vector3::from(position_m);
    let quaternion = Quaternion::new(w, x, y, z);
    if position.norm() < 100.0 && (quaternion.norm() - 1.0).abs() < 0.01 {
        return Ok(Isometry3::from_parts(position.into(), UnitQuaternion::from_quaternion(quaternion)));
    }
    Err(CalibrationError::RobotPose([position.x, position.y, position.z, x, y, z, w]))
}

/// From a homogeneous matrix.
pub fn robot_pose_of_matrix(matrix: &Matrix4<f64>) -> Result<Isometry3<f64>, CalibrationError> {
    let (position, turn) = (matrix.fixed_view::<3, 1>(0, 3), matrix.fixed_view::<3, 3>(0, 0).into_owned());
    let is_homogeneous = matrix.row(3) == Matrix4::identity().row(3);
    match nearest_rotation(turn).filter(|it| is_homogeneous && (it.matrix() - turn).amax() < 0.01) {
        Some(rotation) => {
            robot_pose(position.into_owned().into(), UnitQuaternion::from(rotation).coords.into())
        }
        None => Err(CalibrationError::RobotMatrix(Box::new(matrix.transpose().into()))),
    }
}

/// The meaning of three Euler angles.
#[derive(Clone, Copy, Debug)]
pub(super) struct EulerConvention {
    /// Whether each rotation is about an axis that the earlier ones have turned.
    is_intrinsic: bool,
    /// In the order of the angles.
    axes: [usize; 3],
}

impl EulerConvention {
    /// Roll, pitch and yaw.
    pub const RPY: Self = Self { is_intrinsic: false, axes: [0, 1, 2] };

    /// From a name such as `intrinsic-zyx` or `extrinsic-xyz`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let (kind, letters) = name.split_once(['-', '_', ' '])?;
        let axes: Vec<_> = letters.chars().map(|letter| "xyz".find(letter)).collect::<Option<_>>()?;
        let axes @ [first, second, third] = axes.try_into().ok()?;
        let is_known = ["intrinsic", "extrinsic"].contains(&kind) && first != second && second != third;
        is_known.then_some(Self { is_intrinsic: kind == "intrinsic", axes })
    }

    pub fn rotation(&self, angles_rad: [f64; 3]) -> UnitQuaternion<f64> {
        let [first, second, third] = [0, 1, 2]
            .map(|index| UnitQuaternion::from_scaled_axis(Vector3::ith(self.axes[index], angles_rad[index])));
        if self.is_intrinsic { first * second * third } else { third * second * first }
    }
}
