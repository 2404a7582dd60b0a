//! One capture: acquire, decode, announce, publish.

use super::{Driver, DriverError};
use crate::Error;
use crate::cloud::{Cloud, Output, Timings};
use crate::decoder::check_outputs;
use crate::settings::Scope;

impl Driver {
    /// Captures with the present settings, and publishes. The cloud has `outputs`, and whatever the sink
    /// wants once the frames are in.
    ///
    /// # Errors
    /// As for [`Scanner::capture`](crate::scanner::Scanner::capture). No cloud is published then.
    pub fn capture(&mut self, outputs: &[Output]) -> Result<Cloud, DriverError> {
        check_outputs(self.scanner.rig_info(), &[Output::Points])?;
        self.capture_frames(outputs)
    }

    /// The same, also for a rig that has no calibration.
    pub(super) fn capture_frames(&mut self, outputs: &[Output]) -> Result<Cloud, DriverError> {
        let result = self.capture_and_publish(Scope::ThreeD, |driver| {
            driver.take_settings()?;
            let Self { scanner, sink, .. } = driver;
            let result = scanner.capture_adding(&[&sink.wanted_outputs(), outputs].concat(), || {
                sink.wait_for_late_readers();
                sink.wanted_outputs()
            });
            // Not before the verdict: a bad capture is taken again, and the scene must hold still for that.
            if let Some(cloud) = result.as_ref().map_or_else(Error::bad_capture, Some) {
                sink.announce(cloud.stamp);
            }
            result
        });
        self.note_capture(result.as_ref().map_or_else(DriverError::bad_capture, Some));
        self.keep_last_capture_if_bad();
        result
    }

    /// Takes one evenly lit image with the present 2D settings, and publishes it.
    ///
    /// # Errors
    /// As for [`Self::capture`].
    pub fn capture_2d(&mut self) -> Result<Cloud, DriverError> {
        self.stop_projection()?;
        self.take_picture()
    }

    /// As [`Self::capture_2d`], under the image that is being projected, which stays.
    ///
    /// # Errors
    /// Also if none is.
    pub fn capture_projection(&mut self) -> Result<Cloud, DriverError> {
        if self.scanner.is_projecting() { self.take_picture() } else { Err(DriverError::NotProjecting) }
    }

    pub(super) fn take_picture(&mut self) -> Result<Cloud, DriverError> {
        self.set_last_capture_aside();
        self.capture_and_publish(Scope::TwoD, |driver| {
            driver.take_settings_2d()?;
            let mut outputs = vec![Output::Colour];
            if driver.scanner.rig_info().depth_calibration().is_some() {
                outputs.extend(
                    driver
                        .sink
                        .wanted_outputs()
                        .into_iter()
                        .find(|&output| output == Output::RectifiedColour),
                );
            }
            driver.scanner.capture_2d_as(&outputs, |stamp| {
                driver.sink.wait_for_late_readers();
                driver.sink.announce(stamp);
            })
        })
    }

    fn capture_and_publish(
        &mut self,
        scope: Scope,
        capture: impl Fn(&mut Self) -> Result<Cloud, Error>,
    ) -> Result<Cloud, DriverError> {
        let attempt = |driver: &mut Self| {
            driver.sink.prepare();
            let cloud = capture(driver)?;
            driver.sink.publish(&cloud, scope);
            if scope == Scope::ThreeD {
                driver.monitor.note_report(&cloud.report);
            }
            driver.sink.wait_for_readers();
            Ok(cloud)
        };
        self.run_capture(attempt, |cloud| cloud.timings)
    }

    /// Repeats `attempt` for as long as it only lacks a buffer that the sink can free, and counts the outcome.
    pub(super) fn run_capture<T>(
        &mut self,
        attempt: impl Fn(&mut Self) -> Result<T, Error>,
        timings_of: impl FnOnce(&T) -> Timings,
    ) -> Result<T, DriverError> {
        let result = loop {
            match attempt(self) {
                Err(error) if self.make_room_after(&error) => {}
                result => break result,
            }
        };
        match &result {
            Ok(captured) => self.monitor.count_capture(timings_of(captured)),
            Err(error) => self.note_failure(error),
        }
        // This precedes the result, so that a caller whose capture failed finds the health up to date.
        self.refresh_health();
        Ok(result?)
    }

    /// Counts a failure. If it is a bad capture, the readers hear why, but get no points.
    pub(super) fn note_failure(&mut self, error: &Error) {
        self.monitor.count_failure(error);
        if let Some(cloud) = error.bad_capture() {
            self.monitor.health.report = Some(cloud.report.clone());
            self.sink.publish(&cloud.verdict_alone(), Scope::ThreeD);
        }
    }

    /// If `error` is a lack of buffers, has the sink free one. Returns whether another attempt may succeed.
    pub(super) fn make_room_after(&self, error: &Error) -> bool {
        matches!(error, Error::Decode(error) if error.lacks_buffer()) && self.sink.release_buffer()
    }
}
