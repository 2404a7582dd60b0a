//! Scans of a board or of markers that have been recorded.

use std::path::Path;

use nalgebra::Isometry3;

use crate::Error;
use crate::calibration::{
    Board, CalibrationError, Detection, HandEye, HandEyeOptions, Scan, Target, View, solve_hand_eye,
};
use crate::cloud::Output;
use crate::compute::ComputeOptions;
use crate::decoder::{Decoder, check_outputs};
use crate::formats;
use crate::frames::Recording;
use crate::geometry::Calibration;

/// Decodes one recording after another, with kernels that are built once.
pub struct RecordedScans<'a> {
    options: &'a ComputeOptions,
    /// The calibration file to use in place of each recording's.
    calibration: Option<&'a Path>,
    decoder: Option<Decoder>,
}

/// A target as a calibrated rig has seen it.
pub struct Sighting {
    calibration: Calibration,
    detection: Detection,
}

impl<'a> RecordedScans<'a> {
    /// # Errors
    /// If the `calibration` that replaces the recordings' own cannot be read.
    pub fn new(calibration: Option<&'a Path>, options: &'a ComputeOptions) -> Result<Self, Error> {
        calibration.map(formats::read_calibration).transpose()?;
        Ok(Self { options, calibration, decoder: None })
    }

    /// The decoder, once a recording has been decoded.
    pub fn decoder(&self) -> Option<&Decoder> {
        self.decoder.as_ref()
    }

    /// The board's corners, for which no calibration is read.
    pub fn view(&mut self, path: &Path, board: &Board) -> Result<View, Error> {
        Ok(View::find(&self.decode(&Recording::read_with(path, None)?)?, board)?)
    }

    /// A scan that has depth.
    pub fn scan(&mut self, path: &Path) -> Result<Scan, Error> {
        let recording = match self.calibration {
            Some(calibration) => Recording::read_with(path, Some(calibration))?,
            None => Recording::read(path)?,
        };
        check_outputs(&recording.rig_info, &[Output::Depth])?;
        self.decode(&recording)
    }

    /// Where the target is.
    pub fn sighting(&mut self, path: &Path, target: &Target) -> Result<Sighting, Error> {
        let scan = self.scan(path)?;
        Ok(Sighting { calibration: scan.calibration()?.clone(), detection: target.find(&scan)? })
    }

    fn decode(&mut self, recording: &Recording) -> Result<Scan, Error> {
        Ok(Scan::of_recording(recording, &mut self.decoder, self.options)?)
    }
}

impl Sighting {
    /// Solves hand-eye from sightings, each with the flange's pose. Also returns the calibration that they share.
    pub fn solve_hand_eye(
        stops: &[(Isometry3<f64>, Self)],
        options: HandEyeOptions,
    ) -> Result<(HandEye, &Calibration), CalibrationError> {
        if stops.iter().any(|(_, seen)| seen.calibration.id() != stops[0].1.calibration.id()) {
            return Err(CalibrationError::MixedCalibrations);
        }
        let pairs: Vec<_> = stops.iter().map(|(pose, seen)| (*pose, seen.detection.clone())).collect();
        // It refuses an empty list.
        solve_hand_eye(&pairs, options).map(|result| (result, &stops[0].1.calibration))
    }
}

/// Measures each recording, and returns the results with their indices. One that cannot be read or used is left out, and
/// `skipped` is told.
pub fn measure_each<M>(
    paths: &[impl AsRef<Path>],
    mut measure: impl FnMut(&Path) -> Result<M, Error>,
    mut skipped: impl FnMut(&Path, &Error),
) -> Result<Vec<(usize, M)>, Error> {
    let mut measured = Vec::new();
    for (index, path) in paths.iter().map(AsRef::as_ref).enumerate() {
        match measure(path) {
            Ok(measurement) => measured.push((index, measurement)),
            Err(error @ (Error::File(_) | Error::Calibration(_))) => skipped(path, &error),
            Err(error) => return Err(error),
        }
    }
    Ok(measured)
}
