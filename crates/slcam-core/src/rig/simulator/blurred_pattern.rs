//! The light across the stripes of one frame, after the projector's pixels, gamma and blur.

use super::{RayLight, Rig};
use crate::geometry::Axis;
use crate::pattern::{Group, PatternSet};

const SAMPLES_PER_PX: usize = 8;
/// The table is too coarse to hold a sharper edge.
const MIN_BLUR_PX: f64 = 0.05;

pub(super) struct BlurredPattern {
    axis: Axis,
    /// From the image's edge, at coordinate -0.5, to the other edge.
    light: Vec<f32>,
    /// For each entry, the sum of those before it.
    sums: Vec<f32>,
}

impl BlurredPattern {
    /// One for each frame.
    pub fn all(rig: &Rig, patterns: &PatternSet) -> Vec<Self> {
        patterns.frames().map(|(group, step)| Self::new(rig, group, step)).collect()
    }

    fn new(rig: &Rig, group: &Group, step: usize) -> Self {
        let axis = group.axis().unwrap_or(Axis::Columns);
        let size = rig.calibration.projector.size;
        let extent = size.along(axis) as usize;
        let pixels: Vec<_> =
            (0..extent).map(|pixel| group.brightness(step, pixel as f64, size).powf(rig.gamma)).collect();

        let blur = rig.defocus_px.max(MIN_BLUR_PX) * SAMPLES_PER_PX as f64;
        let radius = (4.0 * blur).ceil() as isize;
        // Weights of the cells on either side of a table entry, whose middles are half a cell off.
        let weights: Vec<_> = (-radius..radius)
            .map(|cell| (cell, (-0.5 * ((cell as f64 + 0.5) / blur).powi(2)).exp()))
            .collect();
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        let shown = |cell: isize| {
            usize::try_from(cell).ok().and_then(|cell| pixels.get(cell / SAMPLES_PER_PX)).unwrap_or(&0.0)
        };
        let blurred = |entry: isize| {
            weights.iter().map(|(cell, weight)| weight * shown(entry + cell)).sum::<f64>() / total
        };
        let light: Vec<_> =
            (0..=(extent * SAMPLES_PER_PX) as isize).map(|entry| blurred(entry) as f32).collect();
        let sums = light.iter().scan(0.0, |sum, light| Some(std::mem::replace(sum, *sum + light))).collect();
        Self { axis, light, sums }
    }

    /// The light, 0 to 1, in the part of the projector's image that a ray brings.
    pub fn along(&self, ray: &RayLight) -> f32 {
        let position = (ray.projector_px[usize::from(self.axis == Axis::Rows)] + 0.5) * SAMPLES_PER_PX as f32;
        let last = self.light.len() - 1;
        let radius = 0.5 * ray.spread_px * SAMPLES_PER_PX as f32;
        if radius >= 1.0 {
            let [start, end] = [position - radius, position + radius].map(|entry| (entry as usize).min(last));
            return (self.sums[end] - self.sums[start]) / (2.0 * radius);
        }
        let entry = (position as usize).min(last - 1);
        let share = position - entry as f32;
        self.light[entry] * (1.0 - share) + self.light[entry + 1] * share
    }
}
