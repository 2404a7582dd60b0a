//! Sources of pattern frames.

mod replay;
pub mod simulator;

use std::time::SystemTime;

pub use replay::Replay;
pub use simulator::Simulator;

use crate::frames::{FrameLayout, Frames};
use crate::geometry::Calibration;
use crate::pattern::{AxisPlan, PatternSet};

/// A camera together with the projector that lights its scene.
pub trait Camera: Send {
    /// What the frames will be. It never changes.
    fn description(&self) -> &Description;

    /// Fills every plane of `frames`, and returns the time at which the acquisition began.
    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError>;
}

/// All that the decoder must know about a rig.
#[derive(Clone, Debug)]
pub struct Description {
    /// The camera's serial number; empty if unknown.
    pub serial_number: String,
    /// The kind of camera.
    pub model: String,
    /// The shape of its frames.
    pub layout: FrameLayout,
    /// What each frame shows.
    pub patterns: PatternSet,
    /// Without one, only projector codes can be decoded.
    pub calibration: Option<Calibration>,
}

impl Description {
    /// The calibration, if the patterns code an axis that changes enough with depth to give it.
    pub fn depth_calibration(&self) -> Option<&Calibration> {
        const MIN_SENSITIVITY: f64 = 0.1;
        let (plan, _) = self.plans_by_use();
        self.calibration.as_ref().filter(|it| it.depth_sensitivity(plan.axis) >= MIN_SENSITIVITY)
    }

    /// The axis that is more sensitive to depth, and the other if both are coded.
    pub(crate) fn plans_by_use(&self) -> (&AxisPlan, Option<&AxisPlan>) {
        let sensitivity =
            |plan: &AxisPlan| self.calibration.as_ref().map(|it| it.depth_sensitivity(plan.axis));
        match self.patterns.plans() {
            [columns, rows] if sensitivity(rows) > sensitivity(columns) => (rows, Some(columns)),
            plans => (&plans[0], plans.get(1)),
        }
    }
}

/// Why a camera gave no frames.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CameraError {
    /// The link is down. A later capture may find it up again.
    #[error("camera {serial_number} is disconnected; check its cable and power")]
    Disconnected {
        /// The camera's serial number.
        serial_number: String,
    },
}
