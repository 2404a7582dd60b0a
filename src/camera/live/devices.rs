//! A camera and a projector while both are connected, and the timing that they agree on.

use std::time::Duration;

use super::genicam::Sensor;
use super::listing::CameraListing;
use crate::camera::{CameraError, Exposure};
use crate::io::RigFile;
use crate::pattern::PatternSet;
use crate::projector::{Projector, Timing};

/// The projector comes first, so that it goes dark first.
pub(super) struct Devices {
    pub projector: Box<dyn Projector>,
    pub sensor: Sensor,
    pub summary: String,
    serial_number: String,
    /// One for each acquisition, once agreed.
    timings: Vec<Timing>,
}

impl Devices {
    pub fn open(listing: &CameraListing, file: &RigFile) -> Result<Self, CameraError> {
        let sensor = Sensor::open(listing, &file.camera)?;
        let projector = file.projector.open()?;
        let speed = sensor.link_mbit_s.map(|speed| format!(", {speed} Mbit/s")).unwrap_or_default();
        let CameraListing { model, transport, location, .. } = listing;
        let serial_number = listing.serial().to_owned();
        let summary =
            format!("{model} {serial_number} ({transport}, {location}{speed}) and {}", projector.name());
        Ok(Self { projector, sensor, summary, serial_number, timings: Vec::new() })
    }

    pub fn check(&mut self) -> Result<(), CameraError> {
        if !self.sensor.is_ready() {
            return Err(CameraError::Disconnected { serial_number: self.serial_number.clone() });
        }
        if !self.projector.is_connected() {
            return Err(CameraError::ProjectorDisconnected { name: self.projector.name() });
        }
        Ok(())
    }

    /// Settles each acquisition's timing, and returns the exposures that will really be used. The
    /// projector has the last word, since its grey levels are made over time. This also uploads
    /// the patterns, so that no capture waits for that.
    pub fn agree(&mut self, patterns: &PatternSet, file: &RigFile) -> Result<Vec<Exposure>, CameraError> {
        let readout = self.sensor.readout();
        let timing = |exposure: Duration| Timing {
            exposure,
            period: file.camera.frame_period.unwrap_or(exposure + readout),
        };
        let possible = |wanted: &Exposure| {
            self.projector.prepare(patterns, timing(wanted.time)).map(|it| timing(it.exposure))
        };
        self.timings = file.acquisitions.iter().map(possible).collect::<Result<_, _>>()?;
        let actual = |(index, wanted): (usize, &Exposure)| {
            Ok(Exposure { time: self.prepare(patterns, file, index)?.exposure, ..*wanted })
        };
        file.acquisitions.iter().enumerate().map(actual).collect()
    }

    /// Readies both devices for one of the agreed acquisitions.
    pub fn prepare(
        &mut self,
        patterns: &PatternSet,
        file: &RigFile,
        acquisition: usize,
    ) -> Result<Timing, CameraError> {
        let timing = self.projector.prepare(patterns, self.timings[acquisition])?;
        let exposure =
            self.sensor.set_exposure(timing.exposure, file.acquisitions[acquisition].gain, &file.camera)?;
        Ok(Timing { exposure, ..timing })
    }
}
