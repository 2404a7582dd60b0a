//! Measures the noise while a capture is still coming in, so that the cloud need not wait for it.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::frames::FrameLayout;
use crate::frames::noise::{self, Measurement, Noise};
use crate::geometry::Axis;
use crate::pattern::AxisPlan;

#[derive(Clone)]
pub(super) struct NoiseMeter {
    plans: Vec<AxisPlan>,
    /// By the camera, the plan's index, and the acquisition.
    measurements: HashMap<[usize; 3], Measurement>,
}

/// The noise of each acquisition, for each camera and axis.
pub(super) struct Noises(Vec<(usize, Axis, Noise)>);

impl NoiseMeter {
    pub fn new(plans: &[AxisPlan]) -> Self {
        Self { plans: plans.into(), measurements: HashMap::new() }
    }

    pub fn clear(&mut self) {
        self.measurements.clear();
    }

    /// Takes a plane that a camera has written, or written again. The layout is that camera's own.
    pub fn add_plane(&mut self, camera: usize, layout: &FrameLayout, plane: usize, bytes: &[u8]) {
        let (acquisition, frame) = (plane / layout.frames, plane % layout.frames);
        if acquisition >= layout.acquisitions {
            return;
        }
        for (index, plan) in self.plans.iter().enumerate() {
            let measurement = self
                .measurements
                .entry([camera, index, acquisition])
                .or_insert_with(|| Measurement::new(layout, plan));
            measurement.add(layout, frame, bytes);
        }
    }

    /// It reads `bytes` only for a camera that did not announce its planes.
    pub fn finish(&self, layout: FrameLayout, bytes: &[u8]) -> Noises {
        let mut parts = Vec::new();
        for (camera, (layout, start)) in layout.blocks().enumerate() {
            for (index, plan) in self.plans.iter().enumerate() {
                for acquisition in 0..layout.acquisitions {
                    let as_they_came = self.measurements.get(&[camera, index, acquisition]);
                    let measured = as_they_came.and_then(|measurement| measurement.result(&layout));
                    let measure = move || noise::measure(&layout, &bytes[start..], plan, acquisition);
                    parts.push((camera, plan.axis, measured, measure));
                }
            }
        }
        // Waking other threads takes longer than what is left of announced frames.
        let least_per_thread = if self.measurements.is_empty() { 1 } else { parts.len() };
        let parts = parts.into_par_iter().with_min_len(least_per_thread);
        Noises(
            parts
                .map(|(camera, axis, measured, measure)| (camera, axis, measured.unwrap_or_else(measure)))
                .collect(),
        )
    }
}

impl Noises {
    pub fn of(&self, camera: usize, axis: Axis) -> Vec<&Noise> {
        self.0.iter().filter(|part| (part.0, part.1) == (camera, axis)).map(|(.., noise)| noise).collect()
    }
}
