//! Measures an acquisition's noise from its own frames, whatever the coding.
//!
//! Under coarse patterns a pixel sees the same series of light as the mean of its neighbours on
//! either side, scaled by its own reflectance and raised by its own ambient light. What a straight
//! line between the two series leaves unexplained is noise: texture, gamma and defocus all cancel.

use bytemuck::{Pod, Zeroable};

use crate::frames::Frames;
use crate::pattern::AxisPlan;

/// Short runs of pixels share cache lines, and many runs cover the scene.
const RUNS: usize = 96;
const RUN_PIXELS: usize = 6;
/// No camera is quieter than its last bit.
const MIN_VARIANCE: f32 = 0.25;
/// Stray light puts fringes of up to 5 levels in 255 into shadows...
const STRAY_SHARE_OF_FULL_SCALE: f32 = 5.0 / 255.0;
/// ...but a camera with more bits may be exposed far below its full scale.
const STRAY_PER_NOISE: f32 = 10.0;

/// The kernels' `Noise`: a sample's variance is `dark_variance + variance_per_level * level`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Noise {
    pub dark_variance: f32,
    pub variance_per_level: f32,
    pub min_amplitude: f32,
    /// Scales this acquisition's levels to the darkest one's, once that is known.
    pub to_darkest: f32,
}

#[derive(Clone, Copy)]
struct Reading {
    level: f32,
    variance: f32,
}

pub(crate) fn measure(frames: &Frames, plan: &AxisPlan, acquisition: usize) -> Noise {
    let layout = frames.layout();
    let planes: Vec<_> =
        plan.smooth_frames().iter().map(|frame| acquisition * layout.frames + frame).collect();
    let width = layout.size.width as usize;
    let room = layout.size.pixels().saturating_sub(2 * width + RUN_PIXELS);
    let pixels = scattered(RUNS, room).flat_map(|start| width + start..width + start + RUN_PIXELS);
    let mut readings: Vec<_> = pixels.filter_map(|pixel| read(frames, &planes, pixel, width)).collect();

    readings.sort_unstable_by(|a, b| a.level.total_cmp(&b.level));
    let count = readings.len();
    let dark = typical(&mut readings[..count / 4]);
    let bright = typical(&mut readings[count / 2..]);
    // Shot noise alone would rise in proportion to the level, and nothing rises faster.
    let rise = (bright.variance - dark.variance) / (bright.level - dark.level).max(1.0);
    let variance_per_level = rise.clamp(0.0, bright.variance / bright.level.max(1.0));
    let dark_variance =
        (dark.variance - variance_per_level * dark.level).max(dark.variance / 4.0).max(MIN_VARIANCE);
    let stray = STRAY_SHARE_OF_FULL_SCALE * f32::from(layout.full_scale());
    let min_amplitude = stray.min(STRAY_PER_NOISE * bright.variance.max(MIN_VARIANCE).sqrt());
    Noise { dark_variance, variance_per_level, min_amplitude, to_darkest: 1.0 }
}

/// One pixel's level and noise, unless clipping hides them.
fn read(frames: &Frames, planes: &[usize], pixel: usize, width: usize) -> Option<Reading> {
    // Along the stripes, whichever way they run here. The pixel itself has no say, to avoid a bias.
    let unlikeness = |step: &usize| -> u64 {
        let difference =
            |&plane| frames.sample(plane, pixel - step).abs_diff(frames.sample(plane, pixel + step));
        planes.iter().map(|plane| u64::from(difference(plane)).pow(2)).sum()
    };
    let step = [1, width].into_iter().min_by_key(unlikeness)?;
    let clip_level = frames.layout().clip_level();
    let [mut n, mut x, mut y, mut xx, mut xy, mut yy] = [0.0f64; 6];
    for &plane in planes {
        let samples = [pixel - step, pixel, pixel + step].map(|pixel| frames.sample(plane, pixel));
        if samples.iter().all(|&sample| sample < clip_level) {
            let (own, beside) =
                (f64::from(samples[1]), (f64::from(samples[0]) + f64::from(samples[2])) / 2.0);
            [n, x, y] = [n + 1.0, x + beside, y + own];
            [xx, xy, yy] = [xx + beside * beside, xy + beside * own, yy + own * own];
        }
    }
    let freedom = n - 2.0;
    if freedom < 1.0 || y == 0.0 {
        return None;
    }
    let slope = (xy - x * y / n) / (xx - x * x / n).max(1e-6);
    let spread = yy - y * y / n;
    let unexplained = (spread - slope * (xy - x * y / n)).max(0.0);
    // Where the line explains the series, the neighbours' mean brings half a sample's variance
    // with it. In a shadow the slope is only chance.
    let borrowed = if unexplained < 0.1 * spread { slope * slope / 2.0 } else { 0.0 };
    // The last factor is a chi-squared variable's median over its mean: medians of these are taken.
    let scale = freedom * (1.0 + borrowed) * (1.0 - 2.0 / (9.0 * freedom)).powi(3);
    Some(Reading { level: (y / n) as f32, variance: (unexplained / scale) as f32 })
}

/// The medians of readings that are sorted by level.
fn typical(readings: &mut [Reading]) -> Reading {
    let middle = readings.len() / 2;
    let Some(&Reading { level, .. }) = readings.get(middle) else {
        return Reading { level: 0.0, variance: 0.0 };
    };
    let (_, median, _) = readings.select_nth_unstable_by(middle, |a, b| a.variance.total_cmp(&b.variance));
    Reading { level, variance: median.variance }
}

/// `count` numbers below `end`. Multiples of the golden ratio spread evenly, and line up with no image width.
pub(super) fn scattered(count: usize, end: usize) -> impl Iterator<Item = usize> {
    (0..count.min(end)).map(move |number| ((number as f64 * 0.618_033_988_75).fract() * end as f64) as usize)
}
