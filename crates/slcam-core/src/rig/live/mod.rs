//! A real rig: a [sensor] and a projector, as their rig file describes them.

mod acquisitions;
mod burst;
mod burst_check;
mod bursts;
mod capture;
mod devices;
mod led_polarity;
mod light_lock;
mod pacing;
mod rig;
mod samples;
#[cfg(test)]
mod tests;
mod try_rig;
mod video_response;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use self::devices::Devices;
use self::rig::LiveRig;
pub(crate) use self::try_rig::{BareRig, try_rig};
pub use self::try_rig::{Step, TrialReport};
use super::{Camera, CameraError, Purpose, RigFile};
use crate::file::FileError;
use crate::sensor::{self, CameraListing, SensorError};
use crate::warn_once::WarnOnce;

const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const SEARCH_INTERVAL: Duration = Duration::from_millis(250);

/// Which rig to open.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LiveOptions {
    /// The camera's serial number; one leading `:` is dropped. Without one, the only camera.
    pub serial_number: Option<String>,
    /// The rig file. Without one, it is [found](RigFile::locate) by the serial number.
    pub rig_file: Option<PathBuf>,
    /// What the rig is opened for.
    pub purpose: Purpose,
    /// How long to wait for an absent camera.
    pub wait: Duration,
    /// Set this to end any wait or burst at once, with the light off.
    pub cancel: Arc<AtomicBool>,
}

/// Why a rig cannot be opened.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OpenError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Camera(#[from] CameraError),
}

/// Finds the camera, then reads its rig file, then connects to it and to the projector.
pub(crate) fn open(options: &LiveOptions) -> Result<Box<dyn Camera>, OpenError> {
    // A mistake in the file must not hide behind an absent camera.
    if let Some(path) =
        RigFile::known_in_advance(options.serial_number.as_deref(), options.rig_file.as_deref())
    {
        RigFile::read_for(&path, options.purpose)?;
    }
    let listing = wait_for_camera(options)?;
    let path = RigFile::locate(listing.serial(), options.rig_file.as_deref())?;
    let file = RigFile::read_for(&path, options.purpose)?;
    if let Some(second) = &file.camera.second {
        wait_for_camera(&LiveOptions {
            serial_number: Some(second.serial_number.clone()),
            ..options.clone()
        })?;
    }
    let devices = Devices::open(listing, &file)?;
    Ok(Box::new(LiveRig::new(devices, Box::new(reopen), file, Arc::clone(&options.cancel))?))
}

fn wait_for_camera(options: &LiveOptions) -> Result<CameraListing, CameraError> {
    let start = Instant::now();
    let mut warned = WarnOnce::default();
    loop {
        // While a camera may yet come, a webcam must not be taken in its place.
        let may_take_any = options.rig_file.is_some() && start.elapsed() >= options.wait;
        let is_eligible =
            |webcam: &CameraListing| may_take_any || RigFile::locate(webcam.serial(), None).is_ok();
        match sensor::find(options.serial_number.as_deref(), is_eligible) {
            // Permission, too, may come a moment after the device does.
            Err(error @ (SensorError::NotFound { .. } | SensorError::NoPermission { .. }))
                if start.elapsed() < options.wait =>
            {
                warned.warn(&format!("{error}; waiting up to {:?}", options.wait));
                check_cancel(&options.cancel)?;
                std::thread::sleep(SEARCH_INTERVAL);
            }
            result => return Ok(result?),
        }
    }
}

/// Searches for the camera anew, since its address may have changed while it was away.
fn reopen(serial_number: &str, file: &RigFile) -> Result<Devices, CameraError> {
    match sensor::find(Some(serial_number), |_| true) {
        Ok(listing) => Devices::open(listing, file),
        Err(SensorError::NotFound { .. }) => {
            Err(SensorError::Disconnected { serial_number: serial_number.into() }.into())
        }
        Err(error) => Err(error.into()),
    }
}

fn check_cancel(cancel: &AtomicBool) -> Result<(), CameraError> {
    if cancel.load(Ordering::Relaxed) { Err(CameraError::Cancelled) } else { Ok(()) }
}

/// Sleeps, unless it is cancelled.
fn pause(time: Duration, cancel: &AtomicBool) -> Result<(), CameraError> {
    let end = Instant::now() + time;
    loop {
        check_cancel(cancel)?;
        match end.saturating_duration_since(Instant::now()) {
            Duration::ZERO => return Ok(()),
            left => std::thread::sleep(left.min(CANCEL_CHECK_INTERVAL)),
        }
    }
}
