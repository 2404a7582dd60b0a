//! Projectors: TI's DLP controllers over USB, and anything on a video output.

mod config;
mod dlp;
mod error;
mod listing;
mod named_patterns;
mod packing;
mod pattern_images;
mod response;
mod still_image;
mod stripe_image;
mod video;

pub use config::ProjectorConfig;
pub use dlp::{DLPC350_SIZE, LedColour, LedConfig, Leds, LightEngine, is_light_left_on};
pub use error::ProjectorError;
pub use listing::{ProjectorListing, list};
pub use named_patterns::NamedPatterns;
pub use pattern_images::{pattern_images, write_dlpc350_images, write_pattern_images};
pub use response::ResponseCurve;
pub use still_image::{StillImage, StillImageError};
pub use video::Video;

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use self::packing::Packing;
use self::stripe_image::StripeImage;
use crate::geometry::Size;
use crate::pattern::PatternSet;

/// How long and how often frames are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// How long each frame is shown.
    pub exposure: Duration,
    /// From the start of one frame to the start of the next.
    pub period: Duration,
}

/// How a projector can show the patterns that it holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The shortest and the longest time for a frame.
    pub exposure: RangeInclusive<Duration>,
    /// That time is a whole multiple of this.
    pub exposure_step: Duration,
    /// How much longer than that the camera must expose, to be sure of all the light.
    pub exposure_margin: Duration,
    /// The least pause between frames, during which the camera may read out.
    pub dark_time: Duration,
    /// How long each frame takes to appear, after the camera has read the last one out.
    pub settling_time: Duration,
    /// The range of its brightness, where 1 is normal; `None` if it can only be on or off.
    pub brightness: Option<RangeInclusive<f64>>,
}

/// Shows patterns. It is dark when opened, and goes dark when dropped.
pub trait Projector: Send {
    /// What and where it is, such as `DLPC900 at USB port 1-2`.
    fn name(&self) -> String;

    /// The space of pattern coordinates, whose pixels are square.
    fn size(&self) -> Size;

    /// Takes the patterns of all later sequences, or says why it cannot show them.
    fn load(&mut self, patterns: &PatternSet) -> Result<Capabilities, ProjectorError>;

    /// Readies a sequence, sending only what has changed. `wanted.period` is the least that the
    /// camera needs between triggers. At a `brightness` of 0 the sequence runs unlit.
    ///
    /// Returns the timing really used: raised to the device's minimum, and on a video output
    /// rounded to whole refresh periods.
    fn prepare(&mut self, wanted: Timing, brightness: f64) -> Result<Timing, ProjectorError>;

    /// Shows frames from `first_frame` on, and returns how many.
    ///
    /// A DLP controller takes only 0, starts the whole sequence once, and returns at once. A video
    /// output shows one frame, and returns when that has settled.
    fn show(&mut self, first_frame: usize) -> Result<usize, ProjectorError>;

    /// Shows an image of its size until it goes dark or a sequence is prepared. A DLP controller repeats it with the
    /// `wanted` timing, and triggers the camera each time. Returns the timing really used.
    fn show_image(&mut self, _image: &StillImage, _wanted: Timing) -> Result<Timing, ProjectorError> {
        Err(ProjectorError::NoImages { name: self.name() })
    }

    /// Turns the light off, and returns when the scene is dark. The sequence stays prepared.
    fn dark(&mut self) -> Result<(), ProjectorError>;

    /// Lets it do what it must while unused. Call it now and then.
    fn rest(&mut self, _now: Instant) -> Result<(), ProjectorError> {
        Ok(())
    }

    /// Its LEDs, if it is a DLP controller.
    fn leds(&mut self) -> Option<&mut Leds> {
        None
    }

    /// Itself, if it is on a video output. Its latency and its response are then to be measured.
    fn video(&mut self) -> Option<&mut Video> {
        None
    }

    /// Whether it still answers. This is cheap, and does not disturb a sequence.
    fn is_connected(&mut self) -> bool;
}

/// Refuses patterns that were made for another projector.
fn check_size(projector: &dyn Projector, patterns: &PatternSet) -> Result<(), ProjectorError> {
    let size = projector.size();
    let patterns = patterns.projector();
    if size == patterns {
        Ok(())
    } else {
        Err(ProjectorError::OtherSize { name: projector.name(), size, patterns })
    }
}
