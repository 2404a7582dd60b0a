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

    /// It reads `bytes` only if a camera did not announce its planes.
    pub fn finish(&self, layout: FrameLayout, bytes: &[u8]) -> Noises {
        let blocks: Vec<_> = layout.blocks().collect();
        let mut keys = Vec::new();
        for camera in 0..blocks.len() {
            for index in 0..self.plans.len() {
                keys.extend((0..layout.acquisitions).map(|acquisition| [camera, index, acquisition]));
            }
        }
        let as_they_came =
            |key @ [camera, ..]: &[usize; 3]| self.measurements.get(key)?.result(&blocks[*camera].0);
        let measure = |&[camera, index, acquisition]: &[usize; 3]| {
            let (layout, start) = blocks[camera];
            noise::measure(&layout, &bytes[start..], &self.plans[index], acquisition)
        };
        let announced: Option<Vec<_>> = keys.iter().map(as_they_came).collect();
        let noises = announced.unwrap_or_else(|| keys.par_iter().map(measure).collect());
        Noises(
            keys.iter()
                .zip(noises)
                .map(|(&[camera, index, _], noise)| (camera, self.plans[index].axis, noise))
                .collect(),
        )
    }
}

impl Noises {
    pub fn of(&self, camera: usize, axis: Axis) -> Vec<&Noise> {
        self.0.iter().filter(|part| (part.0, part.1) == (camera, axis)).map(|(.., noise)| noise).collect()
    }
}
