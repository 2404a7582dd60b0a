//! Measures an acquisition's noise from its own frames, whatever the coding.
//!
//! Along the stripes, a pixel sees the same series of light as the mean of its neighbours on
//! either side, scaled by its own reflectance and raised by its own ambient light. What a straight
//! line between the two series leaves unexplained is noise: texture, gamma and defocus all cancel.
//!
//! Compression and smoothing make neighbours share their noise, so the same is done with farther ones.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

use super::excerpt::{Excerpt, Patch, RUN_PIXELS, Run};
use super::phase_error::{self, PhaseError};
use super::{FrameLayout, saturation};
use crate::pattern::AxisPlan;
use crate::settings::STRAY_LEVELS;
use crate::statistics::median;

/// No camera is quieter than its last bit.
const MIN_VARIANCE: f32 = 0.25;
/// A camera with many bits may be exposed far below its full scale, and its stray light is then as much lower.
const STRAY_PER_NOISE: f32 = 10.0;

/// Frames count as smoothed if farther neighbours show this many times the variance of the nearest.
const SMOOTHED_VARIANCE_RATIO: f32 = 2.5;

/// A sample's variance is `dark_variance + variance_per_level * level`.
#[derive(Clone, Debug)]
pub(crate) struct Noise {
    pub dark_variance: f32,
    pub variance_per_level: f32,
    pub min_amplitude: f32,
    /// Whether neighbouring pixels share their noise, as after compression.
    pub is_smoothed: bool,
    /// The level at which the sensor saturates, if that is below its full scale.
    pub saturation_level: Option<u16>,
    pub highest_sample: u16,
    /// One for each phase group.
    pub phase_errors: Vec<PhaseError>,
}

#[derive(Clone, Copy)]
struct PixelNoise {
    level: f32,
    variance: f32,
}

/// Measures one acquisition as its frames come in, so that little is left to do after the last.
#[derive(Clone)]
pub(crate) struct Measurement {
    excerpts: Excerpts,
    phase_errors: phase_error::Measurement,
}

#[derive(Clone)]
struct Excerpts {
    smooth_frames: Vec<usize>,
    fringe_frames: Range<usize>,
    by_frame: HashMap<usize, Excerpt>,
    /// The noise of a sensor that saturates only at its full scale, once the smooth frames are in.
    unsaturated: Option<Noise>,
}

/// For frames that are all there. `bytes` are one camera's.
pub(crate) fn measure(layout: &FrameLayout, bytes: &[u8], plan: &AxisPlan, acquisition: usize) -> Noise {
    let frames: Vec<_> = (0..layout.frames)
        .map(|frame| (frame, &bytes[layout.plane_bytes(acquisition * layout.frames + frame)]))
        .collect();
    let mut measurement = Measurement::new(layout, plan);
    let Measurement { excerpts, phase_errors } = &mut measurement;
    // Most of the time goes in cache misses, which several cores can wait for at once.
    rayon::join(|| phase_errors.add(layout, &frames), || excerpts.add(layout, &frames));
    measurement.result(layout).expect("it has had every frame")
}

impl Measurement {
    pub fn new(layout: &FrameLayout, plan: &AxisPlan) -> Self {
        let excerpts = Excerpts {
            smooth_frames: plan.smooth_frames(),
            fringe_frames: plan.finest_phase().map_or(0..0, |fringes| fringes.frames()),
            by_frame: HashMap::new(),
            unsaturated: None,
        };
        Self { excerpts, phase_errors: phase_error::Measurement::new(layout, plan) }
    }

    /// Takes a frame that the camera has written, or written again.
    pub fn add(&mut self, layout: &FrameLayout, frame: usize, bytes: &[u8]) {
        self.phase_errors.add(layout, &[(frame, bytes)]);
        self.excerpts.add(layout, &[(frame, bytes)]);
    }

    /// Nothing while a frame is missing.
    pub fn result(&self, layout: &FrameLayout) -> Option<Noise> {
        let noise = self.excerpts.noise(layout)?;
        Some(Noise { phase_errors: self.phase_errors.result(noise.saturation_level)?, ..noise })
    }
}

impl Excerpts {
    fn add(&mut self, layout: &FrameLayout, frames: &[(usize, &[u8])]) {
        let is_smooth = |frame: &usize| self.smooth_frames.contains(frame);
        let needed =
            frames.par_iter().filter(|(frame, _)| is_smooth(frame) || self.fringe_frames.contains(frame));
        self.by_frame
            .par_extend(needed.map(|(frame, bytes)| (*frame, Excerpt::of(layout, bytes, is_smooth(frame)))));
        if frames.iter().any(|(frame, _)| is_smooth(frame)) {
            self.unsaturated = self.smooth().map(|smooth| noise_of(layout, &smooth, layout.clip_level()));
        }
    }

    fn noise(&self, layout: &FrameLayout) -> Option<Noise> {
        let fringes: Vec<_> =
            self.fringe_frames.clone().map(|frame| self.by_frame.get(&frame)).collect::<Option<_>>()?;
        let saturation_level = saturation::level(&fringes).filter(|&level| level < layout.clip_level());
        let noise = match saturation_level {
            Some(level) => noise_of(layout, &self.smooth()?, level),
            None => self.unsaturated.clone()?,
        };
        let highest_sample = self.by_frame.values().flat_map(Excerpt::samples).copied().max().unwrap_or(0);
        Some(Noise { saturation_level, highest_sample, ..noise })
    }

    fn smooth(&self) -> Option<Vec<&Excerpt>> {
        self.smooth_frames.iter().map(|frame| self.by_frame.get(frame)).collect()
    }
}

fn noise_of(layout: &FrameLayout, smooth: &[&Excerpt], clip_level: u16) -> Noise {
    let near = pixel_noises(smooth, |excerpt| &excerpt.near, clip_level);
    let far = pixel_noises(smooth, |excerpt| &excerpt.far, clip_level);
    // The few pixels that escape heavy clipping lie at edges, where far neighbours differ anyway.
    let is_typical = 2 * far.iter().flatten().count() >= far.len();
    let [(_, near_bright), far] = [&near[..far.len()], &far].map(dark_and_bright);
    let is_smoothed =
        is_typical && far.1.variance > SMOOTHED_VARIANCE_RATIO * near_bright.variance.max(MIN_VARIANCE);
    let (dark, bright) = if is_smoothed { far } else { dark_and_bright(&near) };
    // Shot noise alone would rise in proportion to the level, and nothing rises faster.
    let rise = (bright.variance - dark.variance) / (bright.level - dark.level).max(1.0);
    let variance_per_level = rise.clamp(0.0, bright.variance / bright.level.max(1.0));
    let dark_variance =
        (dark.variance - variance_per_level * dark.level).max(dark.variance / 4.0).max(MIN_VARIANCE);
    let stray = STRAY_LEVELS as f32 / 255.0 * f32::from(layout.full_scale());
    let min_amplitude = stray.min(STRAY_PER_NOISE * bright.variance.max(MIN_VARIANCE).sqrt());
    Noise {
        dark_variance,
        variance_per_level,
        min_amplitude,
        is_smoothed,
        saturation_level: None,
        highest_sample: 0,
        phase_errors: Vec::new(),
    }
}

/// For each pixel of the `patches` of these frames.
fn pixel_noises(
    frames: &[&Excerpt],
    patches: fn(&Excerpt) -> &[Patch],
    clip_level: u16,
) -> Vec<Option<PixelNoise>> {
    let mut pixels = Vec::new();
    for run in 0..frames.first().map_or(0, |&excerpt| patches(excerpt).len()) {
        let series: Vec<_> = frames.iter().map(|&excerpt| &patches(excerpt)[run]).collect();
        pixels.extend((0..RUN_PIXELS).map(|pixel| pixel_noise(&series, pixel, clip_level)));
    }
    pixels
}

/// The typical noise of dark pixels, and that of bright ones.
fn dark_and_bright(pixels: &[Option<PixelNoise>]) -> (PixelNoise, PixelNoise) {
    let mut pixels: Vec<_> = pixels.iter().flatten().copied().collect();
    pixels.sort_unstable_by_key(|pixel| pixel.level.to_bits());
    (typical(&pixels[..pixels.len() / 4]), typical(&pixels[pixels.len() / 2..]))
}

/// One pixel's level and noise, unless clipping hides them.
fn pixel_noise(series: &[&Patch], pixel: usize, clip_level: u16) -> Option<PixelNoise> {
    // Along the stripes, whichever way they run here. The pixel itself has no say, to avoid a bias.
    let difference = |[a, b]: &[Run; 2]| u64::from(a[pixel].abs_diff(b[pixel])).pow(2);
    let is_vertical = series.iter().map(|patch| difference(&patch.in_column)).sum::<u64>()
        < series.iter().map(|patch| difference(&patch.in_row)).sum::<u64>();
    let [mut n, mut x, mut y, mut xx, mut xy, mut yy] = [0i64; 6];
    for patch in series {
        let [a, b] = if is_vertical { &patch.in_column } else { &patch.in_row };
        let (own, a, b) = (patch.own[pixel], a[pixel], b[pixel]);
        if own.max(a).max(b) < clip_level {
            let (own, both) = (i64::from(own), i64::from(a) + i64::from(b));
            n += 1;
            x += both;
            y += own;
            xx += both * both;
            xy += both * own;
            yy += own * own;
        }
    }
    // From the neighbours' sum to their mean.
    let [n, x, y, xx, xy, yy] =
        [n as f64, x as f64 / 2.0, y as f64, xx as f64 / 4.0, xy as f64 / 2.0, yy as f64];
    let degrees_of_freedom = n - 2.0;
    if degrees_of_freedom < 1.0 || y == 0.0 {
        return None;
    }
    let slope = (xy - x * y / n) / (xx - x * x / n).max(1e-6);
    let spread = yy - y * y / n;
    let unexplained = (spread - slope * (xy - x * y / n)).max(0.0);
    // Where the line explains the series, the neighbours' mean brings half a sample's variance
    // with it. In a shadow the slope is only chance.
    let is_explained = spread - unexplained > 9.0 * unexplained / degrees_of_freedom;
    let borrowed = if is_explained { slope * slope / 2.0 } else { 0.0 };
    // The last factor is a chi-squared variable's median over its mean: medians of these are taken.
    let scale = degrees_of_freedom * (1.0 + borrowed) * (1.0 - 2.0 / (9.0 * degrees_of_freedom)).powi(3);
    Some(PixelNoise { level: (y / n) as f32, variance: (unexplained / scale) as f32 })
}

/// The median level and the median variance; zeros if there are no pixels.
fn typical(pixels: &[PixelNoise]) -> PixelNoise {
    let median_of = |field: fn(&PixelNoise) -> f32| {
        median(pixels.iter().map(|pixel| field(pixel).into())).max(0.0) as f32
    };
    PixelNoise { level: median_of(|pixel| pixel.level), variance: median_of(|pixel| pixel.variance) }
}
