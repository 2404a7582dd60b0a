//! The rig file, which ties a camera to its projector, patterns and calibration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use serde::Deserialize;

use super::patterns_entry::Patterns;
use crate::file::{FileError, Problem, names, text, whole_file, yaml};
use crate::formats::{read_calibration, write_calibration};
use crate::geometry::{Calibration, RigMismatch, Size};
use crate::pattern::PatternSet;
use crate::projector::{LedColour, ProjectorConfig, ProjectorError};
use crate::sensor::{CameraConfig, SecondCameraConfig, Trigger};
use crate::settings::Acquisition;

const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error(
    "there is no rig file of this name in {}. `slcam try-rig --write-rig` writes one (see docs/rig-file.md)",
    searched.join(", ")
)]
struct NoRigFile {
    searched: Vec<String>,
}

/// A rig file, read and checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RigFile {
    /// Where it was read from.
    pub path: PathBuf,
    /// How to set the camera up.
    pub camera: CameraConfig,
    /// Which projector to use.
    pub projector: ProjectorConfig,
    /// One or more.
    pub acquisitions: Vec<Acquisition>,
    /// Rigs on one host never light their scenes at once, unless this name differs between them.
    pub light_lock: Option<String>,
    patterns: Patterns,
    calibration: Option<(PathBuf, Calibration)>,
    purpose: Purpose,
}

/// What a rig is opened for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// It shows the patterns that its file names.
    #[default]
    Scanning,
    /// Patterns are added so that both projector axes are coded.
    Checking,
    /// Both axes are coded, and the calibration is not read, since it may be absent or out of date.
    Calibrating,
    /// The same, but a DLPC350 keeps to the usual patterns, since its flash may have no others.
    Trying,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RigEntries {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default)]
    camera: CameraEntry,
    second_camera: Option<SecondCameraEntry>,
    projector: ProjectorConfig,
    patterns: Option<Patterns>,
    acquisitions: Option<Vec<AcquisitionEntry>>,
    calibration: Option<PathBuf>,
    light_lock: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CameraEntry {
    trigger: Option<String>,
    pixel_format: Option<String>,
    frame_period_us: Option<f64>,
    features: Vec<BTreeMap<String, String>>,
}

/// What it leaves out is as for the first camera.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SecondCameraEntry {
    serial_number: String,
    trigger: Option<String>,
    pixel_format: Option<String>,
    features: Option<Vec<BTreeMap<String, String>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AcquisitionEntry {
    exposure_time_us: Option<f64>,
    gain: Option<f64>,
    brightness: Option<f64>,
}

impl RigFile {
    /// One that has not been written yet, for a rig that has no calibration.
    pub(super) fn new(camera: CameraConfig, projector: ProjectorConfig) -> Self {
        Self {
            path: PathBuf::new(),
            camera,
            projector,
            acquisitions: vec![Acquisition::default()],
            light_lock: None,
            patterns: Patterns::default(),
            calibration: None,
            purpose: Purpose::Trying,
        }
    }

    /// Where a new rig file for this camera belongs: in the first of the folders that [`Self::locate`] searches.
    pub fn usual_path(serial_number: &str) -> PathBuf {
        folders()[0].join(file_name(serial_number))
    }

    /// `path`, or else `<serial_number>.yaml` in the first of these folders that has it:
    /// `$SLCAM_RIGS`, `~/.config/slcam/rigs`, `/etc/slcam/rigs`.
    pub fn locate(serial_number: &str, path: Option<&Path>) -> Result<PathBuf, FileError> {
        if let Some(path) = path {
            return Ok(path.into());
        }
        let (name, folders) = (file_name(serial_number), folders());
        let found = folders.iter().map(|folder| names::find_yaml(folder, &name)).find(|path| path.exists());
        found.ok_or_else(|| {
            let searched = folders.iter().map(|folder| folder.display().to_string()).collect();
            Problem::content(NoRigFile { searched }).at(&name)
        })
    }

    /// What [`Self::locate`] will give, if that can be told before a camera is found.
    pub fn known_in_advance(serial_number: Option<&str>, path: Option<&Path>) -> Option<PathBuf> {
        let by_serial = || Self::locate(serial_number?.trim_start_matches(':'), None).ok();
        path.map(Path::to_owned).or_else(by_serial)
    }

    /// Reads a rig file, and the calibration that it names.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::read_for(path, Purpose::Scanning)
    }

    /// As [`Self::read`], for another purpose.
    pub fn read_for(path: &Path, purpose: Purpose) -> Result<Self, FileError> {
        let mut entries: RigEntries = yaml::read(path, FORMAT)?;
        let calibration_name = entries.calibration.take();
        let mut file = entries.checked(path, purpose).map_err(|problem| problem.at(path))?;
        if let Some(name) = calibration_name
            && matches!(purpose, Purpose::Scanning | Purpose::Checking)
        {
            let calibration_path = names::find(&path.with_file_name(""), &name);
            let calibration = read_calibration(&calibration_path)?;
            file.calibration = Some((calibration_path, calibration));
        }
        Ok(file)
    }

    /// The file's patterns, or else the default ones, for a projector of this size.
    pub fn patterns(&self, projector: Size) -> Result<PatternSet, FileError> {
        self.patterns_for(self.purpose, projector)
    }

    /// The same with both axes coded in full.
    pub(super) fn patterns_on_both_axes(&self, projector: Size) -> Result<PatternSet, FileError> {
        self.patterns_for(Purpose::Checking, projector)
    }

    fn patterns_for(&self, purpose: Purpose, projector: Size) -> Result<PatternSet, FileError> {
        let groups = match (&self.patterns, &self.calibration) {
            (Patterns::Listed(groups), _) => groups.clone(),
            (Patterns::Named(name), Some((_, calibration)))
                if purpose == Purpose::Scanning
                    && (!calibration.has_projector() || calibration.projector.size == projector) =>
            {
                name.calibrated_groups(&self.projector, projector, calibration)
            }
            (Patterns::Named(name), _) => name.groups(&self.projector, projector),
        };
        let is_in_flash = matches!(self.projector, ProjectorConfig::Dlpc350 { .. });
        let stays_as_it_is = purpose == Purpose::Scanning || purpose == Purpose::Trying && is_in_flash;
        PatternSet::new(projector, groups)
            .and_then(|patterns| if stays_as_it_is { Ok(patterns) } else { patterns.on_both_axes() })
            .map_err(|error| Problem::content(error).at(&self.path))
    }

    /// The calibration, if there is one. It must be for this camera, and for devices of these sizes.
    pub fn calibration(
        &self,
        serial_number: &str,
        camera: Size,
        second_camera: Option<Size>,
        projector: Size,
    ) -> Result<Option<Calibration>, FileError> {
        let Some((path, calibration)) = &self.calibration else { return Ok(None) };
        let second = self.camera.second.as_ref().map(|second| &second.serial_number);
        if let Some(second) =
            second.filter(|&second| calibration.metadata.serial_number.as_ref() == Some(second))
        {
            return Err(Problem::content(RigMismatch::Swapped { second: second.clone() }).at(path));
        }
        calibration
            .check_rig(serial_number, camera, second_camera, projector)
            .map_err(|error| Problem::content(error).at(path))?;
        Ok(Some(calibration.clone()))
    }

    /// Writes a calibration where the rig file at `path` looks for one, and returns that place. A rig file that
    /// names none is given a line for it. Each file that changes is copied first.
    pub fn install_calibration(path: &Path, calibration: &Calibration) -> Result<PathBuf, FileError> {
        let (text, folder) = (text::read(path)?, path.with_file_name(""));
        let named =
            |text: &str| yaml::parse_versioned::<RigEntries>(text, FORMAT).map(|entries| entries.calibration);
        if let Some(name) = named(&text).map_err(|problem| problem.at(path))? {
            let place = names::find(&folder, &name);
            return write_calibration(&place, calibration).map(|_| place);
        }
        let place = path.with_extension("calibration.yaml");
        let entry = format!(
            "calibration: {}",
            serde_json::Value::from(place.file_name().unwrap_or_default().to_string_lossy())
        );
        // The file keeps its comments and its layout, be that lines or braces.
        let edits =
            [format!("{}\n{entry}\n", text.trim_end()), text.replacen('{', &format!("{{{entry}, "), 1)];
        let rule = "add it by hand, since this file's layout has no place for it";
        let edited = edits.into_iter().find(|edited| matches!(named(edited), Ok(Some(_))));
        let edited =
            edited.ok_or_else(|| Problem::value("calibration", format_args!("not given"), rule).at(path))?;
        write_calibration(&place, calibration)?;
        whole_file::back_up(path)?;
        whole_file::write(path, |out| out.write_all(edited.as_bytes())).map(|()| place)
    }

    /// The file that it was read from.
    pub fn calibration_path(&self) -> Option<&Path> {
        self.calibration.as_ref().map(|(path, _)| path.as_path())
    }

    /// The projector's size, as the calibration has it.
    pub fn calibrated_projector(&self) -> Option<Size> {
        self.calibration
            .as_ref()
            .and_then(|(_, calibration)| calibration.has_projector().then_some(calibration.projector.size))
    }
}

/// A serial number is a device's text, and must not lead out of the folder.
fn file_name(serial_number: &str) -> PathBuf {
    format!("{}.yaml", serial_number.replace('/', "_")).into()
}

fn folders() -> Vec<PathBuf> {
    let from_variable = std::env::var_os("SLCAM_RIGS").filter(|value| !value.is_empty()).map(PathBuf::from);
    let for_user = etcetera::choose_base_strategy().ok().map(|base| base.config_dir().join("slcam/rigs"));
    [from_variable, for_user, Some("/etc/slcam/rigs".into())].into_iter().flatten().collect()
}

impl RigEntries {
    fn checked(self, path: &Path, purpose: Purpose) -> Result<RigFile, Problem> {
        self.projector.check().map_err(|reason| Problem::content(ProjectorError::Config(reason)))?;
        let is_name = |name: &String| {
            (1..=64).contains(&name.len())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
        };
        if let Some(name) = self.light_lock.as_ref().filter(|name| !is_name(name)) {
            return Err(Problem::value(
                "light_lock",
                name,
                "it must be up to 64 letters, digits, `_` and `-`",
            ));
        }
        let acquisitions = self.acquisitions.unwrap_or_else(|| vec![AcquisitionEntry::default()]);
        crate::formats::recording::check_acquisition_count(acquisitions.len())?;
        let second = self
            .second_camera
            .map(|second| second.checked(self.camera.clone(), &self.projector))
            .transpose()?;
        Ok(RigFile {
            path: path.into(),
            camera: CameraConfig { second, ..self.camera.checked(&self.projector)? },
            projector: self.projector,
            acquisitions: acquisitions.iter().map(AcquisitionEntry::checked).collect::<Result<_, _>>()?,
            light_lock: self.light_lock,
            patterns: self.patterns.unwrap_or_default(),
            calibration: None,
            purpose,
        })
    }
}

impl CameraEntry {
    fn checked(self, projector: &ProjectorConfig) -> Result<CameraConfig, Problem> {
        let features: Vec<_> = self.features.into_iter().flatten().collect();
        if let Some(feature) =
            features.iter().find(|(name, value)| name.contains('\0') || value.contains('\0'))
        {
            return Err(Problem::value("features", feature, "names and values must be plain text"));
        }
        Ok(CameraConfig {
            trigger: trigger(self.trigger.as_deref(), projector)?,
            pixel_format: self.pixel_format,
            prefers_mono: projector.colour() != LedColour::White,
            frame_period: self
                .frame_period_us
                .map(|period_us| microseconds("frame_period_us", period_us))
                .transpose()?,
            features,
            second: None,
        })
    }
}

impl SecondCameraEntry {
    fn checked(
        self,
        first: CameraEntry,
        projector: &ProjectorConfig,
    ) -> Result<Box<SecondCameraConfig>, Problem> {
        if self.serial_number.trim().is_empty() {
            return Err(Problem::value(
                "second_camera.serial_number",
                self.serial_number,
                "it must name a camera",
            ));
        }
        let entry = CameraEntry {
            trigger: self.trigger.or(first.trigger),
            pixel_format: self.pixel_format.or(first.pixel_format),
            features: self.features.unwrap_or(first.features),
            ..first
        };
        Ok(Box::new(SecondCameraConfig {
            serial_number: self.serial_number,
            config: entry.checked(projector)?,
        }))
    }
}

impl AcquisitionEntry {
    fn checked(&self) -> Result<Acquisition, Problem> {
        let default = Acquisition::default();
        let gain = self.gain.unwrap_or(default.gain);
        Acquisition::check_number("Gain", gain).map_err(|range| {
            Problem::value("gain", gain, format!("it must be a factor of {range}, not decibels"))
        })?;
        let time_us = self.exposure_time_us.unwrap_or(default.exposure_time_us.into());
        Acquisition::check_number("ExposureTime", time_us).map_err(|range| {
            Problem::value("exposure_time_us", time_us, format!("it must be {range} microseconds"))
        })?;
        let brightness = self.brightness.unwrap_or(default.brightness);
        Acquisition::check_number("Brightness", brightness)
            .map_err(|range| Problem::value("brightness", brightness, format!("it must be {range}")))?;
        Ok(Acquisition { exposure_time_us: time_us.round() as i32, gain, brightness })
    }
}

fn microseconds(key: &str, value: f64) -> Result<Duration, Problem> {
    if !(1.0..=1e7).contains(&value) {
        return Err(Problem::value(key, value, "it must be 1 to 10000000 microseconds"));
    }
    Ok(Duration::from_nanos((value * 1e3).round() as u64))
}

fn trigger(name: Option<&str>, projector: &ProjectorConfig) -> Result<Trigger, Problem> {
    let line = name.filter(|name| !name.eq_ignore_ascii_case("software"));
    let refuse =
        |rule| Err(Problem::value("camera.trigger", format_args!("{}", name.unwrap_or("not given")), rule));
    match (projector, line) {
        (ProjectorConfig::Video { .. }, None) => Ok(Trigger::Software),
        (ProjectorConfig::Video { .. }, Some(_)) => {
            refuse("a video projector gives no pulses, so it must be `software`")
        }
        (ProjectorConfig::Dlpc900 { .. } | ProjectorConfig::Dlpc350 { .. }, Some(line)) => {
            Ok(Trigger::Line(line.into()))
        }
        (ProjectorConfig::Dlpc900 { .. } | ProjectorConfig::Dlpc350 { .. }, None) => refuse(
            "it must name the camera's input that the projector's trigger output is wired to, such as Line1",
        ),
    }
}
