//! Image sensors: the camera half of a live rig, which knows nothing of patterns or projectors.
//!
//! Each kind of camera has a back end: a folder here, and a line in `BACK_ENDS`.

mod config;
mod error;
mod format;
#[cfg(feature = "aravis")]
mod genicam;
mod listing;
mod packing;
mod pair;
mod webcam;

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

pub use config::{CameraConfig, SecondCameraConfig, Trigger};
pub use error::SensorError;
pub use format::PixelFormat;
pub(crate) use listing::discover;
pub(crate) use listing::find;
pub use listing::{CameraListing, GIGE_VISION, list};
pub use packing::Packing;

use crate::frames::Frames;
use crate::geometry::Size;
use crate::settings::Acquisition;

/// An open camera that takes one frame for each trigger.
pub trait Sensor: Send {
    /// The size of its frames.
    fn size(&self) -> Size;

    /// That of a second camera's, if it is a pair of them.
    fn second_size(&self) -> Option<Size> {
        None
    }

    /// What its samples mean.
    fn format(&self) -> PixelFormat;

    /// The speed of its connection, if that is known.
    fn link_mbit_s(&self) -> Option<u32>;

    /// The exposures that it can give, and how fast.
    fn limits(&self) -> Result<SensorLimits, SensorError>;

    /// Sets the exposure time and the gain, and returns `wanted` as the camera rounded it. This is
    /// called before every burst, so it is cheap if nothing changes.
    fn set_exposure(&mut self, wanted: Acquisition) -> Result<Acquisition, SensorError>;

    /// Arms the camera to fill `planes` of `frames` in order, one for each trigger. `frames` must have
    /// this sensor's size and bit depth. Triggers will come about a `period` apart.
    fn start<'a>(
        &'a mut self,
        frames: Frames<'a>,
        planes: Range<usize>,
        period: Duration,
    ) -> Result<Box<dyn FrameStream + 'a>, SensorError>;

    /// Whether it still answers, and has kept its settings. If not, only opening it again helps.
    fn is_connected(&mut self) -> bool;

    /// The serial number of a pair's second camera, if that is the one that has gone.
    fn lost_second_camera(&mut self) -> Option<String> {
        None
    }

    /// The inputs that can trigger it, such as `Line1`.
    fn trigger_lines(&self) -> Vec<String> {
        Vec::new()
    }

    /// Each of its settings that can be read, with its value, for a report.
    fn features(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

/// A sensor while it is armed. Dropping this stops it, and no later stream gets this one's frames.
pub trait FrameStream {
    /// Starts the exposure of one frame, under [`Trigger::Software`].
    fn trigger(&mut self) -> Result<(), SensorError>;

    /// Waits for the next frame; `None` if it has not come within `timeout`. An intact frame is in
    /// its plane, and has been marked as [completed](Frames::completed). One more than there are planes counts as damaged.
    fn next_frame(&mut self, timeout: Duration) -> Option<Result<FrameMetadata, DamagedFrame>>;

    /// Stops taking triggers, and discards frames until none has come for the `quiet` time. A frame that is cut off
    /// may spoil the next stream.
    fn drain(&mut self, _quiet: Duration) {}
}

/// What a sensor can do.
#[derive(Clone, Debug)]
pub struct SensorLimits {
    /// The shortest and the longest exposure.
    pub exposure: RangeInclusive<Duration>,
    /// The highest gain, as a factor over the lowest.
    pub max_gain: f64,
    /// The time from the end of an exposure until the camera is sure to take another trigger.
    pub readout: Duration,
    /// By how much the time from a software trigger to its exposure varies.
    pub trigger_jitter: Duration,
}

/// What a camera says about a frame.
#[derive(Clone, Copy, Debug)]
pub struct FrameMetadata {
    /// Counts the frames that were exposed, so a gap means that one was lost.
    pub id: u64,
    /// On the camera's own clock; constant if it has none.
    pub timestamp_ns: u64,
    /// Whether that is only the time at which the host received it.
    pub is_host_time: bool,
}

impl FrameMetadata {
    /// Whether its id is the next after that of an `earlier` frame. GigE Vision's 16-bit ids skip zero.
    pub fn follows(&self, earlier: &Self) -> bool {
        self.id == earlier.id.wrapping_add(1) || (earlier.id == 0xffff && self.id == 1)
    }
}

/// A frame that arrived but cannot be used. It holds the reason.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DamagedFrame(pub String);

/// Finds and opens one kind of camera.
trait BackEnd {
    /// Whether it drives cameras of this [transport](CameraListing::transport).
    fn drives(&self, transport: &str) -> bool;

    /// The cameras that it sees, without opening any.
    fn discover(&self) -> Vec<CameraListing>;

    /// The speed of a camera's connection, even if the camera must be opened to tell it.
    fn ask_link_mbit_s(&self, listing: &CameraListing) -> Option<u32>;

    fn open(&self, listing: &CameraListing, config: &CameraConfig) -> Result<Box<dyn Sensor>, SensorError>;
}

const BACK_ENDS: &[&dyn BackEnd] = &[
    #[cfg(feature = "aravis")]
    &genicam::Aravis,
    &webcam::V4l2,
];

/// The version of the Aravis library, if this slcam was built with it.
pub fn aravis_version() -> Option<[u32; 3]> {
    #[cfg(feature = "aravis")]
    return Some(genicam::version());
    #[cfg(not(feature = "aravis"))]
    None
}

/// Takes control of a camera, and of the second one that its `config` may name, and sets them up.
pub(crate) fn open(listing: &CameraListing, config: &CameraConfig) -> Result<Box<dyn Sensor>, SensorError> {
    let Some(second) = &config.second else { return back_end_for(listing)?.open(listing, config) };
    let second_listing = find(Some(&second.serial_number), |_| true)?;
    // A trial opens both for software triggers first.
    let trigger =
        if config.trigger == Trigger::Software { Trigger::Software } else { second.config.trigger.clone() };
    let second_config = CameraConfig { trigger, ..second.config.clone() };
    let first = back_end_for(listing)?.open(listing, config)?;
    Ok(Box::new(pair::SensorPair::new(
        first,
        open(&second_listing, &second_config)?,
        second_listing.serial(),
    )?))
}

fn back_end_for(listing: &CameraListing) -> Result<&'static dyn BackEnd, SensorError> {
    let back_end = BACK_ENDS.iter().copied().find(|back_end| back_end.drives(listing.transport));
    back_end.ok_or_else(|| SensorError::NotBuilt { serial_number: listing.serial().into() })
}
