//! The counts of captures and failures, and the state of the link to the rig.

use std::time::{Duration, Instant, SystemTime};

use super::Driver;
use crate::Error;
use crate::cloud::Timings;
use crate::rig::LinkStatus;
use crate::scanner::Scanner;
use crate::verdict::{Report, Verdict};
use crate::warn_once::WarnOnce;

/// How often an idle driver checks its link and reports its health.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A rig has drifted if its epipolar error is over this, and over this many times its calibration's own.
const MIN_DRIFT_PX: f64 = 0.5;
const MIN_DRIFT_RESIDUALS: f64 = 3.0;

/// How a driver has fared since it started.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Health {
    /// The connection to the rig.
    pub link: LinkStatus,
    /// The name of the OpenCL device that decodes.
    pub compute_device: String,
    /// How many captures have succeeded, scans of a board included.
    pub captures: u64,
    /// How many have failed.
    pub failed_captures: u64,
    /// Whether the latest one failed.
    pub last_capture_failed: bool,
    /// Those of the latest one that succeeded.
    pub timings: Option<Timings>,
    /// The verdict on the latest 3D capture that was judged.
    pub report: Option<Report>,
    /// The [epipolar error](Report::epipolar_error_px) from which on the rig counts as drifted.
    pub drift_limit_px: f64,
    /// Whether the projector is showing a still image.
    pub is_projecting: bool,
    /// When the calibration was last corrected, if it has been.
    pub corrected: Option<SystemTime>,
    /// The latest error of a capture or of the link; empty if there has been none.
    pub last_error: String,
}

/// A driver's health in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Nothing is known to be wrong.
    Ready,
    /// The latest capture shows that the calibration no longer fits.
    Drifted,
    /// The latest capture gave its cloud, but its verdict is not `good`.
    LastCaptureSuspect,
    /// The rig is there, but the latest capture failed.
    LastCaptureFailed,
    /// The camera or the projector is absent.
    Disconnected,
}

impl std::fmt::Display for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Ready => "ready",
            Self::Drifted => "the rig has drifted; check it with a board, and correct it",
            Self::LastCaptureSuspect => "the last capture is suspect",
            Self::LastCaptureFailed => "the last capture failed",
            Self::Disconnected => "disconnected",
        })
    }
}

impl Health {
    /// The worst that is true now.
    pub fn condition(&self) -> Condition {
        match (self.link.connected, self.last_capture_failed) {
            (false, _) => Condition::Disconnected,
            (true, true) => Condition::LastCaptureFailed,
            (true, false) if self.epipolar_error_px() > Some(self.drift_limit_px) => Condition::Drifted,
            (true, false) if self.report.as_ref().is_some_and(|report| report.verdict != Verdict::Good) => {
                Condition::LastCaptureSuspect
            }
            (true, false) => Condition::Ready,
        }
    }

    fn epipolar_error_px(&self) -> Option<f64> {
        self.report.as_ref()?.epipolar_error_px
    }

    /// Each figure as text, under the name that users know it by.
    pub fn key_values(&self) -> Vec<(&'static str, String)> {
        let milliseconds = |stage: fn(Timings) -> Duration| match self.timings {
            Some(timings) => format!("{:.3}", stage(timings).as_secs_f64() * 1e3),
            None => String::new(),
        };
        let findings = self.report.iter().flat_map(|report| &report.findings);
        let findings: Vec<_> = findings.map(|finding| finding.message.as_str()).collect();
        vec![
            ("link", self.link.summary.clone()),
            ("compute_device", self.compute_device.clone()),
            ("captures", self.captures.to_string()),
            ("failed_captures", self.failed_captures.to_string()),
            ("retries", self.link.retries.to_string()),
            ("light_wait_ms", milliseconds(|timings| timings.light_wait)),
            ("acquire_ms", milliseconds(|timings| timings.acquire)),
            ("upload_ms", milliseconds(|timings| timings.upload)),
            ("decode_ms", milliseconds(|timings| timings.decode)),
            ("download_ms", milliseconds(|timings| timings.download)),
            ("verdict", self.report.as_ref().map(|report| report.verdict.to_string()).unwrap_or_default()),
            ("findings", findings.join(". ")),
            ("epipolar_error_px", self.epipolar_error_px().map(|px| format!("{px:.3}")).unwrap_or_default()),
            ("last_error", self.last_error.clone()),
        ]
    }
}

/// Keeps a driver's [`Health`] up to date.
pub(super) struct Monitor {
    pub health: Health,
    /// When the link is next to be checked, unless a capture shows its state first.
    pub check_due: Instant,
    link_errors: WarnOnce,
}

impl Monitor {
    pub fn new(scanner: &Scanner) -> Self {
        let residuals = scanner.rig_info().calibration.as_ref().and_then(|rig| rig.metadata.residuals);
        let health = Health {
            link: scanner.link(),
            compute_device: scanner.decoder().device().name.clone(),
            captures: 0,
            failed_captures: 0,
            last_capture_failed: false,
            timings: None,
            report: None,
            drift_limit_px: MIN_DRIFT_PX
                .max(MIN_DRIFT_RESIDUALS * residuals.map_or(0.0, |then| then.projector_px)),
            is_projecting: false,
            corrected: None,
            last_error: String::new(),
        };
        Self { health, check_due: Instant::now() + CHECK_INTERVAL, link_errors: WarnOnce::default() }
    }

    pub fn count_capture(&mut self, timings: Timings) {
        self.health.captures += 1;
        self.health.last_capture_failed = false;
        self.health.timings = Some(timings);
    }

    /// Warns of a published capture's findings, unless the one before had the same kinds.
    pub fn note_report(&mut self, report: &Report) {
        let codes = |report: &Report| report.findings.iter().map(|finding| finding.code).collect::<Vec<_>>();
        if report.verdict != Verdict::Good && self.health.report.as_ref().map(codes) != Some(codes(report)) {
            log::warn!("{report}");
        }
        let limit_px = Some(self.health.drift_limit_px);
        if report.epipolar_error_px > limit_px && self.health.epipolar_error_px() <= limit_px {
            log::warn!("{}", Condition::Drifted);
        }
        self.health.report = Some(report.clone());
    }

    pub fn count_failure(&mut self, error: &Error) {
        self.health.failed_captures += 1;
        self.health.last_capture_failed = true;
        self.health.last_error = error.to_string();
    }
}

impl Driver {
    /// The health after the latest capture or check of the link.
    pub fn health(&self) -> &Health {
        &self.monitor.health
    }

    /// Checks the link to the rig, and connects again if it was lost. Each reason for failing is logged once.
    pub fn check_link(&mut self) {
        if let Err(error) = self.scanner.keep_connected() {
            self.monitor.link_errors.warn(&format!("{error}; trying again until it is back"));
            self.monitor.health.last_error = error.to_string();
        }
        self.refresh_health();
    }

    /// Reads the scanner's state, and reports to the sink.
    pub(super) fn refresh_health(&mut self) {
        let Monitor { health, check_due, link_errors } = &mut self.monitor;
        let was_connected = health.link.connected;
        health.link = self.scanner.link();
        health.is_projecting = self.scanner.is_projecting();
        let calibration = self.scanner.rig_info().calibration.as_ref();
        health.corrected = calibration.and_then(|rig| Some(rig.metadata.correction.as_ref()?.date.into()));
        health.compute_device.clone_from(&self.scanner.decoder().device().name);
        if health.link.connected && !was_connected {
            link_errors.reset();
        }
        *check_due = Instant::now() + CHECK_INTERVAL;
        self.sink.report_health(health);
    }
}
