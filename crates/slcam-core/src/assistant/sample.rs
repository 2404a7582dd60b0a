//! What one pixel showed in a probe capture, and what that predicts for other acquisitions.

use std::f32::consts::TAU;

use crate::frames::Frames;
use crate::frames::noise::Noise;
use crate::pattern::AxisPlan;
use crate::settings::Acquisition;

/// The variance that rounding to whole levels leaves at any gain, as the decoder counts it.
const MIN_VARIANCE: f32 = 0.25;

/// All values are in the sensor's grey levels.
#[derive(Clone, Copy)]
pub(super) struct PixelSample {
    pub acquisition: Acquisition,
    /// The finest fringes' amplitude, or a quarter of a Gray code's contrast. The decoder drops a pixel
    /// that has too little.
    pub modulation: f32,
    /// The darkest sample under any pattern.
    ambient: f32,
    /// The brightest sample that the pixel could give, wherever the fringes' crests fall.
    pub peak: f32,
    /// Whether a sample did clip, so that the rest are only lower bounds.
    pub is_clipped: bool,
    dark_variance: f32,
    variance_per_level: f32,
    /// The variance of the modulation, as a share of one frame's.
    variance_share: f32,
}

impl PixelSample {
    /// `first_plane` is where the frames of `acquisition` begin, and `noise` is theirs.
    pub fn measure(
        frames: &Frames,
        plan: &AxisPlan,
        first_plane: usize,
        pixel: usize,
        acquisition: Acquisition,
        noise: &Noise,
    ) -> Self {
        let fringes = plan.finest_phase();
        let numbers = fringes.map_or_else(|| plan.smooth_frames(), |phase| phase.frames().collect());
        let level = |frame: &usize| f32::from(frames.sample(first_plane + frame, pixel));
        let levels: Vec<_> = numbers.iter().map(level).collect();
        let count = levels.len() as f32;
        let ambient = (0..frames.layout().frames).map(|frame| level(&frame)).fold(f32::MAX, f32::min);
        let brightest = levels.iter().copied().fold(0.0, f32::max);
        let (modulation, peak, variance_share) = if fringes.is_some() {
            let sum = |weight: fn(f32) -> f32| -> f32 {
                levels.iter().enumerate().map(|(k, level)| level * weight(TAU * k as f32 / count)).sum()
            };
            let modulation = sum(f32::cos).hypot(sum(f32::sin)) * 2.0 / count;
            (modulation, brightest.max(sum(|_| 1.0) / count + modulation), 2.0 / count)
        } else {
            ((brightest - ambient) / 4.0, brightest, 2.0 / 16.0)
        };
        Self {
            acquisition,
            modulation,
            ambient,
            peak,
            is_clipped: brightest >= frames.layout().clip_level().into(),
            dark_variance: noise.dark_variance,
            variance_per_level: noise.variance_per_level,
            variance_share,
        }
    }

    pub fn snr(&self) -> f32 {
        let variance = self.dark_variance + self.variance_per_level * (self.ambient + self.peak) / 2.0;
        self.modulation / (self.variance_share * variance).sqrt()
    }

    /// What the pixel would show in another acquisition, on a sensor that never clips.
    pub fn predict(&self, acquisition: Acquisition) -> Self {
        let gain = (acquisition.gain / self.acquisition.gain) as f32;
        let ambient = self.ambient
            * gain
            * acquisition.exposure_time().div_duration_f32(self.acquisition.exposure_time());
        let projected = (acquisition.relative_exposure() / self.acquisition.relative_exposure()) as f32;
        Self {
            acquisition,
            modulation: self.modulation * projected,
            ambient,
            peak: ambient + (self.peak - self.ambient) * projected,
            dark_variance: (self.dark_variance - MIN_VARIANCE).max(0.0) * gain * gain + MIN_VARIANCE,
            variance_per_level: self.variance_per_level * gain,
            ..*self
        }
    }
}
