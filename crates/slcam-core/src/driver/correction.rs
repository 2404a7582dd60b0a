//! Correction in the field: start, add a pose or a few, compute, apply.

use super::board::Axes;
use super::{Driver, DriverError};
use crate::calibration::{
    Board, BoardPose, CalibrationError, CorrectionFit, MAX_POSES, Trueness, View, correct_rig,
    measure_for_correction,
};
use crate::formats::{read_calibration, write_calibration};
use crate::geometry::Calibration;

/// A correction that has been started.
pub(super) struct CorrectionSession {
    board: Board,
    views: Vec<View>,
}

impl Driver {
    /// Starts a correction with this board, and forgets any earlier poses.
    pub fn start_correction(&mut self, board: Board) {
        self.correction = Some(CorrectionSession { board, views: Vec::new() });
    }

    /// Scans the board and keeps its pose. Returns the board as the rig measures it, and how true that is.
    ///
    /// # Errors
    /// If no correction has been started, it has [`MAX_POSES`] already, or the board is not found.
    pub fn add_correction_pose(&mut self) -> Result<(BoardPose, Trueness), DriverError> {
        let CorrectionSession { board, views } = self.correction_session()?;
        if views.len() == MAX_POSES {
            return Err(CalibrationError::TooManyPoses { given: MAX_POSES + 1, limit: MAX_POSES }.into());
        }
        let board = *board;
        let scan = self.scan(Axes::Both)?;
        let view = View::find(&scan, &board)?;
        let measured = measure_for_correction(scan.calibration()?, &view)?;
        let trueness = Trueness::of(scan.calibration()?, &measured);
        self.correction_session()?.views.push(view);
        Ok((measured, trueness))
    }

    /// The number of poses so far; nothing if no correction has been started.
    pub fn correction_poses(&self) -> Option<usize> {
        self.correction.as_ref().map(|session| session.views.len())
    }

    /// Forgets the last pose.
    ///
    /// # Errors
    /// If there is none.
    pub fn drop_last_correction_pose(&mut self) -> Result<(), DriverError> {
        self.correction_session()?.views.pop().ok_or(CalibrationError::NoPoses)?;
        Ok(())
    }

    /// Computes the correction, and changes nothing.
    ///
    /// # Errors
    /// If none has been started, or the poses give no trustworthy one.
    pub fn compute_correction(&self) -> Result<CorrectionFit, DriverError> {
        let session = self.correction.as_ref().ok_or(DriverError::CorrectionNotStarted)?;
        Ok(correct_rig(self.calibration()?, &session.views)?)
    }

    /// Computes it, and uses it from the next capture on. That ends the correction.
    ///
    /// # Errors
    /// As for [`Self::compute_correction`] and [`Self::reset_correction`].
    pub fn apply_correction(&mut self) -> Result<CorrectionFit, DriverError> {
        let fit = self.compute_correction()?;
        self.replace_calibration(fit.calibration.clone())?;
        self.correction = None;
        log::info!("{fit}");
        Ok(fit)
    }

    /// Goes back to the rig as it was calibrated.
    ///
    /// # Errors
    /// If a live rig's calibration file cannot be written, or has been changed since it was read.
    pub fn reset_correction(&mut self) -> Result<(), DriverError> {
        self.replace_calibration(self.calibration()?.uncorrected())
    }

    /// The calibration in use.
    ///
    /// # Errors
    /// If the rig has none.
    pub fn calibration(&self) -> Result<&Calibration, CalibrationError> {
        self.scanner.rig_info().calibration.as_ref().ok_or(CalibrationError::NoDepth)
    }

    fn correction_session(&mut self) -> Result<&mut CorrectionSession, DriverError> {
        self.correction.as_mut().ok_or(DriverError::CorrectionNotStarted)
    }

    /// The file comes first: a correction that a restart would silently undo is worse than none.
    fn replace_calibration(&mut self, calibration: Calibration) -> Result<(), DriverError> {
        if calibration == *self.calibration()? {
            return Ok(());
        }
        if let Some(path) = self.scanner.calibration_path() {
            if read_calibration(path)?.id() != calibration.id() {
                return Err(DriverError::CalibrationReplaced(path.into()));
            }
            if let Some(backup) = write_calibration(path, &calibration)? {
                log::info!("wrote {}, and kept the earlier one as {}", path.display(), backup.display());
            }
        }
        self.set_last_capture_aside();
        // Even if the device fails over it, later captures use the new calibration.
        let result = self.scanner.set_calibration(calibration);
        self.monitor.health.report = None;
        self.report_poses();
        self.refresh_health();
        Ok(result?)
    }
}
