//! All that a long-running front end does with a scanner, apart from its own protocol.
//!
//! A front end implements two traits: a [`SettingsSource`], which each capture takes its settings from,
//! and a [`Sink`], which results go to. It then makes a [`Driver`].
//!
//! A front end with one thread calls the driver's methods directly. A server gives the driver a thread,
//! on which it [serves](Driver::serve) a [queue](job_queue), and submits jobs through a [`Handle`].
//! Between jobs, that thread watches the link to the rig and, if asked to, captures continuously.

mod board;
mod capture;
mod continuous;
mod correction;
mod error;
mod frame_names;
mod hand_eye;
mod health;
mod last_capture;
mod paths;
mod projection;
mod queue;
mod save;
mod settings;
mod sink;
mod source;
mod transform_tree;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use self::board::Found;
pub use self::continuous::Periods;
use self::correction::CorrectionSession;
pub use self::error::DriverError;
pub use self::frame_names::{camera_frame_name, checked_frame_name, projector_frame_name};
pub use self::hand_eye::HandEyeSession;
use self::health::Monitor;
pub use self::health::{Condition, Health};
use self::last_capture::LastCapture;
pub use self::paths::{Destinations, WorkingDirectory};
pub use self::queue::{Handle, JobQueue, job_queue};
pub use self::settings::{ColourSpace, SettingsSource};
pub use self::sink::Sink;
pub use self::source::{Source, open_scanner};
pub use self::transform_tree::TransformTree;
use crate::calibration::CameraPose;
use crate::compute::ComputeOptions;
use crate::formats::History;
use crate::geometry::Intrinsics;
use crate::scanner::Scanner;

/// What is chosen once, when a driver starts.
#[derive(Clone, Debug, Default)]
pub struct DriverOptions {
    /// Those that the scanner was opened with. The report on a failed device refers to them.
    pub compute: ComputeOptions,
    /// How colours are encoded.
    pub colour_space: ColourSpace,
    /// Those of continuous capture. Without one, only jobs capture.
    pub periods: Periods,
    /// Where bad captures are kept, if anywhere.
    pub bad_captures: Option<History>,
    /// The time in a moment's stamps, unless that is the system's.
    pub clock: Option<fn(SystemTime) -> Duration>,
    /// Where captures may be saved.
    pub destinations: Destinations,
    /// Whether a capture with the verdict `bad` is published all the same.
    pub accept_bad_captures: bool,
    /// Whether a scan of a board or of markers is published too, as a capture with the present settings.
    pub publish_scans: bool,
}

/// A scanner, with its source of settings, its sink and its health.
pub struct Driver {
    scanner: Scanner,
    settings: Arc<dyn SettingsSource>,
    sink: Arc<dyn Sink>,
    options: DriverOptions,
    monitor: Monitor,
    last_capture: Option<LastCapture>,
    correction: Option<CorrectionSession>,
    hand_eye: Option<HandEyeSession>,
    /// The hand-eye result that is being published.
    camera_pose: Option<CameraPose>,
}

impl Driver {
    /// Takes over a scanner, such as [`open_scanner`] gives.
    pub fn new(
        scanner: Scanner,
        settings: Arc<dyn SettingsSource>,
        sink: Arc<dyn Sink>,
        options: DriverOptions,
    ) -> Self {
        let monitor = Monitor::new(&scanner);
        let mut driver = Self {
            scanner,
            settings,
            sink,
            options,
            monitor,
            last_capture: None,
            correction: None,
            hand_eye: None,
            camera_pose: None,
        };
        driver.report_poses();
        driver.refresh_health();
        driver
    }

    fn report_poses(&self) {
        if let Ok(calibration) = self.calibration() {
            self.sink.report_poses(calibration, self.camera_pose.as_ref());
        }
    }

    /// The camera's intrinsics as the next 3D capture's pixels will see it, if it is calibrated.
    pub fn intrinsics(&self) -> Option<Intrinsics> {
        let block_px = self.settings.settings().unwrap_or_default().block_px();
        Some(self.scanner.rig_info().calibration.as_ref()?.camera.in_blocks(block_px))
    }

    /// The scanner, which knows the rig and holds the last capture's frames.
    pub fn scanner(&self) -> &Scanner {
        &self.scanner
    }
}
