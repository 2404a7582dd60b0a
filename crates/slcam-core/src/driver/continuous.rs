//! Continuous capture, for as long as the sink has readers.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::health::CHECK_INTERVAL;
use super::last_capture::LastCapture;
use super::queue::Job;
use super::{Driver, DriverError};
use crate::Error;
use crate::cloud::Cloud;
use crate::settings::Scope;
use crate::warn_once::WarnOnce;

/// How often a sink without readers is asked whether it has one now.
const READER_INTERVAL: Duration = Duration::from_millis(50);
/// The link's state cannot be read during a series, so a series ends after this long.
const SERIES_LIMIT: Duration = Duration::from_secs(5);
/// The pause after a failure.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// The time from one capture to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Periods {
    /// For 3D captures. A rig that has no calibration takes 2D ones instead.
    pub three_d: Option<Duration>,
    /// For 2D captures, while there are no 3D ones.
    pub two_d: Option<Duration>,
}

impl Driver {
    /// Starts, changes or stops continuous capture.
    pub fn set_period(&mut self, scope: Scope, period: Option<Duration>) {
        match scope {
            Scope::ThreeD => self.options.periods.three_d = period,
            Scope::TwoD => self.options.periods.two_d = period,
        }
    }

    /// What continuous capture takes, and how often.
    pub(super) fn stream(&self) -> Option<(Scope, Duration)> {
        let Periods { three_d, two_d } = self.options.periods;
        match three_d.filter(|_| self.scanner.rig_info().depth_calibration().is_some()) {
            Some(period) => Some((Scope::ThreeD, period)),
            None => Some((Scope::TwoD, two_d.or(three_d)?)),
        }
    }
}

pub(super) struct ContinuousCapture {
    scope: Scope,
    period: Duration,
    due: Instant,
    failures: WarnOnce,
}

impl ContinuousCapture {
    pub fn new((scope, period): (Scope, Duration)) -> Self {
        Self { scope, period, due: Instant::now(), failures: WarnOnce::default() }
    }

    pub fn stream(&self) -> (Scope, Duration) {
        (self.scope, self.period)
    }

    /// When [`Self::run`] next has something to do.
    pub fn due(&self) -> Instant {
        self.due
    }

    /// Captures if it is time, and goes on until there is something else to do. Returns the job that
    /// ended the series, if one did.
    pub fn run(&mut self, driver: &mut Driver, jobs: &Receiver<Job>) -> Option<Job> {
        if Instant::now() < self.due {
            return None;
        }
        if driver.sink.streamed_outputs().is_none() {
            self.due = Instant::now() + READER_INTERVAL;
            return None;
        }
        if self.scope == Scope::TwoD {
            self.advance();
            // An image that is being projected stays, since that is what a projector is focused by.
            match driver.take_picture() {
                Ok(_) => self.failures.reset(),
                Err(error) => self.pause_after(&error, driver),
            }
            return None;
        }
        let mut next_job = None;
        match self.capture_series(driver, jobs, &mut next_job) {
            Ok(()) => self.failures.reset(),
            Err(error) if driver.make_room_after(&error) => {}
            Err(error) => {
                driver.note_failure(&error);
                driver.note_capture(error.bad_capture());
                driver.keep_last_capture_if_bad();
                self.pause_after(&error.into(), driver);
            }
        }
        driver.refresh_health();
        next_job
    }

    /// A rig that has fallen behind does not hurry to catch up.
    fn advance(&mut self) {
        self.due = (self.due + self.period).max(Instant::now() + self.period / 2);
    }

    fn pause_after(&mut self, error: &DriverError, driver: &mut Driver) {
        // Bad settings fail before the rig is used, and each failure puts off the idle check of the link.
        if matches!(error, DriverError::Failed(Error::Settings(_))) {
            driver.check_link();
        }
        self.due = self.due.max(Instant::now() + RETRY_INTERVAL);
        if self.failures.is_new(&error.to_string()) {
            driver.log_failure("continuous capture", error);
        }
    }

    /// Ends when a job arrives, the readers leave, the settings change, or the link is due for a check.
    fn capture_series(
        &mut self,
        driver: &mut Driver,
        jobs: &Receiver<Job>,
        next_job: &mut Option<Job>,
    ) -> Result<(), Error> {
        driver.take_settings()?;
        let Driver { scanner, settings: source, sink, monitor, options, last_capture, .. } = driver;
        let mut rig_info = scanner.rig_info().clone();
        let series_settings = scanner.settings.clone();
        let series_end = Instant::now() + SERIES_LIMIT;
        let wait_for_next = || {
            let wait = self.due.saturating_duration_since(Instant::now());
            if wait > CHECK_INTERVAL || Instant::now() > series_end {
                return None;
            }
            match jobs.recv_timeout(wait) {
                Err(RecvTimeoutError::Timeout) => {}
                received => {
                    *next_job = received.ok();
                    return None;
                }
            }
            let present_settings = options.applied_to(source.settings().ok()?);
            let outputs = sink.streamed_outputs().filter(|_| present_settings == series_settings)?;
            self.advance();
            Some(outputs)
        };
        let publish = |cloud: Cloud| {
            sink.publish(&cloud, Scope::ThreeD);
            if !cloud.acquisitions.is_empty() {
                rig_info.set_acquisitions(cloud.acquisitions.clone());
            }
            *last_capture = Some(LastCapture::of(&cloud, &rig_info, options));
            monitor.count_capture(cloud.timings);
            monitor.note_report(&cloud.report);
            sink.report_health(&monitor.health);
        };
        sink.prepare();
        scanner.capture_series(wait_for_next, |stamp| sink.announce(stamp), publish)
    }
}
