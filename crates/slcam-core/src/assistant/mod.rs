//! Chooses the acquisitions for a scene, from a few probe captures.
//!
//! ```
//! use std::time::Duration;
//!
//! use slcam_core::assistant::{AmbientLight, suggest};
//! use slcam_core::geometry::Size;
//! use slcam_core::rig::simulator::{Rig, Scene, Simulator};
//!
//! let mut camera = Simulator::new(Rig::with_camera(Size::new(160, 100)), Scene::bin())?;
//! let acquisitions = suggest(&mut camera, Duration::from_secs(2), AmbientLight::Hz50)?;
//! assert!(acquisitions.len() > 1);
//! assert!(acquisitions.iter().all(|acquisition| acquisition.exposure_time_us % 10_000 == 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod candidates;
mod choice;
mod probes;
mod sample;

use std::time::Duration;

use self::candidates::Candidates;
use self::probes::ProbeCaptures;
use crate::frames::Recording;
use crate::rig::{Camera, CameraError};
use crate::settings::Acquisition;

/// The times that a front end lets its users allow for a capture.
pub const CAPTURE_TIMES_S: std::ops::RangeInclusive<f64> = 0.2..=10.0;

/// How the light in the room varies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AmbientLight {
    /// Not at all, or there is little of it.
    #[default]
    Steady,
    /// Lamps on 50 Hz mains.
    Hz50,
    /// Lamps on 60 Hz mains.
    Hz60,
}

impl AmbientLight {
    /// Lamps flicker at twice the mains' frequency.
    fn flicker_period(self) -> Option<Duration> {
        match self {
            Self::Steady => None,
            Self::Hz50 => Some(Duration::from_secs(1) / 100),
            Self::Hz60 => Some(Duration::from_secs(1) / 120),
        }
    }
}

/// The fewest acquisitions that cover the scene within `max_capture_time`, darkest first. There is
/// always one, even if it takes longer. The camera is left with the acquisitions that it had.
///
/// A camera that cannot choose its exposure, such as a replay, is judged by the frames that it gives.
///
/// # Errors
/// If the camera fails, or sees no patterns at any exposure.
pub fn suggest(
    camera: &mut dyn Camera,
    max_capture_time: Duration,
    ambient_light: AmbientLight,
) -> Result<Vec<Acquisition>, CameraError> {
    suggest_within(camera, max_capture_time, ambient_light, |_| true, |_| Ok(Vec::new()))
}

/// As [`suggest`], for a region of interest. It `may_show` some pixels, and `reasons_in` gives each pixel's
/// [`Reason`](crate::verdict::Reason) in a probe capture, which tells those whose points lie outside it.
pub(crate) fn suggest_within<E: From<CameraError>>(
    camera: &mut dyn Camera,
    max_capture_time: Duration,
    ambient_light: AmbientLight,
    may_show: impl Fn(usize) -> bool,
    reasons_in: impl FnMut(&Recording) -> Result<Vec<u8>, E>,
) -> Result<Vec<Acquisition>, E> {
    let before = camera.rig_info().acquisitions.clone();
    let frames = camera.rig_info().layout.frames;
    let candidates = Candidates::new(camera.limits().unwrap_or_default(), ambient_light, frames);
    let probes = ProbeCaptures::take(camera, &candidates, may_show, reasons_in);
    let restored = camera.set_acquisitions(&before);
    let mut chosen = choice::choose(&probes?, &candidates, max_capture_time)?;
    restored?;
    chosen.sort_by(|left, right| left.relative_exposure().total_cmp(&right.relative_exposure()));
    Ok(chosen)
}
