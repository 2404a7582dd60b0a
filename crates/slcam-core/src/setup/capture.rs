//! Captures, and their decoding again whenever the settings change.

use std::path::Path;
use std::time::Duration;

use super::{Connection, Setup, SetupError};
use crate::Error;
use crate::assistant::AmbientLight;
use crate::cloud::{Cloud, Output};
use crate::decoder::DecodeError;
use crate::formats;
use crate::frames::{Outcome, Recording};
use crate::settings::{Acquisition, Settings};
use crate::verdict::Verdict;

const OUTPUTS: [Output; 5] = [Output::Points, Output::Colour, Output::Reasons, Output::Snr, Output::Normals];

/// A capture's frames, and what the present settings make of them.
pub struct Capture {
    pub(super) recording: Recording,
    /// That of a bad capture has no points.
    pub cloud: Cloud,
    /// Those of the settings under which the frames were taken.
    exposed_for: Vec<Acquisition>,
}

impl Setup {
    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The last capture.
    pub fn capture(&self) -> Option<&Capture> {
        self.capture.as_ref()
    }

    /// The same, to measure on.
    pub fn capture_mut(&mut self) -> Result<&mut Capture, SetupError> {
        self.capture.as_mut().ok_or(SetupError::NoCapture)
    }

    /// Whether the last capture was taken with other acquisitions than the settings now have.
    pub fn needs_capture(&self) -> bool {
        self.capture.as_ref().is_some_and(|capture| capture.exposed_for != self.settings.acquisitions)
    }

    /// Takes a capture. A bad one is kept for looking into, without its points.
    pub fn take_capture(&mut self) -> Result<(), SetupError> {
        if self.guide.is_some() {
            return Err(SetupError::Calibrating);
        }
        self.capture = None;
        let scanner = self.scanner()?;
        let cloud = judged(scanner.capture(&OUTPUTS))?;
        let recording =
            Recording { settings: Some(cloud.settings.clone()), ..scanner.decoder().recording()? };
        self.capture = Some(Capture { recording, cloud, exposed_for: self.settings.acquisitions.clone() });
        Ok(())
    }

    /// Puts settings in force, and decodes the last capture again with them.
    ///
    /// # Errors
    /// If they cannot be used, nothing changes.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), SetupError> {
        settings.check()?;
        self.settings = settings;
        let (Some(mut capture), Connection::Open(scanner)) = (self.capture.take(), &mut self.connection)
        else {
            return Ok(());
        };
        // The assistant and a scan take frames of their own.
        if !scanner.decoder.holds(capture.cloud.stamp) {
            scanner.decoder.load(&capture.recording)?;
        }
        scanner.settings = Settings { acquisitions: capture.exposed_for.clone(), ..self.settings.clone() };
        capture.cloud = judged(scanner.decode(&OUTPUTS))?;
        capture.recording.settings = Some(capture.cloud.settings.clone());
        self.capture = Some(capture);
        Ok(())
    }

    /// Lets the assistant choose the acquisitions.
    pub fn choose_acquisitions(
        &mut self,
        max_capture_time: Duration,
        light: AmbientLight,
    ) -> Result<(), SetupError> {
        self.settings.acquisitions = self.scanner()?.suggest_acquisitions(max_capture_time, light)?;
        Ok(())
    }
}

impl Capture {
    /// Writes its cloud in the format of `path`'s extension.
    pub fn write_cloud(&self, path: &Path) -> Result<(), SetupError> {
        if self.cloud.report.verdict == Verdict::Bad {
            return Err(SetupError::NoCloud);
        }
        Ok(formats::write_cloud(path, &self.cloud)?)
    }

    /// Writes its frames with the present settings, so that they decode to its cloud.
    pub fn write_recording(&self, folder: &Path) -> Result<(), SetupError> {
        Ok(self.recording.write_with(folder, Some(&Outcome::of(&self.cloud)), |_| Ok(()))?)
    }
}

fn judged(result: Result<Cloud, Error>) -> Result<Cloud, Error> {
    match result {
        Err(Error::Decode(DecodeError::BadCapture(cloud))) => {
            Ok(Cloud { points: None, normals: None, ..*cloud })
        }
        result => result,
    }
}
