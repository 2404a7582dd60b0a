//! A recording: `recording.yaml` and the frames that it names.

mod error;
mod frame_files;
mod frame_names;
mod history;
mod image_file;
mod jpeg;
mod parts;
mod replace;
mod tiff;
mod write;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::error::RecordingError;
use self::frame_files::FrameFiles;
use self::frame_names::FrameNames;
pub use self::history::History;
use self::image_file::OrientationTag;
pub(crate) use self::jpeg::StrictJpegDecoder;
pub(crate) use self::parts::RecordingParts;
use crate::file::{FileError, Problem, names, yaml};
use crate::formats::read_calibration;
use crate::frames::{FrameLayout, Recording, RigInfo};
use crate::geometry::{Calibration, RigMismatch, Size};
use crate::pattern::{Group, PatternSet};
use crate::settings::{Acquisition, Scope, Settings, read_settings};

/// Format 2 added the second camera, more codings, and what became of the capture.
const FORMAT: u32 = 2;
const FILE_NAME: &str = "recording.yaml";

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct RecordingFile {
    pub format: u32,
    pub serial_number: Option<String>,
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<PathBuf>,
    pub bit_depth: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub colour: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orientation_tag: Option<OrientationTag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<String>,
    pub projector: Size,
    pub patterns: Vec<Group>,
    pub acquisitions: Vec<AcquisitionEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Stamp {
    sec: u64,
    nanosec: u32,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct AcquisitionEntry {
    pub frames: FrameNames,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_frames: Option<FrameNames>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exposure_time_us: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brightness: Option<f64>,
}

/// What to read in place of a recording's own parts.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    /// Another calibration file, or none at all. The one that the recording names then need not exist.
    pub calibration: Option<Option<&'a Path>>,
    /// Only these acquisitions, counted from 0. With none, all.
    pub acquisitions: &'a [usize],
    /// Whether its settings are left unread.
    pub ignores_settings: bool,
}

/// A recording whose frames are yet to be read, so that other work can go on meanwhile.
pub struct OpenRecording {
    rig_info: RigInfo,
    settings: Option<Settings>,
    files: FrameFiles,
    second_files: Option<FrameFiles>,
    memory: Vec<u8>,
}

impl Recording {
    /// Reads a recording from its folder, or from its YAML file.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        OpenRecording::new(path, ReadOptions::default())?.read()
    }

    /// As [`Self::read`], with this calibration file or none. The one that it names need not exist.
    pub fn read_with(path: &Path, calibration: Option<&Path>) -> Result<Self, FileError> {
        OpenRecording::new(path, ReadOptions { calibration: Some(calibration), ..ReadOptions::default() })?
            .read()
    }

    /// The same frames with another calibration of their rig.
    pub fn with_calibration(mut self, calibration: &Calibration) -> Result<Self, RigMismatch> {
        self.rig_info.check_calibration(calibration)?;
        self.rig_info.calibration = Some(calibration.clone());
        Ok(self)
    }
}

impl OpenRecording {
    /// Checks all of a recording but its pixels. `path` is as for [`Recording::read`].
    pub fn new(path: &Path, options: ReadOptions) -> Result<Self, FileError> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path.is_file() && (extension == "zfc" || extension == "zdf") {
            return Err(RecordingError::ZividFile.at(path));
        }
        let yaml_path = yaml_path(path);
        if matches!(yaml_path.try_exists(), Ok(false)) {
            return Err(RecordingError::NotFound.at(&yaml_path));
        }
        let folder = yaml_path.parent().unwrap_or(path);
        let mut file: RecordingFile = yaml::read(&yaml_path, FORMAT)?;
        let in_yaml = |problem: Problem| problem.at(&yaml_path);

        file.check_values().and_then(|()| file.keep_acquisitions(options.acquisitions)).map_err(in_yaml)?;
        let patterns = PatternSet::new(file.projector, file.patterns)
            .map_err(|error| in_yaml(Problem::content(error)))?;
        let (mut frame_paths, mut second_paths) = (Vec::new(), Vec::new());
        for (index, acquisition) in file.acquisitions.iter().enumerate() {
            let paths =
                |names: &FrameNames| names.paths(folder, index + 1, patterns.frame_count()).map_err(in_yaml);
            frame_paths.extend(paths(&acquisition.frames)?);
            second_paths
                .extend(acquisition.second_frames.as_ref().map(paths).transpose()?.unwrap_or_default());
        }
        let calibration_path = match options.calibration {
            Some(other) => other.map(Path::to_owned),
            None => file.calibration.map(|name| names::find(folder, &name)),
        };
        let settings = match file.settings.filter(|_| !options.ignores_settings) {
            Some(name) => {
                let path = names::find(folder, &name);
                let settings = read_settings(&path, Scope::ThreeD)?.settings(&[]);
                // The frames have been exposed already.
                Some(Settings {
                    acquisitions: Vec::new(),
                    ..settings.map_err(|error| Problem::content(error).at(&path))?
                })
            }
            None => None,
        };
        let calibration = match &calibration_path {
            Some(path) => Some(read_calibration(path)?),
            None => None,
        };
        let colour_path = file.colour.map(|name| names::find(folder, &name));
        let files = FrameFiles::open(
            frame_paths,
            colour_path,
            &patterns,
            file.bit_depth,
            file.orientation_tag,
            &yaml_path,
        )?;
        let open_second = || files.open_second(second_paths, &patterns, file.bit_depth);
        let second_files = file.acquisitions[0].second_frames.is_some().then(open_second).transpose()?;
        let layout = FrameLayout {
            second_size: second_files.as_ref().map(|second| second.layout.size),
            ..files.layout
        };
        let bytes = layout.bytes();
        let memory = bytemuck::try_zeroed_vec(bytes)
            .map_err(|()| RecordingError::NoMemory { bytes }.at(&yaml_path))?;
        files.check_headers()?;
        second_files.iter().try_for_each(FrameFiles::check_headers)?;

        let serial_number = file.serial_number.unwrap_or_default();
        if let Some((calibration, path)) = calibration.as_ref().zip(calibration_path) {
            calibration
                .check_rig(&serial_number, layout.size, layout.second_size, file.projector)
                .map_err(|error| Problem::content(error).at(&path))?;
        }
        let acquisition = |entry: &AcquisitionEntry| {
            let time = std::time::Duration::try_from_secs_f64(entry.exposure_time_us? / 1e6).ok()?;
            Some(Acquisition::new(time, entry.gain.unwrap_or(1.0), entry.brightness.unwrap_or(1.0)))
        };
        let rig_info = RigInfo {
            serial_number,
            model: file.model.unwrap_or_else(|| "Recording".into()),
            layout,
            patterns,
            calibration,
            acquisitions: file
                .acquisitions
                .iter()
                .map(acquisition)
                .collect::<Option<_>>()
                .unwrap_or_default(),
        };
        Ok(Self { rig_info, settings, files, second_files, memory })
    }

    /// The rig that made it.
    pub fn rig_info(&self) -> &RigInfo {
        &self.rig_info
    }

    /// Its own settings, if it has any.
    pub fn settings(&self) -> Option<&Settings> {
        self.settings.as_ref()
    }

    /// Reads the frames, on every core.
    pub fn read(mut self) -> Result<Recording, FileError> {
        let (first, second) = self.memory.split_at_mut(self.files.layout.bytes());
        self.files.read(&self.rig_info.patterns, first)?;
        self.second_files.iter().try_for_each(|files| files.read(&self.rig_info.patterns, second))?;
        // They would match everywhere, and give a plausible surface.
        if !second.is_empty() && first.starts_with(second) {
            let rule = "they must be another camera's";
            let problem = Problem::value("second_frames", format_args!("a copy of `frames`"), rule);
            return Err(problem.at(&self.files.yaml_path));
        }
        Ok(Recording { rig_info: self.rig_info, frames: self.memory, settings: self.settings })
    }
}

/// That of the recording at `path`, which is its folder or that file itself.
fn yaml_path(path: &Path) -> PathBuf {
    if path.exists() && !path.is_dir() { path.to_owned() } else { names::find_yaml(path, FILE_NAME) }
}

impl RecordingFile {
    fn keep_acquisitions(&mut self, chosen: &[usize]) -> Result<(), Problem> {
        let count = self.acquisitions.len();
        if let Some(index) = chosen.iter().find(|&&index| index >= count) {
            let rule = format!("they are counted from 0, so there is no acquisition {index}");
            return Err(Problem::value("acquisitions", format_args!("a list of {count}"), rule));
        }
        let entries = std::mem::take(&mut self.acquisitions).into_iter().enumerate();
        let kept = entries.filter(|(index, _)| chosen.is_empty() || chosen.contains(index));
        self.acquisitions = kept.map(|(_, entry)| entry).collect();
        Ok(())
    }

    fn check_values(&self) -> Result<(), Problem> {
        if let Some(bits) = self.bit_depth.filter(|bits| !(1..=16).contains(bits)) {
            return Err(Problem::value("bit_depth", bits, "it must be 1 to 16"));
        }
        check_acquisition_count(self.acquisitions.len())?;
        let with_second = self.acquisitions.iter().filter(|entry| entry.second_frames.is_some()).count();
        if (1..self.acquisitions.len()).contains(&with_second) {
            return Err(Problem::value(
                "second_frames",
                format_args!("missing in an acquisition"),
                "all must have it, or none",
            ));
        }
        for AcquisitionEntry { exposure_time_us, gain, brightness, .. } in &self.acquisitions {
            if let Some(value) = brightness.filter(|value| !(value.is_finite() && *value >= 0.0)) {
                return Err(Problem::value("brightness", value, "it must be a factor of 0 or more"));
            }
            for (key, value) in [("exposure_time_us", exposure_time_us), ("gain", gain)] {
                if let Some(value) = value.filter(|value| !(value.is_finite() && *value > 0.0)) {
                    return Err(Problem::value(
                        key,
                        value,
                        "it must be positive (gain is a factor, not decibels)",
                    ));
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn check_acquisition_count(count: usize) -> Result<(), Problem> {
    if (1..=Settings::MAX_ACQUISITIONS).contains(&count) {
        return Ok(());
    }
    let rule = format!("it must have 1 to {} entries", Settings::MAX_ACQUISITIONS);
    Err(Problem::value("acquisitions", format_args!("a list of {count}"), rule))
}
