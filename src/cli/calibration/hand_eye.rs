use std::path::PathBuf;

use slcam_core::Error;
use slcam_core::calibration::{HandEyeOptions, Mount, PoseResidual, RobotPoses};
use slcam_core::compute::ComputeOptions;
use slcam_core::formats::Inputs;
use slcam_core::scanner::Sighting;

use super::{TargetArguments, measure_each, show_written};
use crate::cli::screen::show;
use crate::ros::static_publisher_command;

/// Finds where the camera is on a robot, or beside it, from recordings of a board or markers
#[derive(clap::Args)]
pub struct Arguments {
    /// A YAML file that lists each recording with the robot's pose
    poses: PathBuf,
    #[command(flatten)]
    target: TargetArguments,
    /// What holds the camera [default: the mount that fits the poses]
    #[arg(long)]
    mount: Option<MountName>,
    /// For a four-axis robot: the z of the target's middle, in the frame that holds it
    #[arg(long, value_name = "MM", allow_negative_numbers = true, value_parser = finite)]
    target_height_mm: Option<f64>,
    /// The rig's calibration [default: each recording's]
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// The frame that holds the camera [default: tool0 on the arm, else base_link]
    #[arg(long, value_name = "NAME")]
    parent_frame: Option<String>,
    /// The camera's frame
    #[arg(long, value_name = "NAME", default_value = "slcam_optical_frame")]
    camera_frame: String,
    /// Also write the transform to this YAML file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MountName {
    /// The robot's flange; the board lies still
    #[value(alias = "eye-in-hand")]
    Arm,
    /// A fixed stand; the flange holds the board
    #[value(alias = "eye-to-hand")]
    Fixed,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("it must be a number")
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    let RobotPoses { target, stops } = RobotPoses::read(&arguments.poses)?;
    let target = arguments.target.target_or(target)?;
    let paths: Vec<_> = stops.iter().map(|stop| &stop.recording).collect();
    let inputs = Inputs::default().files([&arguments.poses]).files(&arguments.calibration).recordings(&paths);
    inputs.check_outputs(&arguments.output)?;
    let measured = measure_each(&paths, arguments.calibration.as_deref(), options, |scans, path| {
        scans.sighting(path, &target)
    })?;
    let (indices, sightings): (Vec<_>, Vec<_>) =
        measured.into_iter().map(|(index, seen)| (index, (stops[index].base_from_flange, seen))).unzip();
    let mount = arguments.mount.map(|name| match name {
        MountName::Arm => Mount::EyeInHand,
        MountName::Fixed => Mount::EyeToHand,
    });
    let target_height_m = arguments.target_height_mm.map(|height_mm| height_mm / 1e3);
    let (result, calibration) = Sighting::solve_hand_eye(
        &sightings,
        HandEyeOptions { mount, target_height_m, ..HandEyeOptions::default() },
    )?;

    show("      mm  degrees  pose");
    for (residual, index) in result.residuals.iter().zip(&indices) {
        let remark = if residual.used { "" } else { " (left out: it disagrees with the rest)" };
        let PoseResidual { translation_mm, rotation_deg, .. } = residual;
        show(format_args!("{translation_mm:>8.3}  {rotation_deg:>7.3}  {}{remark}", paths[*index].display()));
    }
    let (rms_mm, rms_deg) = result.rms_mm_and_deg();
    let parent_frame = arguments.parent_frame.as_deref().unwrap_or(result.mount.usual_parent_frame());
    show(format_args!(
        "{rms_mm:.3} mm and {rms_deg:.3} degrees RMS; the camera is {}. Its pose, within {:.3} mm and \
         {:.3} degrees, as x y z qx qy qz qw:",
        result.mount, result.translation_deviation_mm, result.rotation_deviation_deg
    ));
    show(static_publisher_command(&result.parent_from_camera, parent_frame, &arguments.camera_frame));
    for warning in result.warnings() {
        log::warn!("{warning}");
    }
    if let Some(path) = &arguments.output {
        show_written(path, result.write(path, calibration, parent_frame, &arguments.camera_frame)?);
    }
    Ok(())
}
