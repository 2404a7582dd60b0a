//! Sources of pattern frames.

mod error;
mod exposure;
pub mod live;
mod replay;
pub mod simulator;

use std::time::SystemTime;

pub use error::CameraError;
pub use exposure::{Exposure, Limits};
pub use replay::Replay;
pub use simulator::Simulator;

use crate::frames::{FrameLayout, Frames};
use crate::geometry::Calibration;
use crate::pattern::{AxisPlan, PatternSet};
use crate::settings::Acquisition;

/// A camera together with the projector that lights its scene.
pub trait Camera: Send {
    /// What the frames will be. Only [`Self::set_acquisitions`] changes it, and only its
    /// `exposures` and the layout's number of acquisitions.
    fn description(&self) -> &Description;

    /// What [`Self::set_acquisitions`] can choose from; nothing if the camera cannot choose.
    fn limits(&self) -> Option<Limits> {
        None
    }

    /// Chooses the acquisitions of later captures; with none, the rig's own. It is called before
    /// every capture, so it is cheap if nothing changes. A camera that cannot choose ignores it.
    fn set_acquisitions(&mut self, _acquisitions: &[Acquisition]) -> Result<(), CameraError> {
        Ok(())
    }

    /// Takes one picture under even light into `frames`, which have the layout
    /// [`FrameLayout::of_photograph`], and returns when it began. Without an `acquisition`, the rig's
    /// first is taken. A camera that returns nothing gives the colour image of a whole capture.
    fn acquire_2d(
        &mut self,
        _acquisition: Option<&Acquisition>,
        _frames: &mut Frames,
    ) -> Result<Option<SystemTime>, CameraError> {
        Ok(None)
    }

    /// Fills every plane of `frames`, and returns the time at which the acquisition began.
    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError>;

    /// The connection as it was last seen. It asks no device.
    fn link(&self) -> Link {
        Link { connected: true, summary: "no hardware".into(), retries: 0 }
    }

    /// Checks the connection, and makes it again if it was lost. Each capture does so too.
    fn keep_connected(&mut self) -> Result<(), CameraError> {
        Ok(())
    }
}

impl Camera for Box<dyn Camera> {
    fn description(&self) -> &Description {
        (**self).description()
    }

    fn limits(&self) -> Option<Limits> {
        (**self).limits()
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        (**self).acquire(frames)
    }

    fn set_acquisitions(&mut self, acquisitions: &[Acquisition]) -> Result<(), CameraError> {
        (**self).set_acquisitions(acquisitions)
    }

    fn acquire_2d(
        &mut self,
        acquisition: Option<&Acquisition>,
        frames: &mut Frames,
    ) -> Result<Option<SystemTime>, CameraError> {
        (**self).acquire_2d(acquisition, frames)
    }

    fn link(&self) -> Link {
        (**self).link()
    }

    fn keep_connected(&mut self) -> Result<(), CameraError> {
        (**self).keep_connected()
    }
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
    /// Each acquisition's exposure; empty if unknown.
    pub exposures: Vec<Exposure>,
}

impl Description {
    fn set_exposures(&mut self, exposures: Vec<Exposure>) {
        self.layout.acquisitions = exposures.len();
        self.exposures = exposures;
    }

    /// Whether the parts fit each other. The kernels rely on that for every address they read.
    pub(crate) fn is_consistent(&self) -> bool {
        let layout = &self.layout;
        layout.size.is_supported()
            && (1..=16).contains(&layout.bit_depth)
            && (1..=FrameLayout::MAX_ACQUISITIONS).contains(&layout.acquisitions)
            && layout.frames == self.patterns.frame_count()
    }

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

/// Refuses more acquisitions than a capture can hold.
fn check_count(acquisitions: &[Acquisition]) -> Result<(), CameraError> {
    match acquisitions.len() {
        0..=FrameLayout::MAX_ACQUISITIONS => Ok(()),
        count => Err(CameraError::TooManyAcquisitions { count }),
    }
}

/// The state of the connection to a rig.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Link {
    /// Whether the camera and the projector were both there when last asked.
    pub connected: bool,
    /// The devices and their links, for people.
    pub summary: String,
    /// How many bursts have been taken again.
    pub retries: u64,
}
