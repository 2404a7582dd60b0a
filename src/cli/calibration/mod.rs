//! The commands that calibrate a rig, place it on a robot and check it.

mod check;
mod correct;
mod detect;
mod export;
mod guide;
mod hand_eye;
mod import;
mod rig;
mod sheet;
mod target;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use slcam_core::Error;
use slcam_core::calibration::Scan;
use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::doctor;
use slcam_core::scanner::{self, RecordedScans};

pub use self::target::corner_counts;
use self::target::{BoardArguments, TargetArguments};
use super::live_rig::LiveRig;
use super::screen::show;

#[derive(clap::Subcommand)]
pub enum Command {
    Board(sheet::Arguments),
    Calibrate(rig::Arguments),
    ImportCalibration(import::Arguments),
    ExportCalibration(export::Arguments),
    HandEye(hand_eye::Arguments),
    Check(check::Arguments),
    Correct(correct::Arguments),
    Detect(detect::Arguments),
}

pub fn run(command: &Command, options: &ComputeOptions) -> Result<ExitCode, Error> {
    match command {
        Command::Board(arguments) => sheet::run(arguments),
        Command::Calibrate(arguments) => rig::run(arguments, options),
        Command::ImportCalibration(arguments) => import::run(arguments),
        Command::ExportCalibration(arguments) => export::run(arguments),
        Command::HandEye(arguments) => hand_eye::run(arguments, options),
        Command::Correct(arguments) => correct::run(arguments, options),
        Command::Detect(arguments) => detect::run(arguments, options),
        Command::Check(arguments) => return check::run(arguments, options),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// One scan with depth: of a recording, or else by the live rig. Nothing, if a signal asked to stop.
fn one_scan(
    (recording, calibration): (Option<&Path>, Option<&Path>),
    open_rig: impl FnOnce() -> Result<LiveRig, Error>,
    options: &ComputeOptions,
) -> Result<Option<Scan>, Error> {
    let Some(path) = recording else {
        let mut rig = open_rig()?;
        rig.scanner.check_outputs(&[Output::Depth])?;
        return rig.scan();
    };
    let mut scans = RecordedScans::new(calibration, options)?;
    let scan = scans.scan(path)?;
    scans.decoder().iter().for_each(|decoder| doctor::warn_of_fallback(decoder, options));
    Ok(Some(scan))
}

/// `backup` is the copy of the file that was there.
fn show_written(path: &Path, backup: Option<PathBuf>) {
    let kept = backup.map(|backup| format!(", and kept the earlier one as {}", backup.display()));
    show(format_args!("wrote {}{}", path.display(), kept.unwrap_or_default()));
}

/// Measures each recording under a progress bar. Those that cannot be read or used are named and skipped.
fn measure_each<M>(
    paths: &[impl AsRef<Path>],
    calibration: Option<&Path>,
    options: &ComputeOptions,
    measure: impl Fn(&mut RecordedScans, &Path) -> Result<M, Error>,
) -> Result<Vec<(usize, M)>, Error> {
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(paths.len() as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear);
    let mut scans = RecordedScans::new(calibration, options)?;
    let with_progress = |path: &Path| {
        bar.set_message(path.display().to_string());
        // Opening the device logs.
        let opens = scans.decoder().is_none();
        let mut work = || measure(&mut scans, path);
        let result = if opens { bar.suspend(work) } else { work() };
        scans.decoder().iter().for_each(|decoder| doctor::warn_of_fallback(decoder, options));
        bar.inc(1);
        result
    };
    scanner::measure_each(paths, with_progress, |path, error| bar.suspend(|| warn_of_skipping(path, error)))
}

fn warn_of_skipping(path: &Path, reason: &dyn std::fmt::Display) {
    log::warn!("skipped {}: {reason}", path.display());
}
