//! A camera and a projector as one [`Camera`]: connecting, retrying, and connecting again.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

use super::burst::{Burst, Spoilt};
use super::devices::Devices;
use super::light_lock::LightLock;
use super::listing::{self, CameraListing};
use crate::Error;
use crate::camera::{Camera, CameraError, Description, Link};
use crate::frames::{FrameLayout, Frames};
use crate::io::RigFile;
use crate::projector::ProjectorConfig;

/// Tries at one acquisition before the capture fails.
const TRIES: usize = 3;

pub(super) struct Rig {
    description: Description,
    file: RigFile,
    /// Gone while either device is.
    devices: Option<Devices>,
    retries: u64,
    cancel: Arc<AtomicBool>,
}

impl Rig {
    pub fn open(listing: &CameraListing, file: RigFile, cancel: Arc<AtomicBool>) -> Result<Self, Error> {
        let mut devices = Devices::open(listing, &file)?;
        let (sensor, projector) = (&devices.sensor, &devices.projector);
        let patterns = file.patterns(projector.size(), || projector.default_patterns())?;
        let mut description = Description {
            serial_number: listing.serial().into(),
            model: listing.model.clone(),
            layout: FrameLayout {
                size: sensor.size,
                bit_depth: sensor.format.bit_depth,
                frames: patterns.frame_count(),
                acquisitions: file.acquisitions.len(),
                colour: sensor.format.mosaic.is_some(),
            },
            calibration: file.calibration(sensor.size, projector.size())?,
            patterns,
            exposures: Vec::new(),
        };
        description.exposures = devices.agree(&description.patterns, &file)?;
        log::info!("connected to {}", devices.summary);
        Ok(Self { description, file, devices: Some(devices), retries: 0, cancel })
    }

    /// The devices, after connecting again if they have been away.
    fn connect(&mut self) -> Result<Devices, CameraError> {
        if let Some(mut devices) = self.devices.take() {
            match devices.check() {
                Ok(()) => return Ok(devices),
                Err(error) => log::warn!("{error}"),
            }
        }
        let Description { serial_number, layout, patterns, .. } = &self.description;
        let listing =
            listing::choose(listing::discover(), Some(serial_number)).map_err(|error| match error {
                CameraError::NotFound { .. } => {
                    CameraError::Disconnected { serial_number: serial_number.clone() }
                }
                error => error,
            })?;
        let mut devices = Devices::open(&listing, &self.file)?;
        let (sensor, projector) = (&devices.sensor, devices.projector.size());
        if (sensor.size, sensor.format.bit_depth, projector)
            != (layout.size, layout.bit_depth, patterns.projector())
        {
            return Err(CameraError::Failed {
                serial_number: serial_number.clone(),
                action: "go on".into(),
                reason: format!(
                    "the rig came back changed, with a camera of {} and a projector of {projector}; restart",
                    sensor.size
                ),
            });
        }
        devices.agree(patterns, &self.file)?;
        log::info!("connected again to {}", devices.summary);
        Ok(devices)
    }

    fn acquire_with(
        &mut self,
        devices: &mut Devices,
        frames: &mut Frames,
    ) -> Result<SystemTime, CameraError> {
        let turn =
            self.file.light_lock.as_deref().map(|name| LightLock::take(name, &self.cancel)).transpose()?;
        let count = self.description.layout.frames;
        let mut stamp = None;
        for index in 0..self.description.layout.acquisitions {
            let timing = devices.prepare(&self.description.patterns, &self.file, index)?;
            for tries in 1.. {
                let start = SystemTime::now();
                let Devices { sensor, projector, .. } = devices;
                let mut burst = Burst {
                    sensor,
                    projector: projector.as_mut(),
                    trigger: &self.file.camera.trigger,
                    timing,
                    cancel: &self.cancel,
                };
                let reason = match burst.run(frames, index * count..(index + 1) * count) {
                    Ok(()) => {
                        stamp.get_or_insert(start);
                        break;
                    }
                    Err(Spoilt::Device(error)) => return Err(error),
                    Err(Spoilt::Frames(reason)) => reason,
                };
                if tries == TRIES || devices.check().is_err() {
                    return Err(CameraError::BadBurst { tries, reason });
                }
                self.retries += 1;
                log::warn!("{reason}; taking the burst again");
            }
        }
        if let (Some(_), ProjectorConfig::Video { settle_ms, .. }) = (&turn, &self.file.projector) {
            // The last pattern stays on the scene for as long as any other took to appear.
            std::thread::sleep(Duration::from_secs_f64(settle_ms / 1e3));
        }
        Ok(stamp.unwrap_or_else(SystemTime::now))
    }
}

impl Camera for Rig {
    fn description(&self) -> &Description {
        &self.description
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        let mut devices = self.connect()?;
        let result = self.acquire_with(&mut devices, frames);
        if result.is_err() {
            // An unplugged device shows first as some lesser fault.
            devices.check()?;
        } else if let Some(mosaic) = devices.sensor.format.mosaic {
            let Description { layout, patterns, .. } = &self.description;
            let planes_of =
                |acquisition| patterns.colour_frames().map(move |frame| acquisition * layout.frames + frame);
            mosaic.fill_colour(frames, &(0..layout.acquisitions).flat_map(planes_of).collect::<Vec<_>>());
        }
        self.devices = Some(devices);
        result
    }

    fn link(&self) -> Link {
        let summary = self.devices.as_ref().map(|it| it.summary.clone());
        Link {
            connected: summary.is_some(),
            summary: summary.unwrap_or_else(|| "disconnected".into()),
            retries: self.retries,
        }
    }

    fn keep_connected(&mut self) -> Result<(), CameraError> {
        self.devices = Some(self.connect()?);
        Ok(())
    }
}
