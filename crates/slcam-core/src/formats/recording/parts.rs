//! The files that make up a recording, found without opening its frames.

use std::path::{Path, PathBuf};

use super::frame_names::{FrameGlob, FrameNames};
use super::{FORMAT, RecordingFile, yaml_path};
use crate::file::{names, yaml};

#[derive(Debug)]
pub(crate) struct RecordingParts {
    pub yaml_path: PathBuf,
    /// The YAML file, the settings and every image.
    pub files: Vec<PathBuf>,
    pub calibration: Option<PathBuf>,
    globs: Vec<FrameGlob>,
}

impl RecordingParts {
    /// As many as can be found. Reading the recording will say what is wrong with it.
    pub fn of(path: &Path) -> Self {
        let yaml_path = yaml_path(path);
        let folder = yaml_path.with_file_name("");
        let mut parts =
            Self { files: vec![yaml_path.clone()], yaml_path, calibration: None, globs: Vec::new() };
        let Ok(file) = yaml::read::<RecordingFile>(&parts.yaml_path, FORMAT) else { return parts };
        parts.calibration = file.calibration.map(|name| names::find(&folder, &name));
        parts.files.extend(file.colour.map(|name| names::find(&folder, &name)));
        parts.files.extend(file.settings.map(|name| names::find(&folder, &name)));
        for names in file
            .acquisitions
            .into_iter()
            .flat_map(|entry| [Some(entry.frames), entry.second_frames])
            .flatten()
        {
            parts.files.extend(names.find(&folder).unwrap_or_default());
            if let FrameNames::Glob(pattern) = names {
                parts.globs.extend(FrameGlob::new(&folder, &pattern).ok());
            }
        }
        parts
    }

    /// Whether a new file at this real path would count as a frame.
    pub fn would_take(&self, real_path: &Path) -> bool {
        self.globs.iter().any(|glob| glob.would_take(real_path))
    }
}
