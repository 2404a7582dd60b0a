//! The poses in which to show a board, and which of them to keep.

use nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};
use serde::{Deserialize, Serialize};

use super::{Board, CalibrationError, Scan, View, calibrate_rig};
use crate::geometry::Calibration;

/// A place for the board.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct GuidedPose {
    /// It completes "put the board".
    pub words: &'static str,
    /// To the right and down: -1 to 1 at the edges of what is seen and lit.
    pub place: [f64; 2],
    /// A factor of the working distance.
    pub distance: f64,
    /// About the camera's x, y and z.
    pub rotation_deg: [f64; 3],
}

const fn pose(words: &'static str, place: [f64; 2], distance: f64, rotation_deg: [f64; 3]) -> GuidedPose {
    GuidedPose { words, place, distance, rotation_deg }
}

/// Tilts come first, so that stopping early still gives a calibration.
const CALIBRATION_POSES: [GuidedPose; 10] = [
    pose("in the middle, facing the camera", [0.0, 0.0], 0.95, [0.0, 0.0, 4.0]),
    pose("in the middle, with its left side tilted away by 30 degrees", [0.0, 0.0], 0.95, [0.0, 30.0, -3.0]),
    pose("in the middle, with its right side tilted away by 30 degrees", [0.0, 0.0], 0.95, [0.0, -30.0, 3.0]),
    pose("in the middle, with its top tilted away by 30 degrees", [0.0, 0.0], 0.95, [-30.0, 0.0, 5.0]),
    pose("in the middle, with its bottom tilted away by 30 degrees", [0.0, 0.0], 0.95, [30.0, 0.0, -5.0]),
    pose("at the upper left, far from the camera, tilted a little", [-1.0, -1.0], 1.05, [12.0, -12.0, 3.0]),
    pose("at the upper right, near the camera, tilted a little", [1.0, -1.0], 0.8, [12.0, 12.0, -3.0]),
    pose("at the lower right, far from the camera, tilted a little", [1.0, 1.0], 1.05, [-12.0, 12.0, 3.0]),
    pose("at the lower left, near the camera, tilted a little", [-1.0, 1.0], 0.8, [-12.0, -12.0, -3.0]),
    pose(
        "in the middle, as near as it stays sharp, rotated by 90 degrees",
        [0.0, 0.0],
        0.85,
        [10.0, 10.0, 93.0],
    ),
];
const CORRECTION_POSES: [GuidedPose; 3] = [
    pose("in the middle of the working volume, tilted a little", [0.0, 0.0], 0.95, [12.0, 12.0, 3.0]),
    pose("at one side, far from the camera, tilted a little", [-1.0, 0.0], 1.05, [12.0, -12.0, -3.0]),
    pose("at the other side, near the camera, tilted a little", [1.0, 0.0], 0.8, [-12.0, 12.0, 3.0]),
];

/// What the poses are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// A whole calibration.
    Calibration,
    /// The correction of one that has drifted.
    Correction,
}

impl Goal {
    /// The poses that it needs, in order.
    pub fn poses(self) -> &'static [GuidedPose] {
        match self {
            Self::Calibration => &CALIBRATION_POSES,
            Self::Correction => &CORRECTION_POSES,
        }
    }

    /// What to do after these views, in a sentence.
    pub fn next_step(self, views: &[View]) -> String {
        if let Some(pose) = self.poses().get(views.len()) {
            return format!(
                "Pose {} of {}: put the board {}.",
                views.len() + 1,
                self.poses().len(),
                pose.words
            );
        }
        let missing = match self {
            Self::Calibration => calibrate_rig(views, |_, _| {}).map(|fit| fit.missing_poses()),
            Self::Correction => Ok(Vec::new()),
        };
        match missing.as_deref() {
            Ok([]) => "That is enough.".into(),
            Ok([place, ..]) => format!("Not yet covered: put the board {place}."),
            Err(error) => format!("Not yet enough: {error}."),
        }
    }

    /// The board's view in a scan, if that is worth adding to the `earlier` ones.
    pub fn new_view(self, scan: &Scan, board: &Board, earlier: &[View]) -> Result<View, CalibrationError> {
        let view = View::find(scan, board)?;
        // A calibration's first pose must show the whole board, so that a wrong count of corners is noticed at once.
        if earlier.is_empty() || self == Self::Correction {
            view.check_whole()?;
        }
        if earlier.iter().any(|other| view.repeats(other)) {
            Err(CalibrationError::PoseSeenBefore)
        } else {
            Ok(view)
        }
    }
}

impl GuidedPose {
    /// The board's pose in the camera's frame, as far from the middle as this rig sees and lights all its squares.
    pub fn for_rig(&self, rig: &Calibration, distance_m: f64, board: &Board) -> Isometry3<f64> {
        let [roll, pitch, yaw] = self.rotation_deg.map(f64::to_radians);
        let rotation = UnitQuaternion::from_euler_angles(roll, pitch, yaw);
        let size = Vector3::new(rig.camera.size.width, rig.camera.size.height, 0).cast::<f64>();
        let edge = size.component_mul(&Vector3::new(self.place[0], self.place[1], 0.0))
            / (2.0 * rig.camera.focal_px.x);
        let at = |percent: u32| {
            let direction = Vector3::z() + edge * f64::from(percent) / 100.0;
            Isometry3::from_parts((direction * self.distance * distance_m).into(), rotation)
        };
        let is_seen = |point_m: Point3<f64>| {
            let pixel = rig.camera.project(&point_m).filter(|_| rig.lit_px(&point_m).is_some());
            pixel.is_some_and(|pixel| (0..2).all(|axis| (0.0..size[axis]).contains(&pixel[axis])))
        };
        let [columns, rows] = board.corners().map(|count| count as i32);
        let outline = [[-1, -1], [columns, -1], [-1, rows], [columns, rows]].map(|cell| board.point_m(cell));
        (0..100)
            .rev()
            .map(at)
            .find(|pose| outline.iter().all(|corner| is_seen(pose * corner)))
            .unwrap_or(at(0))
    }
}
