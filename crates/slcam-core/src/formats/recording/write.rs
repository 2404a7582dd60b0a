//! Saves a recording as a new folder, which appears whole or not at all.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use rayon::prelude::*;

use super::error::RecordingError;
use super::frame_names::FrameNames;
use super::{AcquisitionEntry, FILE_NAME, FORMAT, RecordingFile, Stamp};
use crate::file::{FileError, Problem, whole_file, yaml};
use crate::formats::{calibration, write_report};
use crate::frames::{FrameLayout, Outcome, Recording};
use crate::pattern::Group;

pub(super) const CALIBRATION_NAME: &str = "calibration.yaml";
pub(super) const COLOUR_NAME: &str = "colour.png";
pub(super) const SETTINGS_NAME: &str = "settings.yaml";
pub(super) const REPORT_NAME: &str = "report.json";

impl Recording {
    /// Fails unless [`Self::write`] could make `folder`: it must be absent or empty, in a place that can be written.
    pub fn check_destination(folder: &Path) -> Result<(), FileError> {
        let failed = |error| Problem::Write(error).at(folder);
        let target = std::path::absolute(whole_file::real_path(folder)).map_err(failed)?;
        let parent = target.ancestors().skip(1).find(|parent| parent.exists()).unwrap_or(&target);
        match target.read_dir().map(|mut entries| entries.next().is_none()) {
            Ok(true) if device_of(&target) != device_of(parent) => {
                return Err(RecordingError::MountPoint.at(folder));
            }
            Ok(true) => {}
            Ok(false) => return Err(RecordingError::FolderInUse.at(folder)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(failed(error)),
        }
        draft_folder(parent).map(drop).map_err(failed)
    }

    /// Saves the frames without loss, with the calibration and the settings, so that a replay gives the same cloud.
    pub fn write(&self, folder: &Path) -> Result<(), FileError> {
        self.write_with(folder, None, |_| Ok(()))
    }

    /// The same, with what became of the capture. `finish` is given the folder before that has its name.
    pub fn write_with(
        &self,
        folder: &Path,
        outcome: Option<&Outcome>,
        finish: impl FnOnce(&Path) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        Self::check_destination(folder)?;
        let failed = |error| Problem::Write(error).at(folder);
        let target = whole_file::real_path(folder);
        let parent = whole_file::folder_of(&target);
        std::fs::create_dir_all(parent).map_err(failed)?;
        let draft = draft_folder(parent).map_err(failed)?;
        if let Ok(empty_folder) = target.metadata() {
            std::fs::set_permissions(draft.path(), empty_folder.permissions()).map_err(failed)?;
        }
        self.write_files(draft.path(), outcome)
            .and_then(|()| finish(draft.path()))
            .map_err(|error| FileError { path: folder.into(), ..error })?;
        // The names must be on the disk before the folder is, or a power cut could leave it empty.
        std::fs::File::open(draft.path()).and_then(|folder| folder.sync_all()).map_err(failed)?;
        std::fs::rename(draft.path(), target).map_err(failed)
    }

    fn write_files(&self, folder: &Path, outcome: Option<&Outcome>) -> Result<(), FileError> {
        let rig = &self.rig_info;
        let layout = &rig.layout;
        let first_colour = layout.first_colour_plane();
        self.write_frames(folder, "frame")?;
        self.of_second_camera().iter().try_for_each(|second| second.write_frames(folder, "second"))?;
        if layout.colour {
            self.write_image(&folder.join(COLOUR_NAME), &[0, 1, 2].map(|channel| first_colour + channel))?;
        }
        if let Some(calibration) = &rig.calibration {
            calibration::write_calibration(&folder.join(CALIBRATION_NAME), calibration)?;
        }
        if let Some(settings) = &self.settings {
            whole_file::write(&folder.join(SETTINGS_NAME), |out| {
                out.write_all(settings.to_yaml().as_bytes())
            })?;
        }
        if let Some(outcome) = outcome {
            write_report(&folder.join(REPORT_NAME), &outcome.report)?;
        }
        let acquisition = |index: usize| AcquisitionEntry {
            frames: FrameNames::Glob(format!("frame_{index}_*.png")),
            second_frames: layout.second_size.map(|_| FrameNames::Glob(format!("second_{index}_*.png"))),
            exposure_time_us: rig.acquisitions.get(index).map(|known| known.exposure_time_us.into()),
            gain: rig.acquisitions.get(index).map(|known| known.gain),
            brightness: rig
                .acquisitions
                .get(index)
                .map(|known| known.brightness)
                .filter(|&brightness| brightness != 1.0),
        };
        let fits_format_1 = layout.second_size.is_none()
            && self.settings.is_none()
            && outcome.is_none()
            && rig.patterns.groups().iter().all(Group::fits_format_1);
        let file = RecordingFile {
            format: if fits_format_1 { 1 } else { FORMAT },
            serial_number: Some(rig.serial_number.clone()),
            model: Some(rig.model.clone()),
            calibration: rig.calibration.as_ref().map(|_| PathBuf::from(CALIBRATION_NAME)),
            bit_depth: Some(layout.bit_depth),
            colour: layout.colour.then(|| COLOUR_NAME.into()),
            orientation_tag: None,
            settings: self.settings.as_ref().map(|_| SETTINGS_NAME.into()),
            stamp: outcome
                .map(|Outcome { stamp, .. }| Stamp { sec: stamp.as_secs(), nanosec: stamp.subsec_nanos() }),
            verdict: outcome.map(|outcome| outcome.report.verdict.to_string()),
            projector: rig.patterns.projector(),
            patterns: rig.patterns.groups().into(),
            acquisitions: (0..layout.acquisitions).map(acquisition).collect(),
        };
        yaml::write(&folder.join(FILE_NAME), &file)
    }

    fn write_frames(&self, folder: &Path, stem: &str) -> Result<(), FileError> {
        let layout = &self.rig_info.layout;
        let name =
            |plane: usize| format!("{stem}_{}_{:03}.png", plane / layout.frames, plane % layout.frames);
        (0..layout.first_colour_plane())
            .into_par_iter()
            .try_for_each(|plane| self.write_image(&folder.join(name(plane)), &[plane]))
    }

    /// One plane as grey, or three as colour.
    fn write_image(&self, path: &Path, planes: &[usize]) -> Result<(), FileError> {
        let layout: &FrameLayout = &self.rig_info.layout;
        let sample_bytes = layout.sample_bytes();
        let sample = |plane: usize, pixel: usize| {
            &self.frames[(plane * layout.plane_stride() + pixel) * sample_bytes..][..sample_bytes]
        };
        let pixels = (0..layout.size.pixels())
            .flat_map(|pixel| planes.iter().flat_map(move |&plane| sample(plane, pixel)));
        let kind = match (planes.len(), sample_bytes) {
            (1, 1) => ExtendedColorType::L8,
            (1, _) => ExtendedColorType::L16,
            (_, 1) => ExtendedColorType::Rgb8,
            _ => ExtendedColorType::Rgb16,
        };
        let bytes: Vec<u8> = pixels.copied().collect();
        whole_file::write(path, |out| {
            // Of the filters that compress, only this one can be undone with vectors.
            PngEncoder::new_with_quality(out, CompressionType::Fast, FilterType::Up)
                .write_image(&bytes, layout.size.width, layout.size.height, kind)
                .map_err(io::Error::other)
        })
    }
}

/// A hidden folder in `parent`, which is deleted when it is dropped.
pub(super) fn draft_folder(parent: &Path) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(".slcam-").permissions(Permissions::from_mode(0o777)).tempdir_in(parent)
}

fn device_of(path: &Path) -> Option<u64> {
    Some(path.metadata().ok()?.dev())
}
