//! The calibration file.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use nalgebra::{IsometryMatrix3, Matrix3, Point2, Rotation3, Vector2, Vector3};
use serde::{Deserialize, Serialize};

use crate::file::numbers::Numbers;
use crate::file::{FileError, Problem, whole_file, yaml};
use crate::geometry::{
    BoardFigures, Calibration, Correction, Distortion, Intrinsics, Metadata, Residuals, SecondCamera, Size,
    Volume, nearest_rotation,
};

/// Format 2 added the metadata and the second camera.
const FORMAT: u32 = 2;
/// Admits a rotation typed with three decimals.
const ROTATION_TOLERANCE: f64 = 5e-3;
const BASELINE_RANGE_M: std::ops::RangeInclusive<f64> = 0.001..=10.0;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct CalibrationFile {
    format: u32,
    camera: CameraEntry,
    #[serde(skip_serializing_if = "Option::is_none")]
    projector: Option<PosedEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    second_camera: Option<PosedEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    serial_number: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    residuals: Option<Residuals>,
    #[serde(skip_serializing_if = "Option::is_none")]
    volume: Option<Volume>,
    #[serde(skip_serializing_if = "Option::is_none")]
    board: Option<BoardFigures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    correction: Option<CorrectionEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct CorrectionEntry {
    date: DateTime<Utc>,
    original_projector: PosedEntry,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct CameraEntry {
    width: u32,
    height: u32,
    matrix: Numbers,
    distortion: Numbers,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct PosedEntry {
    width: u32,
    height: u32,
    matrix: Numbers,
    distortion: Numbers,
    rotation: Numbers,
    translation_m: Numbers,
}

/// Reads and checks a calibration file.
pub fn read_calibration(path: &Path) -> Result<Calibration, FileError> {
    checked(yaml::read(path, FORMAT)?).map_err(|problem| problem.at(path))
}

/// The same for the text of such a file.
pub fn parse_calibration(text: &str) -> Result<Calibration, Problem> {
    checked(yaml::parse_versioned(text, FORMAT)?)
}

/// Writes a calibration file. One that is there already is first copied, and the copy's path is returned.
pub fn write_calibration(path: &Path, calibration: &Calibration) -> Result<Option<PathBuf>, FileError> {
    let Metadata { serial_number, date, residuals, volume, board, correction } =
        *calibration.metadata.clone();
    let file = CalibrationFile {
        format: if *calibration.metadata == Metadata::default() && calibration.second_camera.is_none() {
            1
        } else {
            FORMAT
        },
        camera: CameraEntry::of(&calibration.camera),
        projector: calibration
            .has_projector()
            .then(|| PosedEntry::of(&calibration.projector, &calibration.projector_from_camera)),
        second_camera: calibration.second_camera().map(|(lens, pose)| PosedEntry::of(&lens, &pose)),
        serial_number,
        date,
        residuals,
        volume,
        board,
        correction: correction.map(|correction| CorrectionEntry {
            date: correction.date,
            original_projector: PosedEntry::of(
                &correction.original_projector,
                &correction.original_projector_from_camera,
            ),
        }),
    };
    let backup = whole_file::back_up(path)?;
    yaml::write(path, &file).map(|()| backup)
}

impl CameraEntry {
    fn of(intrinsics: &Intrinsics) -> Self {
        Self {
            width: intrinsics.size.width,
            height: intrinsics.size.height,
            matrix: Numbers(intrinsics.matrix().into()),
            distortion: Numbers(intrinsics.distortion.0.into()),
        }
    }
}

impl PosedEntry {
    fn of(intrinsics: &Intrinsics, pose: &IsometryMatrix3<f64>) -> Self {
        let CameraEntry { width, height, matrix, distortion } = CameraEntry::of(intrinsics);
        let rotation = Numbers(pose.rotation.transpose().matrix().as_slice().into());
        let translation_m = Numbers(pose.translation.vector.as_slice().into());
        Self { width, height, matrix, distortion, rotation, translation_m }
    }

    fn checked(&self, device: &str) -> Result<(Intrinsics, IsometryMatrix3<f64>), Problem> {
        let size = Size::new(self.width, self.height);
        Ok((
            intrinsics(device, size, &self.matrix.0, &self.distortion.0)?,
            IsometryMatrix3::from_parts(
                translation(device, &self.translation_m.0)?.into(),
                rotation(device, &self.rotation.0)?,
            ),
        ))
    }
}

fn checked(file: CalibrationFile) -> Result<Calibration, Problem> {
    let CalibrationFile {
        camera,
        projector,
        second_camera,
        serial_number,
        date,
        residuals,
        volume,
        board,
        correction,
        ..
    } = file;
    let camera_size = Size::new(camera.width, camera.height);
    let camera = intrinsics("camera", camera_size, &camera.matrix.0, &camera.distortion.0)?;
    let projector = projector.map(|entry| entry.checked("projector")).transpose()?;
    let second_camera = second_camera.map(|entry| entry.checked("second_camera")).transpose()?;
    let ((projector, projector_from_camera), second_camera) = match (projector, second_camera) {
        (Some(projector), second) => {
            (projector, second.map(|second| SecondCamera::BesideProjector(Box::new(second))))
        }
        (None, Some(second)) => (second, Some(SecondCamera::InPlaceOfProjector)),
        (None, None) => {
            return Err(Problem::value(
                "projector",
                format_args!("not given"),
                "depth needs it, or a `second_camera`",
            ));
        }
    };
    let checked_correction = |CorrectionEntry { date, original_projector }| {
        let (original_projector, original_projector_from_camera) =
            original_projector.checked("original_projector")?;
        Ok::<_, Problem>(Correction { date, original_projector, original_projector_from_camera })
    };
    let correction = correction.map(checked_correction).transpose()?;
    let serial_number = serial_number.filter(|text| !text.is_empty());
    let metadata = Box::new(Metadata { serial_number, date, residuals, volume, board, correction });
    check_figures(&metadata)?;
    Ok(Calibration { camera, projector, projector_from_camera, second_camera, metadata })
}

/// A limit that is derived from a NaN would pass anything.
fn check_figures(Metadata { residuals, volume, board, .. }: &Metadata) -> Result<(), Problem> {
    if let Some(Residuals { camera_px, projector_px }) = *residuals {
        numbers::<2>("residuals", &[camera_px, projector_px])?;
    }
    if let Some(Volume { near_m, far_m, left_px, right_px, top_px, bottom_px }) = *volume {
        let bounds = numbers::<6>("volume", &[near_m, far_m, left_px, right_px, top_px, bottom_px])?;
        if near_m <= 0.0 || bounds.chunks(2).any(|pair| pair[0] > pair[1]) {
            return Err(Problem::value(
                "volume",
                bounds,
                "it must lie in front of the camera, and not be empty",
            ));
        }
    }
    if let Some(BoardFigures {
        shape,
        scale_error_percent,
        misalignment_px,
        pitch_deg,
        swivel_deg,
        roll_deg,
        ..
    }) = *board
    {
        numbers::<5>("board", &[scale_error_percent, misalignment_px, pitch_deg, swivel_deg, roll_deg])?;
        numbers::<4>("board.shape", &[shape.aspect_percent, shape.bow_x_mm, shape.bow_y_mm, shape.twist_mm])?;
    }
    Ok(())
}

fn numbers<const N: usize>(key: &str, values: &[f64]) -> Result<[f64; N], Problem> {
    // Beyond this the kernels' single precision is meaningless.
    let is_usable = |value: &f64| value.abs() < 1e9;
    let usable = <[f64; N]>::try_from(values).ok().filter(|values| values.iter().all(is_usable));
    usable.ok_or_else(|| Problem::value(key, values, format!("it must be {N} finite numbers")))
}

pub(super) fn intrinsics(
    device: &str,
    size: Size,
    matrix: &[f64],
    distortion: &[f64],
) -> Result<Intrinsics, Problem> {
    if !size.is_supported() {
        let rule = format!("width and height must be 1 to {}", Size::MAX_SIDE);
        return Err(Problem::value(device, format_args!("{size}"), rule));
    }
    let key = format!("{device}.matrix");
    match numbers(&key, matrix)? {
        [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0] if fx >= 1.0 && fy >= 1.0 => Ok(Intrinsics {
            size,
            focal_px: Vector2::new(fx, fy),
            centre_px: Point2::new(cx, cy),
            distortion: Distortion(numbers(&format!("{device}.distortion"), distortion)?),
        }),
        _ => Err(Problem::value(
            key,
            matrix,
            "it must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], row by row, with positive fx and fy in pixels",
        )),
    }
}

pub(super) fn rotation(device: &str, values: &[f64]) -> Result<Rotation3<f64>, Problem> {
    let key = format!("{device}.rotation");
    let matrix = Matrix3::from_row_slice(&numbers::<9>(&key, values)?);
    let is_rotation = matrix.is_orthogonal(ROTATION_TOLERANCE) && matrix.determinant() > 0.0;
    let rule = "that is no rotation: its rows must be perpendicular unit vectors, with a determinant of 1";
    nearest_rotation(matrix).filter(|_| is_rotation).ok_or_else(|| Problem::value(&key, values, rule))
}

pub(super) fn translation(device: &str, values: &[f64]) -> Result<Vector3<f64>, Problem> {
    let key = format!("{device}.translation_m");
    let translation = Vector3::from(numbers::<3>(&key, values)?);
    let baseline_m = translation.norm();
    if BASELINE_RANGE_M.contains(&baseline_m) {
        return Ok(translation);
    }
    let advice = if baseline_m > 1.0 {
        "if these are millimetres, divide them by 1000"
    } else {
        "depth needs the two devices to be apart"
    };
    Err(Problem::value(&key, values, format!("that is a baseline of {baseline_m:.4} metres; {advice}")))
}
