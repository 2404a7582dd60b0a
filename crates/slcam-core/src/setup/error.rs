use crate::Error;

/// Why a step of setting a rig up failed. The next one can be tried.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SetupError {
    #[error(transparent)]
    Failed(Error),

    #[error("{0}")]
    NotConnected(String),

    #[error("this camera has no rig file yet; try the rig, and then write one")]
    NoRigFile,

    #[error("this needs a real rig")]
    NotLive,

    #[error("the trial has proposed no rig file")]
    NoProposal,

    #[error("there is no capture yet")]
    NoCapture,

    #[error("the capture is bad, so it has no cloud")]
    NoCloud,

    #[error("the image has no pixel at column {0} and row {1}")]
    NoPixel(u32, u32),

    #[error("there are too few points there to fit a plane; choose a surface, or a larger radius")]
    NoPlane,

    #[error("no calibration is in progress")]
    NoGuide,

    #[error("a calibration is in progress; save it or cancel it first")]
    Calibrating,

    #[error("there is no result to save; solve first")]
    NoResult,
}

impl<E: Into<Error>> From<E> for SetupError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}
