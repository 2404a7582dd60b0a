//! Measures an acquisition's noise from its own frames, whatever the coding.
//!
//! Neighbours along a stripe see the same series of light, each scaled by its own reflectance and
//! raised by its own ambient light. What a straight line between a pixel's series and its
//! neighbours' leaves unexplained is noise: texture, gamma and defocus all cancel.

use bytemuck::{Pod, Zeroable};

use crate::frames::Frames;
use crate::pattern::{Axis, AxisPlan};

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
pub(super) struct Noise {
    dark_variance: f32,
    variance_per_level: f32,
    min_amplitude: f32,
}

#[derive(Clone, Copy)]
struct Reading {
    level: f32,
    variance: f32,
}

pub(super) fn measure(frames: &Frames, plan: &AxisPlan, acquisition: usize) -> Noise {
    let layout = frames.layout();
    let planes: Vec<_> = plan.frames().iter().map(|frame| acquisition * layout.frames + frame).collect();
    let step = if plan.axis == Axis::Columns { layout.size.width as usize } else { 1 };
    let room = layout.size.pixels().saturating_sub(2 * step + RUN_PIXELS);
    // Multiples of the golden ratio spread evenly, and line up with no image width.
    let run_start = |run: usize| step + ((run as f64 * 0.618_033_988_75).fract() * room as f64) as usize;
    let pixels = (0..RUNS.min(room)).map(run_start).flat_map(|start| start..start + RUN_PIXELS);
    let mut readings: Vec<_> = pixels.filter_map(|pixel| read(frames, &planes, pixel, step)).collect();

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
    Noise { dark_variance, variance_per_level, min_amplitude }
}

/// One pixel's level and noise, unless clipping hides them.
fn read(frames: &Frames, planes: &[usize], pixel: usize, step: usize) -> Option<Reading> {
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
    let unexplained = (yy - y * y / n - slope * (xy - x * y / n)).max(0.0);
    // The neighbours' mean brings half a sample's variance with it. The last factor is the median
    // of a chi-squared variable over its mean, since medians of these readings are taken.
    let scale = freedom * (1.0 + slope * slope / 2.0) * (1.0 - 2.0 / (9.0 * freedom)).powi(3);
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
