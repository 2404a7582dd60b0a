use std::path::PathBuf;

use slcam_core::Error;
use slcam_core::calibration::{
    Board, CalibrationError, Goal, MAX_POSES, RigFit, View, calibrate_rig, write_coverage,
};
use slcam_core::compute::ComputeOptions;
use slcam_core::formats::{self, Inputs};
use slcam_core::frames::Recording;
use slcam_core::geometry::{BoardShape, Calibration, Volume};
use slcam_core::rig::Purpose;

use super::guide;
use super::{BoardArguments, measure_each, show_written, warn_of_skipping};
use crate::cli::live;
use crate::cli::live_rig::LiveRig;
use crate::cli::screen::show;

/// Calibrates a camera and a projector from recordings of a board
#[derive(clap::Args)]
pub struct Arguments {
    /// Recordings of the board, with columns and rows coded; 10 or more are best
    #[arg(value_name = "POSE", required_unless_present = "live", conflicts_with_all = ["live", "live-rig"])]
    poses: Vec<PathBuf>,
    #[command(flatten)]
    board: BoardArguments,
    /// The calibration file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Where to draw coverage and residuals [default: beside the output, as NAME.coverage.png]
    #[arg(long, value_name = "FILE.png")]
    picture: Option<PathBuf>,
    /// Capture the poses from a live rig, with guidance, into this new folder
    #[arg(long, value_name = "FOLDER")]
    live: Option<PathBuf>,
    #[command(flatten)]
    live_rig: live::Arguments,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    let board = arguments.board.board()?;
    let picture =
        arguments.picture.clone().unwrap_or_else(|| arguments.output.with_extension("coverage.png"));
    let inputs =
        Inputs::default().uncalibrated_recordings(&arguments.poses).files(arguments.live_rig.rig_file());
    inputs.check_outputs([&arguments.output, &picture])?;
    let poses = match &arguments.live {
        Some(folder) => {
            Recording::check_destination(folder)?;
            let mut rig = LiveRig::open(&arguments.live_rig, Purpose::Calibrating, options, 0)?;
            let Some(poses) = guide::capture_poses(&mut rig, &board, folder, Goal::Calibration)? else {
                return Ok(());
            };
            poses
        }
        None => recorded_poses(&arguments.poses, &board, options)?,
    };
    let (paths, views): (Vec<_>, Vec<_>) = poses.into_iter().unzip();
    let result = calibrate_rig(&views, |index, reason| {
        let remedy = match reason {
            CalibrationError::OneAxis(_) => ", which `slcam calibrate --live` projects",
            _ => "",
        };
        warn_of_skipping(&paths[index], &format_args!("{reason}{remedy}"));
    });
    // A poor fit's figures and picture show what to mend.
    let fit = match &result {
        Ok(fit) => fit,
        Err(CalibrationError::Poor { fit, .. }) => fit,
        Err(error) => return Err(error.clone().into()),
    };
    show_poses(fit, &paths, &board);
    show_intrinsics(fit);
    show_baseline(&fit.calibration);
    show_board_and_volume(&fit.calibration);
    write_coverage(&picture, fit)?;
    show_written(&picture, None);

    let fit = result?;
    show_written(&arguments.output, formats::write_calibration(&arguments.output, &fit.calibration)?);
    let missing = fit.missing_poses();
    if !missing.is_empty() {
        log::warn!("it would be better with poses of the board {}", missing.join("; "));
    }
    Ok(())
}

fn recorded_poses(
    paths: &[PathBuf],
    board: &Board,
    options: &ComputeOptions,
) -> Result<Vec<(PathBuf, View)>, Error> {
    if paths.len() > MAX_POSES {
        return Err(CalibrationError::TooManyPoses { given: paths.len(), limit: MAX_POSES }.into());
    }
    let views = measure_each(paths, None, options, |scans, path| scans.view(path, board))?;
    Ok(views.into_iter().map(|(index, view)| (paths[index].clone(), view)).collect())
}

fn show_poses(fit: &RigFit, paths: &[PathBuf], board: &Board) {
    let second_heading = format!("{} px", fit.calibration.second_device_name());
    let width = second_heading.len();
    show(format_args!("corners  distance     tilt  camera px  {second_heading}  pose"));
    for (pose, path) in
        fit.poses.iter().zip(paths).filter_map(|(pose, path)| Some((pose.as_ref().ok()?, path)))
    {
        let [camera_px, projector_px] = pose.rms_px();
        show(format_args!(
            "{:>7}  {:>6.3} m  {:>3.0} deg  {camera_px:>9.3}  {projector_px:>width$.3}  {}",
            pose.corners.len(),
            pose.distance_m,
            pose.tilt_deg,
            path.display()
        ));
    }
    let used = fit.poses.iter().flatten().count();
    let kept = fit.corners().count();
    show(format_args!(
        "{:.3} px RMS over both devices; {kept} of {} corners kept in {used} poses",
        fit.rms_px(),
        used * board.corner_count()
    ));
}

fn show_intrinsics(fit: &RigFit) {
    let devices = [
        ("camera", fit.calibration.camera),
        (fit.calibration.second_device_name(), fit.calibration.projector),
    ];
    for (device, (name, intrinsics)) in devices.into_iter().enumerate() {
        let terms = ["k1", "k2", "p1", "p2", "k3"].into_iter().zip(fit.free_terms[device]);
        let terms: Vec<_> = terms.filter_map(|(name, is_free)| is_free.then_some(name)).collect();
        show(format_args!(
            "{name}: focal {:.1}, {:.1}; centre {:.1}, {:.1}; each within {:.2}%; distortion: {}; {:.0}% covered",
            intrinsics.focal_px.x,
            intrinsics.focal_px.y,
            intrinsics.centre_px.x,
            intrinsics.centre_px.y,
            100.0 * fit.intrinsics_deviation[device],
            if terms.is_empty() { "none".into() } else { terms.join(" ") },
            100.0 * fit.coverage()[device],
        ));
    }
}

fn show_board_and_volume(Calibration { metadata, .. }: &Calibration) {
    if let Some(BoardShape { aspect_percent, bow_x_mm, bow_y_mm, twist_mm }) =
        metadata.board.map(|board| board.shape)
    {
        show(format_args!(
            "board: {aspect_percent:+.2}% longer along x; bowed by {bow_x_mm:.2} and {bow_y_mm:.2} mm; twisted by {twist_mm:.2} mm"
        ));
    }
    if let Some(Volume { near_m, far_m, .. }) = metadata.volume {
        show(format_args!("the boards reached from {near_m:.2} to {far_m:.2} m"));
    }
}

pub fn show_baseline(calibration: &Calibration) {
    let at_mm = calibration.projector_centre().coords * 1e3;
    show(format_args!(
        "baseline {:.1} mm: the {} is at {:.1}, {:.1}, {:.1} mm (right, down, forward)",
        at_mm.norm(),
        calibration.second_device_name(),
        at_mm.x,
        at_mm.y,
        at_mm.z
    ));
}
