use crate::cloud::Cloud;
use crate::compute::{ComputeError, Fault, POOL_BUFFERS};
use crate::frames::FrameLayout;
use crate::geometry::{Axis, RigMismatch};
use crate::settings::SettingsError;

/// Why frames gave no cloud.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum DecodeError {
    #[error(transparent)]
    Compute(#[from] ComputeError),

    #[error(transparent)]
    Settings(#[from] SettingsError),

    /// The cloud is for finding the cause: its report and its images of reasons and colour can be trusted.
    #[error("{}", .0.report)]
    BadCapture(Box<Cloud>),

    #[error("the calibration {0}")]
    OtherSize(#[from] RigMismatch),

    #[error("the decoder holds no frames; load or capture some first, and again after a device has failed")]
    NoFrames,

    #[error("the box of the region of interest cannot be placed: {0}")]
    NoCameraPose(String),

    #[error("the recording holds {found} bytes of frames, but its layout needs {needed}")]
    FrameBytes { found: usize, needed: usize },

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
        "there are {} acquisitions of {} frames of {} in {} bits; there must be 1 to 10 of the patterns' \
         {pattern_frames} frames, of a supported size and in 1 to 16 bits",
        layout.acquisitions, layout.frames, layout.size, layout.bit_depth
    )]
    Layout { layout: FrameLayout, pattern_frames: usize },

    #[error(
        "the images of {POOL_BUFFERS} earlier captures are still in use; drop one, or copy what you keep"
    )]
    BuffersInUse,

    #[error("cannot start a thread: {0}; raise the limit on processes or memory")]
    Thread(std::io::Error),
}

impl DecodeError {
    /// Whether it would help if the images of earlier captures were dropped.
    pub(crate) fn lacks_buffer(&self) -> bool {
        match self {
            Self::BuffersInUse => true,
            Self::Compute(error) => {
                error.failures.iter().any(|failure| matches!(failure.fault, Fault::HostMemory { .. }))
            }
            _ => false,
        }
    }
}
