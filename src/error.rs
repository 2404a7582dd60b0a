use crate::calibration::CalibrationError;
use crate::camera::CameraError;
use crate::compute::{ComputeError, POOL_BUFFERS, VariableError};
use crate::frames::FrameLayout;
use crate::io::FileError;
use crate::pattern::Axis;
use crate::settings::SettingsError;

/// Anything that can go wrong between a camera and a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),

    #[error(transparent)]
    Variable(#[from] VariableError),

    #[error(transparent)]
    Settings(#[from] SettingsError),

    #[error(transparent)]
    Compute(#[from] ComputeError),

    #[error(transparent)]
    Camera(#[from] CameraError),

    #[error(transparent)]
    Calibration(#[from] CalibrationError),

    #[error(
        "there is no calibration, so only projector codes can be decoded (`slcam decode --codes`); \
         for points, name a calibration file under `calibration` in recording.yaml or the rig file"
    )]
    NoCalibration,

    #[error(
        "the patterns code only the projector's {0}, and with this baseline those hardly change \
         with depth; code the other axis, or check the calibration's `translation_m`"
    )]
    AxisBlindToDepth(Axis),

    #[error(
        "the camera describes its frames as {layout:?}; they need a supported size, 1 to 16 bits, 1 to 10 \
         acquisitions, and the patterns' {pattern_frames} frames"
    )]
    Layout { layout: FrameLayout, pattern_frames: usize },

    #[error(
        "the images of {POOL_BUFFERS} earlier captures are still in use; drop one, or copy what you keep"
    )]
    BuffersInUse,

    #[error("cannot start a thread: {0}; raise the limit on processes or memory")]
    Thread(std::io::Error),
}

impl Error {
    /// The program's exit code: 2 for bad input, 3 for OpenCL, 4 for the camera or projector.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::File(_)
            | Self::Variable(_)
            | Self::Settings(_)
            | Self::Calibration(_)
            | Self::NoCalibration
            | Self::AxisBlindToDepth(_)
            | Self::Layout { .. }
            | Self::BuffersInUse
            | Self::Thread(_) => 2,
            Self::Compute(_) => 3,
            Self::Camera(_) => 4,
        }
    }
}
