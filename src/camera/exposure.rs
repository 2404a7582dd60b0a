//! How bright an acquisition is, and how bright a rig can make one.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::settings::Acquisition;

/// The brightness of one acquisition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exposure {
    /// How long each frame is exposed.
    pub time: Duration,
    /// The factor over the camera's lowest gain.
    pub gain: f64,
    /// The projector's light, as a share of its usual.
    pub brightness: f64,
}

impl Exposure {
    /// What the projected light's level in the frames is proportional to, in seconds.
    pub fn strength(&self) -> f64 {
        self.time.as_secs_f64() * self.gain * self.brightness
    }
}

impl Default for Exposure {
    fn default() -> Self {
        Acquisition::default().into()
    }
}

impl From<Acquisition> for Exposure {
    fn from(Acquisition { exposure_time_us, gain, brightness }: Acquisition) -> Self {
        Self { time: Duration::from_micros(exposure_time_us.max(0) as u64), gain, brightness }
    }
}

impl From<Exposure> for Acquisition {
    fn from(Exposure { time, gain, brightness }: Exposure) -> Self {
        Self { exposure_time_us: (time.as_secs_f64() * 1e6).round() as i32, gain, brightness }
    }
}

/// The exposures that a rig can give, and how long they take.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// The shortest and the longest exposure.
    pub time: RangeInclusive<Duration>,
    /// Exposures are whole multiples of this, unless it is zero.
    pub time_step: Duration,
    /// The highest gain.
    pub max_gain: f64,
    /// The dimmest and the brightest light that still shows the patterns. No light is always possible.
    pub brightness: RangeInclusive<f64>,
    /// The least time times brightness, for a projector that dims by lighting a part of each exposure.
    pub min_lit_time: Duration,
    /// The time from the end of one frame's exposure to the start of the next.
    pub gap: Duration,
    /// The least time between the starts of two frames.
    pub min_period: Duration,
}

impl Limits {
    /// The possible exposure that is nearest to `wanted`.
    pub fn nearest(&self, wanted: Exposure) -> Exposure {
        let mut time = wanted.time.min(*self.time.end()).max(*self.time.start());
        if !self.time_step.is_zero() {
            let steps = |time: Duration| time.div_duration_f64(self.time_step);
            let count = steps(time).round().min(steps(*self.time.end()).floor());
            time = self.time_step * count.max(steps(*self.time.start()).ceil()).max(1.0) as u32;
        }
        let dimmest = self.brightness.start().max(self.min_lit_time.div_duration_f64(time));
        let brightness = wanted.brightness.max(dimmest).min(*self.brightness.end());
        Exposure {
            time,
            gain: wanted.gain.max(1.0).min(self.max_gain),
            brightness: if wanted.brightness > 0.0 { brightness } else { 0.0 },
        }
    }

    /// From the start of one frame to the start of the next.
    pub fn period(&self, exposure_time: Duration) -> Duration {
        self.min_period.max(exposure_time + self.gap)
    }
}

impl Default for Limits {
    /// The simulator's: a camera of about 150 frames a second, and a projector that can do anything.
    fn default() -> Self {
        Self {
            time: Duration::from_micros(10)..=Duration::from_secs(10),
            time_step: Duration::ZERO,
            max_gain: 16.0,
            brightness: 0.0..=3.0,
            min_lit_time: Duration::ZERO,
            gap: Duration::from_millis(6),
            min_period: Duration::ZERO,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_exposure_is_a_whole_step_within_the_range_whatever_is_wanted() {
        let ms = Duration::from_millis;
        let limits =
            Limits { time: ms(20)..=ms(60), time_step: ms(16), brightness: 0.1..=1.0, ..Limits::default() };
        let nearest = |time, gain, brightness| limits.nearest(Exposure { time, gain, brightness });
        assert_eq!(nearest(ms(0), f64::NAN, 0.01), Exposure { time: ms(32), gain: 1.0, brightness: 0.1 });
        assert_eq!(nearest(ms(41), 2.0, 0.5), Exposure { time: ms(48), gain: 2.0, brightness: 0.5 });
        assert_eq!(nearest(ms(900), 99.0, 1.8), Exposure { time: ms(48), gain: 16.0, brightness: 1.0 });
        assert_eq!(nearest(ms(32), 1.0, -1.0).brightness, 0.0);
        let dimmed_in_time = Limits { min_lit_time: ms(8), ..limits.clone() };
        assert_eq!(
            dimmed_in_time.nearest(Exposure { time: ms(32), gain: 1.0, brightness: 0.1 }).brightness,
            0.25
        );
    }
}
