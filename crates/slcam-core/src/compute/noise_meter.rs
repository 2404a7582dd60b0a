//! Measures the noise while a capture is still coming in, so that the cloud need not wait for it.

use std::collections::HashMap;

use crate::frames::FrameLayout;
use crate::frames::noise::{Measurement, Noise};
use crate::geometry::Axis;
use crate::pattern::AxisPlan;

#[derive(Clone)]
pub(super) struct NoiseMeter {
    plans: Vec<AxisPlan>,
    /// By the plan's index, and the acquisition.
    measurements: HashMap<(usize, usize), Measurement>,
}

impl NoiseMeter {
    pub fn new(plans: &[AxisPlan]) -> Self {
        Self { plans: plans.into(), measurements: HashMap::new() }
    }

    pub fn clear(&mut self) {
        self.measurements.clear();
    }

    /// Takes a plane that the camera has written, or written again.
    pub fn add_plane(&mut self, layout: &FrameLayout, plane: usize, bytes: &[u8]) {
        let (acquisition, frame) = (plane / layout.frames, plane % layout.frames);
        if acquisition >= layout.acquisitions {
            return;
        }
        for (index, plan) in self.plans.iter().enumerate() {
            let measurement = self
                .measurements
                .entry((index, acquisition))
                .or_insert_with(|| Measurement::new(layout, plan));
            measurement.add(layout, frame, bytes);
        }
    }

    /// None for a camera that does not announce its planes.
    pub fn measured(&self, layout: &FrameLayout, axis: Axis, acquisition: usize) -> Option<Noise> {
        let index = self.plans.iter().position(|plan| plan.axis == axis)?;
        self.measurements.get(&(index, acquisition))?.result(layout)
    }
}
