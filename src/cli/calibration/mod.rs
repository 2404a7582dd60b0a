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
use slcam_core::calibration::{CalibrationError, Scan};
use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::decoder::{Decoder, check_outputs};
use slcam_core::doctor;
use slcam_core::frames::Recording;
use slcam_core::geometry::Calibration;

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

/// A recording that gives depth: with its own calibration, or with the one in another file.
fn read_recording(path: &Path, calibration: Option<&Path>) -> Result<Recording, Error> {
    let recording = match calibration {
        Some(calibration) => Recording::read_with(path, Some(calibration))?,
        None => Recording::read(path)?,
    };
    check_outputs(&recording.rig_info, &[Output::Depth])?;
    Ok(recording)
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
    scan(&mut None, &read_recording(path, calibration)?, options).map(Some)
}

/// Opens `decoder` for the first recording, and keeps it for the next.
fn scan(
    decoder: &mut Option<Decoder>,
    recording: &Recording,
    options: &ComputeOptions,
) -> Result<Scan, Error> {
    let scan = Scan::of_recording(recording, decoder, options)?;
    decoder.iter().for_each(|decoder| doctor::warn_of_fallback(decoder, options));
    Ok(scan)
}

/// The calibration that all of some scans share.
fn common_calibration<'a>(
    mut rigs: impl Iterator<Item = &'a Calibration>,
) -> Result<Option<&'a Calibration>, Error> {
    let first = rigs.next();
    if rigs.all(|rig| Some(rig.id()) == first.map(Calibration::id)) {
        Ok(first)
    } else {
        Err(CalibrationError::MixedCalibrations.into())
    }
}

/// `backup` is the copy of the file that was there.
fn show_written(path: &Path, backup: Option<PathBuf>) {
    let kept = backup.map(|backup| format!(", and kept the earlier one as {}", backup.display()));
    show(format_args!("wrote {}{}", path.display(), kept.unwrap_or_default()));
}

/// Measures each recording under a progress bar. Those that cannot be read or used are named and skipped.
fn measure_each<T: AsRef<Path>, M>(
    paths: &[T],
    mut measure: impl FnMut(&Path) -> Result<M, Error>,
) -> Result<Vec<(usize, M)>, Error> {
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(paths.len() as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear);
    let mut measured = Vec::new();
    for (index, path) in paths.iter().map(AsRef::as_ref).enumerate() {
        bar.set_message(path.display().to_string());
        // The first opens the device, which logs.
        let result = if index == 0 { bar.suspend(|| measure(path)) } else { measure(path) };
        match result {
            Ok(measurement) => measured.push((index, measurement)),
            Err(error @ (Error::File(_) | Error::Calibration(_))) => {
                bar.suspend(|| warn_of_skipping(path, &error))
            }
            Err(error) => return Err(error),
        }
        bar.inc(1);
    }
    Ok(measured)
}

fn warn_of_skipping(path: &Path, reason: &dyn std::fmt::Display) {
    log::warn!("skipped {}: {reason}", path.display());
}
