//! Projectors: TI's DLP controllers over USB, and anything on a video output.

mod config;
mod defaults;
mod dlp;
mod error;
mod listing;
mod packing;
mod profile;
mod video;

pub use config::ProjectorConfig;
pub(crate) use config::check_gamma;
pub use defaults::default_patterns;
pub use dlp::DLPC350_SIZE;
pub(crate) use dlp::{DLPC350_MIRRORS, dlpc350_position};
pub use error::ProjectorError;
pub use listing::{ProjectorListing, list};
pub(crate) use packing::Packing;
pub(crate) use profile::Profile;

use std::time::Duration;

use crate::pattern::{Group, PatternSet, Size};

/// How long and how often frames are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// How long the camera must expose each frame.
    pub exposure: Duration,
    /// From the start of one frame to the start of the next.
    pub period: Duration,
}

/// Shows patterns. It is dark when opened, and goes dark when dropped.
pub trait Projector: Send {
    /// What and where it is, such as `DLPC900 at USB port 1-2`.
    fn name(&self) -> String;

    /// The space of pattern coordinates, whose pixels are square.
    fn size(&self) -> Size;

    /// Patterns that suit it, and tell the column.
    fn default_patterns(&self) -> Vec<Group>;

    /// Readies a sequence, sending only what has changed. `wanted.period` is the least that the
    /// camera needs between triggers.
    ///
    /// Returns the timing really used: raised to the device's minimum, and on a video output
    /// rounded to whole refresh periods.
    fn prepare(&mut self, patterns: &PatternSet, wanted: Timing) -> Result<Timing, ProjectorError>;

    /// Shows frames from `first_frame` on, and returns how many.
    ///
    /// A DLP controller takes only 0, starts the whole sequence once, and returns at once. A video
    /// output shows one frame, and returns when that has settled.
    fn show(&mut self, first_frame: usize) -> Result<usize, ProjectorError>;

    /// Turns the light off. The sequence stays prepared.
    fn dark(&mut self) -> Result<(), ProjectorError>;

    /// Whether it still answers. This is cheap, and does not disturb a sequence.
    fn is_connected(&mut self) -> bool;
}

/// Refuses patterns that were made for another projector.
fn check_size(projector: &dyn Projector, patterns: &PatternSet) -> Result<(), ProjectorError> {
    let (size, patterns) = (projector.size(), patterns.projector());
    if size == patterns {
        Ok(())
    } else {
        Err(ProjectorError::OtherSize { name: projector.name(), size, patterns })
    }
}
