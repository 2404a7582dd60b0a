use crate::calibration::CalibrationError;
use crate::cloud::Cloud;
use crate::compute::{ComputeError, VariableError};
use crate::decoder::DecodeError;
use crate::file::FileError;
use crate::plan::PlanError;
use crate::rig::CameraError;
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
    Decode(#[from] DecodeError),

    #[error(transparent)]
    Camera(#[from] CameraError),

    #[error(transparent)]
    Calibration(#[from] CalibrationError),

    #[error(transparent)]
    Plan(#[from] PlanError),
}

impl Error {
    /// The refused cloud, if this is a capture with the verdict `bad`. Its report says why.
    pub fn bad_capture(&self) -> Option<&Cloud> {
        match self {
            Self::Decode(DecodeError::BadCapture(cloud)) => Some(cloud),
            _ => None,
        }
    }

    /// The program's exit code: 1 for a bad capture, 2 for bad input, 3 for OpenCL, 4 for the camera or projector.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Decode(DecodeError::BadCapture(_)) => 1,
            Self::Decode(DecodeError::Compute(_)) => 3,
            Self::Camera(_) => 4,
            Self::File(_)
            | Self::Variable(_)
            | Self::Settings(_)
            | Self::Decode(_)
            | Self::Calibration(_)
            | Self::Plan(_) => 2,
        }
    }
}

impl From<ComputeError> for Error {
    fn from(error: ComputeError) -> Self {
        Self::Decode(error.into())
    }
}
