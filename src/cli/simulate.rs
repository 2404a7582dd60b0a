use std::path::{Path, PathBuf};

use slcam_core::Error;
use slcam_core::calibration::{Board, Goal};
use slcam_core::frames::Recording;
use slcam_core::rig::Camera;
use slcam_core::rig::simulator::{Scene, SceneFile, Simulator};
use slcam_core::settings::Acquisition;

use super::calibration::corner_counts;
use super::screen::show;
use super::settings;
use crate::signals::StopSignals;

/// Renders a scene file to a recording, with the true points beside it
#[derive(clap::Args)]
pub struct Arguments {
    /// The rig and the scene, such as `slcam plan -o` writes
    #[arg(value_name = "SCENE.yaml")]
    scene: PathBuf,
    /// The folder to make
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// In place of the scene, render the poses that a calibration needs of a board with these inner corners
    #[arg(long, value_name = "NxM", value_parser = corner_counts, requires = "square_mm")]
    board: Option<[u32; 2]>,
    /// The side of that board's squares
    #[arg(long, value_name = "MM", requires = "board")]
    square_mm: Option<f64>,
    #[command(flatten)]
    settings: settings::FileArgument,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    Recording::check_destination(&arguments.output)?;
    let (chosen, file) = (arguments.settings.read()?, SceneFile::read(&arguments.scene)?);
    let signals = StopSignals::install(0);
    let Some((corners, square_mm)) = arguments.board.zip(arguments.square_mm) else {
        let mut simulator = file.simulator()?;
        let acquisitions = chosen.for_rig(simulator.rig_info())?.acquisitions;
        return record(&mut simulator, &acquisitions, &arguments.output, &signals);
    };
    let board = Board::new(corners, square_mm / 1e3)?;
    let mut simulator = file.simulator_of(Scene::default())?;
    simulator.code_both_axes(true)?;
    let acquisitions = chosen.for_rig(simulator.rig_info())?.acquisitions;
    for (number, pose) in (1..).zip(Goal::Calibration.poses()).take_while(|_| !signals.were_received()) {
        let pose = pose.for_rig(&file.rig.calibration, file.rig.distance_m, &board);
        simulator.set_scene(Scene::board(corners, board.square_m(), pose));
        record(&mut simulator, &acquisitions, &arguments.output.join(format!("pose{number:02}")), &signals)?;
    }
    Ok(())
}

fn record(
    simulator: &mut Simulator,
    acquisitions: &[Acquisition],
    folder: &Path,
    signals: &StopSignals,
) -> Result<(), Error> {
    simulator.set_acquisitions(acquisitions)?;
    let recording = Recording::acquire(simulator)?;
    // A signal waits for the writing, so that it leaves no draft behind.
    let Some(lit_share) = signals.defer(|| Ok(simulator.write_with_truth(&recording, folder)?))? else {
        return Ok(());
    };
    let layout = recording.rig_info.layout;
    show(format_args!(
        "wrote {} frames of {} to {}; {:.1}% of the pixels see a lit surface",
        layout.first_colour_plane(),
        layout.size,
        folder.display(),
        100.0 * lit_share
    ));
    if lit_share == 0.0 {
        log::warn!("nothing lit is in view; the camera looks along the z of its `camera_pose`");
    }
    Ok(())
}
