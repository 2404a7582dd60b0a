//! A camera that has no rig file yet, and the projector that seems to belong to it.

use std::sync::Arc;
use std::time::Duration;

use super::proposal;
use super::report::Failure;
use crate::frames::{FrameLayout, Frames};
use crate::geometry::Size;
use crate::projector::{Projector, StillImage, Timing};
use crate::rig::live::LiveOptions;
use crate::rig::live::burst::Ending;
use crate::rig::live::bursts::{Bursts, layout_of};
use crate::rig::{CameraError, RigFile};
use crate::sensor::{self, CameraListing, Sensor, SensorError, Trigger};
use crate::settings::Acquisition;

/// A DLP cannot trigger the camera yet, so it repeats its image with no pause.
const STEADY: Timing = Timing { exposure: Duration::from_millis(10), period: Duration::from_millis(10) };

/// Fields are dropped in order, so the projector goes dark before the camera is released.
pub(crate) struct BareRig {
    /// Or why there is none.
    projector: Result<Box<dyn Projector>, String>,
    sensor: Box<dyn Sensor>,
    pub listing: CameraListing,
    bursts: Bursts,
}

impl BareRig {
    pub fn open(listing: CameraListing, options: &LiveOptions) -> Result<Self, CameraError> {
        let sensor = sensor::open(&listing, &proposal::camera())?;
        let open_projector = || {
            let file = RigFile::new(
                proposal::camera(),
                proposal::choose_projector(!sensor.trigger_lines().is_empty())?,
            );
            let mut projector = file.projector.open()?;
            projector.load(&file.patterns(projector.size()).map_err(CameraError::RigFile)?)?;
            Ok(projector)
        };
        let projector = open_projector().map_err(|Failure(reason)| reason);
        Ok(Self {
            projector,
            sensor,
            listing,
            bursts: Bursts::new(Trigger::Software, Arc::clone(&options.cancel)),
        })
    }

    /// The projector's size, or why there is no projector.
    pub fn projector_size(&self) -> Result<Size, &str> {
        self.projector.as_ref().map(|projector| projector.size()).map_err(String::as_str)
    }

    pub fn project(&mut self, image: Option<&StillImage>) -> Result<(), CameraError> {
        let Ok(projector) = &mut self.projector else {
            return image.map_or(Ok(()), |_| Err(CameraError::NoProjector));
        };
        projector.dark()?;
        Ok(image.iter().try_for_each(|image| projector.show_image(image, STEADY).map(drop))?)
    }

    /// That of one frame.
    pub fn layout(&self) -> FrameLayout {
        layout_of(self.sensor.as_ref(), 1)
    }

    pub fn acquire(&mut self, acquisition: Acquisition, frames: &mut Frames) -> Result<(), CameraError> {
        let limits = self.sensor.limits()?;
        let time = acquisition.exposure_time().min(*limits.exposure.end()).max(*limits.exposure.start());
        let possible = Acquisition::new(time, acquisition.gain.min(limits.max_gain), 1.0);
        self.bursts.forget_failures();
        self.bursts.trigger_each(self.sensor.as_mut(), possible, frames, Ending::AtOnce, |_| Ok(()))
    }

    pub fn check_connected(&mut self) -> Result<(), CameraError> {
        if self.sensor.is_connected() {
            return Ok(());
        }
        Err(SensorError::Disconnected { serial_number: self.listing.serial().into() }.into())
    }
}
