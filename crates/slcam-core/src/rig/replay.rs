use std::path::Path;
use std::time::SystemTime;

use super::{Camera, CameraError};
use crate::file::FileError;
use crate::frames::{Frames, Recording, RigInfo};
use crate::projector::StillImage;
use crate::settings::Settings;

/// A camera that gives a recording's frames on every capture, stamped with the present time.
pub struct Replay {
    recording: Recording,
    /// A program that projects can be rehearsed, though the frames stay as they were recorded.
    is_projecting: bool,
}

impl Replay {
    /// Reads the recording in a folder, or the one that a YAML file describes.
    ///
    /// # Errors
    /// If a file is missing or unreadable, or the frames do not fit their description.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Recording::read(path.as_ref()).map(Self::from)
    }
}

impl From<Recording> for Replay {
    fn from(recording: Recording) -> Self {
        Self { recording, is_projecting: false }
    }
}

impl Camera for Replay {
    fn rig_info(&self) -> &RigInfo {
        &self.recording.rig_info
    }

    fn settings(&self) -> Option<&Settings> {
        self.recording.settings.as_ref()
    }

    fn project(&mut self, image: Option<StillImage>) -> Result<(), CameraError> {
        self.is_projecting = image.is_some();
        Ok(())
    }

    fn is_projecting(&self) -> bool {
        self.is_projecting
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        if !frames.hold_last_capture() {
            frames.bytes_mut().copy_from_slice(&self.recording.frames);
        }
        Ok(SystemTime::now())
    }
}
