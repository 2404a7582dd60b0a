//! Where a driver's settings come from.

use std::time::Duration;

use super::{Driver, DriverError};
use crate::assistant::{AmbientLight, CAPTURE_TIMES_S};
use crate::settings::{Acquisition, Settings, Settings2d, SettingsError};

/// The power that comes closest to the sRGB curve.
const SRGB_GAMMA: f64 = 1.0 / 2.2;

/// Keeps the settings that users may change at any time. Each capture begins by taking a copy.
pub trait SettingsSource: Send + Sync {
    /// Those of a 3D capture. It fails while the values contradict each other.
    fn settings(&self) -> Result<Settings, SettingsError>;

    /// Those of a 2D capture.
    fn settings_2d(&self) -> Result<Settings2d, SettingsError>;

    /// The acquisitions of a 3D capture, whatever state the other settings are in.
    fn acquisitions(&self) -> Result<Vec<Acquisition>, SettingsError>;

    /// Replaces the acquisitions of a 3D capture.
    fn set_acquisitions(&self, acquisitions: &[Acquisition]) -> Result<(), SettingsError>;
}

/// How the colours of images and points are encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColourSpace {
    /// In proportion to the light.
    #[default]
    LinearRgb,
    /// For display: a gamma of 1/2.2, on top of the settings' own.
    Srgb,
}

impl ColourSpace {
    /// From `linear_rgb` or `srgb`.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "linear_rgb" => Some(Self::LinearRgb),
            "srgb" => Some(Self::Srgb),
            _ => None,
        }
    }

    /// The gamma that gives colours in this space, on top of a chosen one.
    pub fn total_gamma(self, chosen_gamma: f64) -> f64 {
        match self {
            Self::LinearRgb => chosen_gamma,
            Self::Srgb => (chosen_gamma * SRGB_GAMMA).max(Settings::MIN_GAMMA),
        }
    }
}

impl super::DriverOptions {
    pub(super) fn applied_to(&self, settings: Settings) -> Settings {
        Settings {
            colour_gamma: self.colour_space.total_gamma(settings.colour_gamma),
            accept_bad_captures: self.accept_bad_captures,
            ..settings
        }
    }
}

impl Driver {
    /// Takes trial exposures, and makes the [suggested](crate::assistant::suggest) acquisitions those of
    /// later 3D captures.
    ///
    /// # Errors
    /// If the time is not 0.2 to 10 s, or the rig fails.
    pub fn choose_acquisitions(
        &mut self,
        max_capture_time_s: f64,
        ambient_light: AmbientLight,
    ) -> Result<Vec<Acquisition>, DriverError> {
        let time_ms = (max_capture_time_s * 1e3).round();
        if !CAPTURE_TIMES_S.contains(&(time_ms / 1e3)) {
            let time = format!("{} s", time_ms / 1e3);
            return Err(DriverError::argument("max_capture_time", time, "0.2 to 10 s"));
        }
        let max_capture_time = Duration::from_millis(time_ms as u64);
        self.set_last_capture_aside();
        // Other settings may be unusable just now, and only the region of interest counts here.
        self.scanner.settings = self.settings.settings().unwrap_or_default();
        let acquisitions = self.scanner.suggest_acquisitions(max_capture_time, ambient_light)?;
        self.settings.set_acquisitions(&acquisitions)?;
        let descriptions: Vec<_> = acquisitions.iter().map(Acquisition::to_string).collect();
        log::info!("the capture assistant chose {}", descriptions.join(", "));
        Ok(acquisitions)
    }

    /// Gives the scanner the present settings of a 3D capture.
    pub(super) fn take_settings(&mut self) -> Result<(), SettingsError> {
        self.scanner.settings = self.options.applied_to(self.settings.settings()?);
        Ok(())
    }

    /// Gives the scanner the present settings of a 2D capture.
    pub(super) fn take_settings_2d(&mut self) -> Result<(), SettingsError> {
        let mut settings = self.settings.settings_2d()?;
        settings.colour_gamma = self.options.colour_space.total_gamma(settings.colour_gamma);
        self.scanner.settings_2d = settings;
        Ok(())
    }
}
