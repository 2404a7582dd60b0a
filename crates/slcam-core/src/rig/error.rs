use std::path::PathBuf;

use crate::file::FileError;
use crate::geometry::Size;
use crate::projector::ProjectorError;
use crate::sensor::SensorError;
use crate::settings::Settings;

/// Why a rig gave no frames.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum CameraError {
    #[error("the projector ({name}) is disconnected; check its cable and power")]
    ProjectorDisconnected { name: String },

    #[error("no whole burst in {tries} tries: {reason}")]
    InvalidBurst { tries: usize, reason: String },

    #[error(
        "cannot measure the projector, because the picture's brightness changes by itself; turn off the camera's \
         automatic exposure and the projector's dynamic contrast, and keep the scene and its lamps steady"
    )]
    UnsteadyPicture,

    #[error("cannot take the light lock {}: {reason}", path.display())]
    LightLock { path: PathBuf, reason: String },

    #[error("a capture cannot have {count} acquisitions; use {} at most", Settings::MAX_ACQUISITIONS)]
    TooManyAcquisitions { count: usize },

    #[error(
        "the trial exposures show no patterns; check that the projector lights what the camera sees, and any region of interest"
    )]
    NoPatternsSeen,

    #[error("the simulator cannot place its scene: {0}")]
    NoPose(String),

    #[error("this camera cannot show an image")]
    NoProjector,

    #[error("the image has {found} pixels, but the projector has {needed}")]
    ImageSize { found: Size, needed: Size },

    #[error(transparent)]
    RigFile(FileError),

    #[error("the capture was cancelled")]
    Cancelled,

    #[error(transparent)]
    Sensor(#[from] SensorError),

    #[error(transparent)]
    Projector(#[from] ProjectorError),
}
