//! From captures of a printed target to a calibrated rig, its place on a robot, and a check of its accuracy.
//!
//! A [`Scan`] is one capture, and a [`View`] is a board's corners in it. Several views
//! [calibrate a rig](calibrate_rig), and a few [correct one](correct_rig) that has drifted. With a calibrated
//! rig, a scan gives the rig's [`Accuracy`] and the pose of a [`Target`]. Such poses beside the robot's give the
//! [hand-eye transform](solve_hand_eye).

mod accuracy;
mod board;
mod board_pose;
mod correction;
mod coverage;
mod detect;
mod dictionary;
mod drift;
mod error;
mod guide;
mod hand_eye;
mod least_squares;
mod markers;
mod patch;
mod reprojection;
mod rig;
mod scan;
mod second_pixels;
mod sheet;
mod target;
mod transforms;
mod trueness;
mod view;

pub use accuracy::{Accuracy, Tolerances};
pub use board::Board;
pub use board_pose::BoardPose;
pub use correction::{Changed, CorrectionFit, correct_rig, measure_for_correction};
pub use coverage::write_coverage;
pub use dictionary::Dictionary;
pub use error::CalibrationError;
pub use guide::{Goal, GuidedPose};
pub use hand_eye::{
    CameraPose, HandEye, HandEyeOptions, Mount, PoseResidual, RobotPoses, Stop, robot_pose,
    robot_pose_of_matrix, solve_hand_eye, solve_hand_eye_from_poses,
};
pub use markers::{Marker, MarkerSet};
pub use rig::{CornerResidual, MAX_POSES, PoseFit, RigFit, calibrate_rig};
pub use scan::Scan;
pub use sheet::Sheet;
pub use target::{Detection, Target, TargetOrigin, TargetPoses};
pub use trueness::Trueness;
pub use view::{Corner, View};
