//! Where a driver's results go.

use std::time::SystemTime;

use super::Health;
use crate::calibration::CameraPose;
use crate::cloud::{Cloud, Output};
use crate::geometry::Calibration;
use crate::settings::Scope;

/// The readers of a driver's results, such as a node's subscribers.
///
/// A capture calls [`prepare`](Self::prepare), [`announce`](Self::announce) and [`publish`](Self::publish),
/// in that order, and stops early if it fails. Continuous capture prepares once for a series of captures,
/// and publishes each on a second thread, by when the next may have been announced.
pub trait Sink: Send + Sync {
    /// What the readers want now. It is asked again once the frames are in, for those who came late.
    fn wanted_outputs(&self) -> Vec<Output>;

    /// The part of that which some reader has room for. Continuous capture computes no more, and pauses while nobody
    /// would take any message of a capture.
    fn streamed_outputs(&self) -> Option<Vec<Output>> {
        Some(self.wanted_outputs()).filter(|outputs| !outputs.is_empty())
    }

    /// A capture is about to begin. Any earlier one that has not been published never will be.
    fn prepare(&self) {}

    /// The frames of a requested capture are in. Readers that are still connecting may be waited for now.
    fn wait_for_late_readers(&self) {}

    /// No more frames will be taken for this capture, so the scene or the camera may move.
    fn announce(&self, _stamp: SystemTime) {}

    /// Hands a capture to the readers. It must not block; a clone of the cloud shares its buffers.
    /// That of a bad capture holds only the report and the image of reasons.
    fn publish(&self, cloud: &Cloud, scope: Scope);

    /// May delay a requested capture's result briefly, so that a caller in a loop does not outrun the readers.
    fn wait_for_readers(&self) {}

    /// Earlier clouds hold all the buffers. Lets go of one if it can, and says whether it did.
    fn release_buffer(&self) -> bool {
        false
    }

    /// Hears where the projector and the camera are, at the start and after each change.
    fn report_poses(&self, _calibration: &Calibration, _camera: Option<&CameraPose>) {}

    /// Hears the driver's health after each capture and each check of the link.
    fn report_health(&self, _health: &Health) {}
}
