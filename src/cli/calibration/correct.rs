use std::path::PathBuf;

use slcam_core::Error;
use slcam_core::calibration::{CorrectionFit, Goal, View, correct_rig, measure_for_correction};
use slcam_core::compute::ComputeOptions;
use slcam_core::formats::{self, Inputs};
use slcam_core::frames::Recording;
use slcam_core::rig::Purpose;

use super::guide;
use super::{BoardArguments, measure_each, show_written};
use crate::cli::live;
use crate::cli::live_rig::LiveRig;
use crate::cli::screen::show;

/// Mends a calibration that has drifted, from one to a few poses of a board
#[derive(clap::Args)]
pub struct Arguments {
    /// Recordings of the board, with columns and rows coded; two or three at different distances are best
    #[arg(value_name = "POSE", required_unless_present = "live", conflicts_with_all = ["live", "live-rig"])]
    poses: Vec<PathBuf>,
    #[command(flatten)]
    board: BoardArguments,
    /// The calibration to correct
    #[arg(long, value_name = "FILE")]
    calibration: PathBuf,
    /// The calibration file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Capture the poses from a live rig, with guidance, into this new folder
    #[arg(long, value_name = "FOLDER")]
    live: Option<PathBuf>,
    #[command(flatten)]
    live_rig: live::Arguments,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    let board = arguments.board.board()?;
    let inputs = Inputs::default().files([&arguments.calibration]).files(arguments.live_rig.rig_file());
    inputs.uncalibrated_recordings(&arguments.poses).check_outputs([&arguments.output])?;
    let calibration = formats::read_calibration(&arguments.calibration)?;
    let poses = match &arguments.live {
        Some(folder) => {
            Recording::check_destination(folder)?;
            let mut rig = LiveRig::open(&arguments.live_rig, Purpose::Calibrating, options, 0)?;
            rig.scanner.set_calibration(calibration.clone())?;
            let Some(poses) = guide::capture_poses(&mut rig, &board, folder, Goal::Correction)? else {
                return Ok(());
            };
            poses
        }
        None => {
            let views =
                measure_each(&arguments.poses, Some(&arguments.calibration), options, |scans, path| {
                    let view = View::find(&scans.scan(path)?, &board)?;
                    measure_for_correction(&calibration, &view)?;
                    Ok(view)
                })?;
            views.into_iter().map(|(index, view)| (arguments.poses[index].clone(), view)).collect()
        }
    };
    let (paths, views): (Vec<_>, Vec<_>) = poses.into_iter().unzip();
    let fit = correct_rig(&calibration, &views)?;
    show_poses(&fit, &paths);
    show(&fit);
    show_written(&arguments.output, formats::write_calibration(&arguments.output, &fit.calibration)?);
    Ok(())
}

fn show_poses(fit: &CorrectionFit, paths: &[PathBuf]) {
    show("                 error mm     scale error %   misalignment px");
    show("distance   before   after   before    after   before    after  pose");
    for ((before, after), path) in fit.before.iter().zip(&fit.after).zip(paths) {
        show(format_args!(
            "{:>6.3} m {:>8.3} {:>7.3} {:>+8.3} {:>+8.3} {:>8.3} {:>8.3}  {}",
            after.distance_m,
            before.error_mm,
            after.error_mm,
            before.scale_error_percent,
            after.scale_error_percent,
            before.misalignment_px,
            after.misalignment_px,
            path.display()
        ));
    }
}
