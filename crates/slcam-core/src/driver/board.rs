//! Scans of a target, for its pose or for the rig's accuracy.
//!
//! A scan uses the present acquisitions and no other setting.

use std::time::SystemTime;

use super::{Driver, DriverError, Sink};
use crate::calibration::{Accuracy, Board, BoardPose, Marker, MarkerSet, Scan, Tolerances};
use crate::scanner::Scanner;
use crate::settings::{Scope, Settings};

/// What a scan found.
#[derive(Clone, Debug)]
pub struct Found<T> {
    /// The board or the markers.
    pub target: T,
    /// When the acquisition began.
    pub stamp: SystemTime,
}

impl Driver {
    /// Scans a board, and finds its pose.
    ///
    /// # Errors
    /// If the capture fails, or the board is not found in it.
    pub fn find_board(&mut self, board: &Board) -> Result<Found<BoardPose>, DriverError> {
        let scan = self.scan(Axes::Usual)?;
        Ok(Found { target: BoardPose::find(&scan, board)?, stamp: scan.stamp() })
    }

    /// Scans, and finds those of the markers that are in view, which may be none.
    ///
    /// # Errors
    /// If the capture fails.
    pub fn find_markers(&mut self, markers: &MarkerSet) -> Result<Found<Vec<Marker>>, DriverError> {
        let scan = self.scan(Axes::Usual)?;
        Ok(Found { target: markers.find(&scan)?, stamp: scan.stamp() })
    }

    /// Scans a board with both axes coded, and measures the rig's accuracy on it. The result is logged.
    ///
    /// # Errors
    /// As for [`Self::find_board`].
    pub fn check_accuracy(
        &mut self,
        board: &Board,
        tolerances: &Tolerances,
    ) -> Result<Accuracy, DriverError> {
        let accuracy = Accuracy::measure(&self.scan(Axes::Both)?, board, tolerances)?;
        if accuracy.passed {
            log::info!("the accuracy check passed, with an error of up to {:.3} mm", accuracy.error_mm);
        } else {
            log::warn!("the accuracy check failed: {}", accuracy.faults.join("; "));
        }
        Ok(accuracy)
    }

    pub(super) fn scan(&mut self, axes: Axes) -> Result<Scan, DriverError> {
        self.set_last_capture_aside();
        let attempt = |Self { scanner, settings, sink, options, .. }: &mut Self| {
            let acquisitions = settings.acquisitions()?;
            scanner.settings =
                Settings { acquisitions, ..options.applied_to(settings.settings().unwrap_or_default()) };
            let take = |scanner: &mut Scanner| {
                let scan = scanner.scan()?;
                if options.publish_scans {
                    publish(scanner, sink.as_ref());
                }
                Ok(scan)
            };
            if axes == Axes::Both { scanner.with_both_axes(take) } else { take(scanner) }
        };
        self.run_capture(attempt, Scan::timings)
    }
}

/// Which of the projector's axes a scan codes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Axes {
    Usual,
    Both,
}

/// A rig that needs correcting may give a bad cloud, and its scans must serve all the same.
fn publish(scanner: &mut Scanner, sink: &dyn Sink) {
    sink.prepare();
    sink.wait_for_late_readers();
    match scanner.decode(&sink.wanted_outputs()) {
        Ok(cloud) => {
            sink.announce(cloud.stamp);
            sink.publish(&cloud, Scope::ThreeD);
            sink.wait_for_readers();
        }
        Err(error) => log::warn!("the scan is not published: {error}"),
    }
}

impl Tolerances {
    /// From a request's limits on the scale error, flatness, noise, misalignment and roll, each with its field's
    /// name. A limit of 0 stands for the default.
    ///
    /// # Errors
    /// If one is negative or no number.
    pub fn from_request(fields: [(&'static str, f64); 5]) -> Result<Self, DriverError> {
        if let Some(&(name, value)) = fields.iter().find(|(_, value)| value.is_nan() || *value < 0.0) {
            return Err(DriverError::argument(name, value, "positive, or 0 for the default"));
        }
        let [scale_error_percent, flatness_mm, noise_mm, misalignment_px, roll_deg] =
            fields.map(|(_, value)| (value > 0.0).then_some(value));
        Ok(Self { error_mm: None, scale_error_percent, flatness_mm, noise_mm, misalignment_px, roll_deg })
    }
}
