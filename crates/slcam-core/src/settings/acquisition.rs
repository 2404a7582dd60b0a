//! How bright one pass through the patterns is.

use std::time::Duration;

use super::describe::Fields;
use super::{Acquisition, Schema};

impl Acquisition {
    /// The exposure time is rounded to whole microseconds.
    pub fn new(exposure_time: Duration, gain: f64, brightness: f64) -> Self {
        Self { exposure_time_us: (exposure_time.as_secs_f64() * 1e6).round() as i32, gain, brightness }
    }

    /// How long each frame is exposed.
    pub fn exposure_time(&self) -> Duration {
        Duration::from_micros(self.exposure_time_us.max(0) as u64)
    }

    /// The key of the f-number.
    pub const APERTURE: &str = "Aperture";

    /// Takes acquisitions with their f-numbers, and lets exposure time do what a motor on the iris would.
    /// That of the widest aperture stays. So does one whose f-number is 1, which stands for none.
    pub fn with_apertures_as_time(acquisitions: &[(Self, f64)]) -> Vec<Self> {
        let f_numbers = acquisitions.iter().map(|&(_, f_number)| f_number);
        let widest = f_numbers.filter(|&f_number| f_number > 1.0).fold(f64::INFINITY, f64::min);
        let shorten = |&(acquisition, f_number): &(Self, f64)| {
            let share_of_light = (widest / f_number).min(1.0).powi(2);
            let time_us = (f64::from(acquisition.exposure_time_us) * share_of_light).round().max(1.0);
            Self { exposure_time_us: time_us as i32, ..acquisition }
        };
        acquisitions.iter().map(shorten).collect()
    }

    /// With each value moved into its range. A recording may state any exposure.
    pub fn clamped(mut self) -> Self {
        let numbers = Self::schema().iter().zip(self.numbers());
        let clamped: Vec<_> = numbers.map(|(setting, number)| setting.clamp(number)).collect();
        self.set_numbers(&clamped);
        self
    }

    /// Time in seconds, times gain and brightness: the projected light's level in the frames is
    /// proportional to this.
    pub(crate) fn relative_exposure(&self) -> f64 {
        self.exposure_time().as_secs_f64() * self.gain * self.brightness
    }
}

impl std::fmt::Display for Acquisition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { exposure_time_us, gain, brightness } = self;
        write!(f, "{exposure_time_us} us at gain {gain:.2} and brightness {brightness:.2}")
    }
}
