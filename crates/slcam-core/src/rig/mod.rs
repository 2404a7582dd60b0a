//! Sources of pattern frames: a live rig, a replay or the simulator.

mod error;
mod file;
mod limits;
pub mod live;
mod patterns_entry;
mod replay;
pub mod simulator;

use std::path::Path;
use std::time::SystemTime;

pub use error::CameraError;
pub use file::{Purpose, RigFile};
pub use limits::AcquisitionLimits;
pub use patterns_entry::parse_patterns;
pub use replay::Replay;
pub use simulator::Simulator;

use crate::frames::{Frames, Recording, RigInfo};
use crate::projector::StillImage;
use crate::settings::{Acquisition, Settings};

/// A camera together with the projector that lights its scene.
pub trait Camera: Send {
    /// What the frames will be. [`Self::set_acquisitions`] changes its `acquisitions`,
    /// [`Self::code_both_axes`] its `patterns`, and each the layout's count of them.
    fn rig_info(&self) -> &RigInfo;

    /// Itself, if it is the simulator.
    fn as_simulator(&mut self) -> Option<&mut Simulator> {
        None
    }

    /// The settings to start with, if it has its own.
    fn settings(&self) -> Option<&Settings> {
        None
    }

    /// What [`Self::set_acquisitions`] can choose from; nothing if the camera cannot choose.
    fn limits(&self) -> Option<AcquisitionLimits> {
        None
    }

    /// Chooses the acquisitions of later captures; with none, the rig's own. It is called before
    /// every capture, so it is cheap if nothing changes. A camera that cannot choose ignores it.
    fn set_acquisitions(&mut self, _acquisitions: &[Acquisition]) -> Result<(), CameraError> {
        Ok(())
    }

    /// Chooses between the rig's own patterns and ones that code both axes in full. A camera that cannot choose
    /// ignores it.
    fn code_both_axes(&mut self, _both_axes: bool) -> Result<(), CameraError> {
        Ok(())
    }

    /// The file that its calibration comes from, if a correction belongs there.
    fn calibration_path(&self) -> Option<&Path> {
        None
    }

    /// Shows an image of the projector's size until the next 3D capture; with none, goes dark.
    fn project(&mut self, image: Option<StillImage>) -> Result<(), CameraError> {
        image.map_or(Ok(()), |_| Err(CameraError::NoProjector))
    }

    /// Whether it shows one. That is then the light of a 2D capture.
    fn is_projecting(&self) -> bool {
        false
    }

    /// Takes one image under even light into `frames`, which have the layout
    /// [`of_2d`](crate::frames::FrameLayout::of_2d), or that and a second camera, and returns the time at which it began. Without an
    /// `acquisition`, the rig's first is used.
    ///
    /// A camera that cannot do this returns `None`; the colour image of a whole
    /// capture is then used.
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
    fn link(&self) -> LinkStatus {
        LinkStatus { connected: true, summary: "no hardware".into(), retries: 0 }
    }

    /// Checks the connection, and makes it again if it was lost. Each capture does so too.
    fn keep_connected(&mut self) -> Result<(), CameraError> {
        Ok(())
    }
}

impl<C: Camera + 'static> From<C> for Box<dyn Camera> {
    fn from(camera: C) -> Self {
        Box::new(camera)
    }
}

impl Recording {
    /// Takes one capture's frames from a camera.
    ///
    /// # Errors
    /// If the camera fails.
    pub fn acquire(camera: &mut dyn Camera) -> Result<Self, CameraError> {
        let rig_info = camera.rig_info().clone();
        let mut frames = vec![0; rig_info.layout.bytes()];
        camera.acquire(&mut Frames::new(rig_info.layout, &mut frames))?;
        Ok(Self::new(rig_info, frames))
    }
}

/// Refuses more acquisitions than a capture can hold.
fn check_count(acquisitions: &[Acquisition]) -> Result<(), CameraError> {
    match acquisitions.len() {
        0..=Settings::MAX_ACQUISITIONS => Ok(()),
        count => Err(CameraError::TooManyAcquisitions { count }),
    }
}

/// The state of the connection to a rig.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LinkStatus {
    /// Whether the camera and the projector were both there when last asked.
    pub connected: bool,
    /// The devices and their links, for people.
    pub summary: String,
    /// How many bursts have been taken again.
    pub retries: u64,
}
