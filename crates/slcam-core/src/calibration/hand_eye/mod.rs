//! Where the camera is on a robot, or beside it.

mod equation;
mod poses_file;
mod result_file;
mod robot_pose;
mod symmetry;

use nalgebra::Isometry3;

use self::equation::{Givens, Observation, RotationSpread};
pub use self::poses_file::{RobotPoses, Stop};
pub use self::result_file::CameraPose;
pub use self::robot_pose::{robot_pose, robot_pose_of_matrix};
use super::{CalibrationError, Detection, MAX_POSES, TargetOrigin, TargetPoses};
use crate::statistics::{median, rms};

/// Any three poses fit both mounts.
const MIN_POSES: usize = 4;
/// With fewer, a wrong pose cannot be told from the right ones.
const MIN_POSES_TO_REJECT_OUTLIERS: usize = 6;
const MIN_ROTATION_DEG: f64 = 2.0;
/// A pose is an outlier if its residual is over this many times the median, and over `MIN_OUTLIER_M`.
const OUTLIER_MEDIANS: f64 = 6.0;
const MIN_OUTLIER_M: f64 = 0.001;
/// No working robot and rig have larger RMS residuals. The first is a share of the board's distance.
const MAX_RESIDUAL_SHARE: f64 = 0.02;
const MAX_RESIDUAL_DEG: f64 = 2.0;
/// The wrong mount must leave this many times the residuals of the right one, and over `MIN_WRONG_MOUNT_MM`.
const MIN_WRONG_MOUNT_RATIO: f64 = 3.0;
const MIN_WRONG_MOUNT_MM: f64 = 0.1;
/// The camera's position may be uncertain by this share of the target's distance. Its rotation counts by how
/// far it moves the target.
const MAX_DEVIATION_SHARE: f64 = 0.005;
/// A rig that measures the board this much too large puts the camera off by as much of its distance.
const MAX_SCALE_ERROR_PERCENT: f64 = 0.5;
/// Good poses place the camera better than this.
const GOOD_DEVIATION_MM: f64 = 2.0;

/// What holds the camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub enum Mount {
    /// The robot's flange. The board lies still.
    #[serde(rename = "arm")]
    EyeInHand,
    /// Something fixed to the robot's base. The flange holds the board.
    #[serde(rename = "fixed")]
    EyeToHand,
}

/// What is known of a cell beside the poses.
#[derive(Clone, Copy, Debug, Default)]
pub struct HandEyeOptions {
    /// What holds the camera. Without it, the mount that fits is taken.
    pub mount: Option<Mount>,
    /// The z of the target's origin, in the frame that holds the target. A four-axis robot needs it.
    pub target_height_m: Option<f64>,
    /// The point whose height that is.
    pub origin: TargetOrigin,
}

/// The camera's pose, and how well the pose pairs agree on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HandEye {
    /// What holds the camera.
    pub mount: Mount,
    /// The camera's pose in the flange's frame if it is on the arm, and else in the base's.
    pub parent_from_camera: Isometry3<f64>,
    /// One for each pose pair.
    pub residuals: Vec<PoseResidual>,
    /// The standard deviation of the camera's position, as far as the residuals tell.
    pub translation_deviation_mm: f64,
    /// The same for its orientation.
    pub rotation_deviation_deg: f64,
}

/// How far one pose pair puts the board from where the others do.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct PoseResidual {
    /// At the board's middle.
    pub translation_mm: f64,
    /// About any axis.
    pub rotation_deg: f64,
    /// Whether the fit used it. An outlier is left out.
    pub used: bool,
}

/// Finds the camera's pose from the flange's poses in the base's frame, each with the target as it was seen there.
pub fn solve_hand_eye(
    stops: &[(Isometry3<f64>, Detection)],
    options: HandEyeOptions,
) -> Result<HandEye, CalibrationError> {
    check_count(stops.len())?;
    let robot_poses: Vec<_> = stops.iter().map(|(base_from_flange, _)| *base_from_flange).collect();
    solve_hand_eye_from_poses(
        &robot_poses,
        &TargetPoses::of(stops.iter().map(|(_, seen)| seen), options.origin)?,
        options,
    )
}

/// As [`solve_hand_eye`], where the target's poses are known. A symmetric board may be in any of its orientations.
///
/// # Errors
/// If the poses contradict each other, leave the mount or the answer in doubt, or the board does not measure true.
pub fn solve_hand_eye_from_poses(
    base_from_flange: &[Isometry3<f64>],
    target: &TargetPoses,
    options: HandEyeOptions,
) -> Result<HandEye, CalibrationError> {
    check_count(base_from_flange.len())?;
    let scale_percent = 100.0 * (median(target.scales.iter().copied()) - 1.0);
    if scale_percent.abs() > MAX_SCALE_ERROR_PERCENT {
        return Err(CalibrationError::OffScale { percent: scale_percent });
    }
    let [on_arm, fixed] = [Mount::EyeInHand, Mount::EyeToHand]
        .map(|mount| solve(base_from_flange, target, mount, options.target_height_m));
    let result = match (on_arm, fixed) {
        (Ok(on_arm), Ok(fixed)) => clearly_better(on_arm, fixed, target.radius_m)?,
        // That mount fits too.
        (Err(error @ CalibrationError::AmbiguousOrientation), _)
        | (_, Err(error @ CalibrationError::AmbiguousOrientation)) => return Err(error),
        (Ok(result), Err(_)) | (Err(_), Ok(result)) => result,
        (Err(_), Err(error)) if options.mount == Some(Mount::EyeToHand) => return Err(error),
        (Err(error), Err(_)) => return Err(error),
    };
    if options.mount.is_some_and(|mount| mount != result.mount) {
        return Err(CalibrationError::OtherMount(result.mount));
    }
    let deviation_mm =
        result.translation_deviation_mm.max(result.rotation_deviation_deg.to_radians() * distance_mm(target));
    let limit_mm = MAX_DEVIATION_SHARE * distance_mm(target);
    if deviation_mm <= limit_mm {
        Ok(result)
    } else {
        Err(CalibrationError::UncertainCamera { deviation_mm, limit_mm })
    }
}

fn check_count(count: usize) -> Result<(), CalibrationError> {
    match count {
        0..MIN_POSES => Err(CalibrationError::TooFewPoses { usable: count, needed: MIN_POSES }),
        MIN_POSES..=MAX_POSES => Ok(()),
        _ => Err(CalibrationError::TooManyPoses { given: count, limit: MAX_POSES }),
    }
}

fn distance_mm(target: &TargetPoses) -> f64 {
    1e3 * median(target.camera_from_target.iter().map(|pose| pose.translation.vector.norm()))
}

fn clearly_better(one: HandEye, other: HandEye, lever_m: f64) -> Result<HandEye, CalibrationError> {
    let residual_mm = |result: &HandEye| {
        let (rms_mm, rms_deg) = result.rms_mm_and_deg();
        rms_mm.hypot(1e3 * lever_m * rms_deg.to_radians())
    };
    let (better, worse) = if residual_mm(&one) < residual_mm(&other) { (one, other) } else { (other, one) };
    let is_clear =
        residual_mm(&worse) > (MIN_WRONG_MOUNT_RATIO * residual_mm(&better)).max(MIN_WRONG_MOUNT_MM);
    if is_clear { Ok(better) } else { Err(CalibrationError::EitherMount) }
}

fn solve(
    base_from_flange: &[Isometry3<f64>],
    target: &TargetPoses,
    mount: Mount,
    height_m: Option<f64>,
) -> Result<HandEye, CalibrationError> {
    let observation = |(flange, &camera_from_board): (&Isometry3<f64>, _)| Observation {
        robot: if mount == Mount::EyeInHand { *flange } else { flange.inverse() },
        camera_from_board,
    };
    let observations: Vec<_> =
        base_from_flange.iter().zip(&target.camera_from_target).map(observation).collect();
    let lever_m = target.radius_m;
    let givens = Givens { lever_m, height_m: needed_height_m(&observations, height_m)? };
    let hypotheses = symmetry::hypotheses(&observations, target.symmetry_order, givens);
    let (best, others) =
        hypotheses.split_first().ok_or(CalibrationError::SimilarMotions { spread_deg: 0.0 })?;

    let limit_m = if observations.len() >= MIN_POSES_TO_REJECT_OUTLIERS {
        (OUTLIER_MEDIANS * best.median_residual_m).max(MIN_OUTLIER_M)
    } else {
        f64::INFINITY
    };
    let is_inlier =
        |observation: &Observation| best.mountings.residual_m(observation, lever_m).norm() <= limit_m;
    let inliers: Vec<_> = best.observations.iter().copied().filter(is_inlier).collect();
    let givens = Givens { lever_m, height_m: needed_height_m(&inliers, height_m)? };
    let (mountings, deviations) = best.mountings.refined_with_deviations(&inliers, givens)?;

    let pose_residual = |observation| {
        let residual = mountings.residual(observation);
        PoseResidual {
            translation_mm: 1e3 * residual.translation.vector.norm(),
            rotation_deg: residual.rotation.angle().to_degrees(),
            used: is_inlier(observation),
        }
    };
    let result = HandEye {
        mount,
        parent_from_camera: mountings.camera,
        residuals: best.observations.iter().map(pose_residual).collect(),
        translation_deviation_mm: 1e3 * deviations.translation_m,
        rotation_deviation_deg: deviations.rotation_rad.to_degrees(),
    };
    let (rms_mm, rms_deg) = result.rms_mm_and_deg();
    let is_consistent = rms_mm < MAX_RESIDUAL_SHARE * distance_mm(target) && rms_deg < MAX_RESIDUAL_DEG;
    if !is_consistent {
        return Err(CalibrationError::MotionsDisagree { rms_mm, rms_deg });
    }
    if others.iter().any(|other| other.competes_with(best)) {
        return Err(CalibrationError::AmbiguousOrientation);
    }
    Ok(result)
}

/// Nothing if the motions determine the answer, and else the given height, if that makes up for what they lack.
fn needed_height_m(
    observations: &[Observation],
    height_m: Option<f64>,
) -> Result<Option<f64>, CalibrationError> {
    let RotationSpread { axis, least_rad, greatest_rad } = RotationSpread::of(observations);
    let has_four_axes = axis.z.abs() > 0.99 && greatest_rad.to_degrees() >= MIN_ROTATION_DEG;
    match least_rad.to_degrees() {
        MIN_ROTATION_DEG.. => Ok(None),
        _ if has_four_axes => height_m.map(Some).ok_or(CalibrationError::FourAxes),
        spread_deg => Err(CalibrationError::SimilarMotions { spread_deg }),
    }
}

impl HandEye {
    /// What would make the result better, in words.
    pub fn warnings(&self) -> Vec<String> {
        let uncertain = format!(
            "the camera's position is uncertain by {:.1} mm; add poses that rotate the flange by 15 degrees or more, \
             and take again any with a large residual",
            self.translation_deviation_mm
        );
        Vec::from_iter((self.translation_deviation_mm > GOOD_DEVIATION_MM).then_some(uncertain))
    }

    /// The RMS residuals of the poses that were used.
    pub fn rms_mm_and_deg(&self) -> (f64, f64) {
        let used = || self.residuals.iter().filter(|residual| residual.used);
        (
            rms(used().map(|residual| residual.translation_mm)),
            rms(used().map(|residual| residual.rotation_deg)),
        )
    }
}

impl Mount {
    /// The usual name of the frame that holds the camera.
    pub fn usual_parent_frame(self) -> &'static str {
        match self {
            Self::EyeInHand => "tool0",
            Self::EyeToHand => "base_link",
        }
    }
}

impl std::fmt::Display for Mount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::EyeInHand => "on the arm",
            Self::EyeToHand => "fixed",
        })
    }
}
