use std::path::PathBuf;
use std::time::Duration;

use crate::Error;
use crate::calibration::CalibrationError;
use crate::cloud::Cloud;
use crate::decoder::DecodeError;
use crate::file::FileError;
use crate::projector::ProjectorError;
use crate::settings::SettingsError;

/// Why a request to a driver failed. The driver can take the next one.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum DriverError {
    #[error(transparent)]
    Failed(#[from] Error),

    #[error("{name} is {value}; it must be {rule}")]
    Argument { name: &'static str, value: String, rule: String },

    #[error("no hand-eye calibration has been started")]
    HandEyeNotStarted,

    #[error("no correction has been started")]
    CorrectionNotStarted,

    #[error("{} now holds another calibration than the one in use; restart to use it", .0.display())]
    CalibrationReplaced(PathBuf),

    #[error(
        "TF gave no new pose of {frame:?} in {base:?} within {patience:?}; check the names, and that the robot publishes its state"
    )]
    NoTransform { base: String, frame: String, patience: Duration },

    #[error("the robot moved by {mm:.2} mm and {deg:.3} degrees during the scan; let it come to rest first")]
    RobotMoved { mm: f64, deg: f64 },

    #[error("the accuracy check failed: {0}")]
    CheckFailed(String),

    #[error("there is no capture to save: none has been taken, or the last one failed before it was judged")]
    NoCapture,

    #[error(
        "the last capture is bad, so it has no cloud; save it as a recording, to a path that ends in a slash"
    )]
    NoCloud,

    #[error(
        "TF gave no pose of {frame:?} in {base:?} for the time {time:.3?}; check the names, and that the robot and the camera's hand-eye result are published"
    )]
    NoTransformThen { base: String, frame: String, time: Duration },

    #[error("no image is being projected")]
    NotProjecting,

    #[error("the caller hung up before its turn")]
    CallerGone,

    #[error("the driver is stopping")]
    Stopped,
}

impl DriverError {
    /// As [`Error::bad_capture`].
    pub fn bad_capture(&self) -> Option<&Cloud> {
        match self {
            Self::Failed(error) => error.bad_capture(),
            _ => None,
        }
    }

    /// The message for a client, who may name any file but need not be allowed to read it.
    pub fn unquoted(&self) -> String {
        match self {
            Self::Failed(Error::File(error)) => error.unquoted(),
            error => error.to_string(),
        }
    }

    /// An argument that breaks a rule. The rule completes "it must be".
    pub fn argument(name: &'static str, value: impl ToString, rule: impl ToString) -> Self {
        Self::Argument { name, value: value.to_string(), rule: rule.to_string() }
    }
}

impl From<CalibrationError> for DriverError {
    fn from(error: CalibrationError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<DecodeError> for DriverError {
    fn from(error: DecodeError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<FileError> for DriverError {
    fn from(error: FileError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<ProjectorError> for DriverError {
    fn from(error: ProjectorError) -> Self {
        Self::Failed(Error::Camera(error.into()))
    }
}

impl From<SettingsError> for DriverError {
    fn from(error: SettingsError) -> Self {
        Self::Failed(error.into())
    }
}
