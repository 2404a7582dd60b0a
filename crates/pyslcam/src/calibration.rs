//! Calibrating, checking and hand-eye, from recordings of a board.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use nalgebra::{Isometry3, Matrix4};
use numpy::PyArray2;
use pyo3::prelude::*;
use serde_json::json;
use slcam_core::Error;
use slcam_core::calibration::{
    self, Accuracy, HandEyeOptions, Target, Tolerances, calibrate_rig, robot_pose_of_matrix,
};
use slcam_core::formats::{Inputs, write_calibration};
use slcam_core::rig::CameraError;
use slcam_core::scanner::{self, RecordedScans, Sighting};

use crate::convert::{from_python, to_python};
use crate::errors::refuse;
use crate::work::Worker;

/// A chessboard or a ChArUco board: its inner corners across and down, and the side of a square.
#[pyclass(frozen, module = "pyslcam")]
pub struct Board(pub calibration::Board);

#[pymethods]
impl Board {
    #[new]
    fn new(corners_x: u32, corners_y: u32, square_mm: f64) -> PyResult<Self> {
        calibration::Board::new([corners_x, corners_y], square_mm / 1e3).map(Self).map_err(refuse)
    }
}

fn warn_of_skipping(path: &Path, reason: &impl std::fmt::Display) {
    log::warn!("skipped {}: {reason}", path.display());
}

fn measure_each<M>(
    worker: &Worker,
    paths: &[PathBuf],
    calibration: Option<&Path>,
    measure: impl Fn(&mut RecordedScans, &Path) -> Result<M, Error>,
) -> Result<Vec<(usize, M)>, Error> {
    let mut scans = RecordedScans::new(calibration, &worker.options)?;
    let unless_cancelled = |path: &Path| {
        if worker.cancel.load(Ordering::Relaxed) {
            Err(CameraError::Cancelled.into())
        } else {
            measure(&mut scans, path)
        }
    };
    scanner::measure_each(paths, unless_cancelled, warn_of_skipping)
}

/// Calibrates a rig from recordings of a board, and writes the calibration file `output`. Ten poses or more are best.
///
/// Returns `rms_px`, the `used` recordings, and the `missing_poses` that would make it better.
#[pyfunction]
#[pyo3(signature = (recordings, board, output, *, device = None))]
pub fn calibrate(
    py: Python,
    recordings: Vec<PathBuf>,
    board: &Board,
    output: PathBuf,
    device: Option<&str>,
) -> PyResult<Py<PyAny>> {
    let worker = Worker::new(device)?;
    let summary = worker.run(py, || {
        Inputs::default().uncalibrated_recordings(&recordings).check_outputs([&output])?;
        let measured = measure_each(&worker, &recordings, None, |scans, path| scans.view(path, &board.0))?;
        let (indices, views): (Vec<_>, Vec<_>) = measured.into_iter().unzip();
        let fit = calibrate_rig(&views, |view, reason| warn_of_skipping(&recordings[indices[view]], reason))?;
        write_calibration(&output, &fit.calibration)?;
        let used: Vec<_> =
            indices.iter().zip(&fit.poses).filter(|(_, pose)| pose.is_ok()).map(|(index, _)| index).collect();
        Ok(json!({ "rms_px": fit.rms_px(), "used": used, "missing_poses": fit.missing_poses() }))
    })?;
    to_python(py, &summary)
}

/// Says whether a rig is still accurate, from a recording of a board, as `slcam check --json` does.
#[pyfunction]
#[pyo3(signature = (recording, board, *, calibration = None, device = None))]
pub fn check(
    py: Python,
    recording: PathBuf,
    board: &Board,
    calibration: Option<PathBuf>,
    device: Option<&str>,
) -> PyResult<Py<PyAny>> {
    let worker = Worker::new(device)?;
    let accuracy = worker.run(py, || {
        let scan = RecordedScans::new(calibration.as_deref(), &worker.options)?.scan(&recording)?;
        Ok(Accuracy::measure(&scan, &board.0, &Tolerances::default())?)
    })?;
    to_python(py, &accuracy)
}

/// Finds the camera's pose on a robot, from recordings of a board and the flange's pose at each: 4x4, in metres.
///
/// `mount` is "arm" or "fixed", by default the one that fits. A four-axis robot needs the board's `target_height_mm`.
/// The result's `parent_from_camera` is 4x4, in the flange's frame if the camera is on the arm, and else in the base's.
#[pyfunction]
#[pyo3(signature = (recordings, base_from_flange, board, *, mount = None, target_height_mm = None, calibration = None, device = None))]
pub fn solve_hand_eye(
    recordings: Vec<PathBuf>,
    base_from_flange: &Bound<PyAny>,
    board: &Board,
    mount: Option<&Bound<PyAny>>,
    target_height_mm: Option<f64>,
    calibration: Option<PathBuf>,
    device: Option<&str>,
) -> PyResult<Py<PyAny>> {
    let (py, worker) = (base_from_flange.py(), Worker::new(device)?);
    let matrices: Vec<[[f64; 4]; 4]> = from_python("base_from_flange", base_from_flange)?;
    if matrices.len() != recordings.len() {
        return Err(refuse(format!(
            "there are {} recordings, but {} poses",
            recordings.len(),
            matrices.len()
        )));
    }
    let pose = |rows: &[[f64; 4]; 4]| robot_pose_of_matrix(&Matrix4::from(*rows).transpose()).map_err(refuse);
    let poses: Vec<Isometry3<f64>> = matrices.iter().map(pose).collect::<PyResult<_>>()?;
    let options = HandEyeOptions {
        mount: mount.map(|name| from_python("mount", name)).transpose()?,
        target_height_m: target_height_mm.map(|height_mm| height_mm / 1e3),
        ..HandEyeOptions::default()
    };
    let (result, indices) = worker.run(py, || {
        let target = Target::Board(board.0);
        let seen = measure_each(&worker, &recordings, calibration.as_deref(), |scans, path| {
            scans.sighting(path, &target)
        })?;
        let (indices, stops): (Vec<_>, Vec<_>) =
            seen.into_iter().map(|(index, seen)| (index, (poses[index], seen))).unzip();
        let (result, _) = Sighting::solve_hand_eye(&stops, options)?;
        result.warnings().iter().for_each(|warning| log::warn!("{warning}"));
        Ok((result, indices))
    })?;
    let (rms_mm, rms_deg) = result.rms_mm_and_deg();
    let used: Vec<_> =
        indices.iter().zip(&result.residuals).filter(|(_, it)| it.used).map(|(index, _)| index).collect();
    let summary =
        to_python(py, &json!({ "mount": result.mount, "rms_mm": rms_mm, "rms_deg": rms_deg, "used": used }))?;
    let rows: Vec<Vec<f64>> =
        result.parent_from_camera.to_matrix().row_iter().map(|row| row.iter().copied().collect()).collect();
    summary.bind(py).set_item("parent_from_camera", PyArray2::from_vec2(py, &rows)?)?;
    Ok(summary)
}
