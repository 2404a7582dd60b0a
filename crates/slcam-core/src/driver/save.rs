//! Saves a capture, as a cloud or as a recording of its frames; and the settings.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::paths::bad_path;
use super::{Driver, DriverError};
use crate::cloud::{Cloud, Output};
use crate::decoder::DecodeError;
use crate::file::whole_file;
use crate::formats;
use crate::frames::Recording;
use crate::settings::{Scope, write_settings};

/// What a path's ending asks for.
#[derive(Clone, Copy)]
enum SaveAs {
    Cloud,
    NewRecording,
    /// Programs written for Zivid's cameras save a `.zdf` again and again under one name.
    ReplacedRecording,
}

impl SaveAs {
    fn of(file_path: &str) -> Result<Self, DriverError> {
        if file_path.ends_with('/') {
            return Ok(Self::NewRecording);
        }
        match extension(file_path).to_str() {
            Some("ply" | "pcd" | "xyz") => Ok(Self::Cloud),
            Some("zdf") => Ok(Self::ReplacedRecording),
            _ => {
                let rule = "a path that ends in .ply, .pcd or .xyz, or for a recording in .zdf or a slash";
                Err(bad_path(file_path, rule))
            }
        }
    }
}

impl Driver {
    /// Captures, publishes and saves, and returns the path that it wrote.
    ///
    /// A path that ends in `.ply`, `.pcd` or `.xyz` gets the cloud. One that ends in a slash gets a recording, and
    /// so does one that ends in `.zdf`, where it replaces an earlier one.
    ///
    /// # Errors
    /// If the path is refused, which is checked before the capture; or if the capture or the writing fails.
    pub fn capture_and_save(&mut self, file_path: &str) -> Result<PathBuf, DriverError> {
        self.save(file_path, |driver, save_as| match save_as {
            SaveAs::Cloud => driver.capture(&[Output::Points]).map(Some),
            _ => driver.capture_frames(&[]).map(|_| None),
        })
    }

    /// Saves the last 3D capture in the same way. A bad one can be saved as a recording.
    ///
    /// # Errors
    /// If there is none, the path is refused, or the writing fails.
    pub fn save_last_capture(&mut self, file_path: &str) -> Result<PathBuf, DriverError> {
        self.save(file_path, |driver, save_as| {
            let SaveAs::Cloud = save_as else { return Ok(None) };
            let (recording, _) = driver.last_capture()?;
            let settings = recording.settings.clone().unwrap_or_default();
            match driver.scanner.decoder.another_for(&recording)?.decode(&settings, &[Output::Points]) {
                Err(DecodeError::BadCapture(_)) => Err(DriverError::NoCloud),
                cloud => Ok(Some(cloud?)),
            }
        })
    }

    /// Writes the settings that are in force, as a file that loads.
    ///
    /// # Errors
    /// If they contradict each other, the path is refused, or the writing fails.
    pub fn save_settings(&self, scope: Scope, file_path: &str) -> Result<PathBuf, DriverError> {
        if !matches!(extension(file_path).to_str(), Some("yaml" | "yml")) {
            return Err(bad_path(file_path, "a path that ends in .yaml or .yml"));
        }
        let yaml = match scope {
            Scope::ThreeD => {
                // With the pose, the box means the same to a program that has no TF.
                let settings = self.settings.settings()?;
                let placed = self.scanner.placed_now(&settings);
                placed
                    .inspect_err(|error| log::warn!("the camera's pose is not saved: {error}"))
                    .unwrap_or(settings)
                    .to_yaml()
            }
            Scope::TwoD => self.settings.settings_2d()?.to_yaml(),
        };
        let path = self.options.destinations.resolve(file_path)?;
        write_settings(&path, scope, &yaml)?;
        log::info!("saved {}", path.display());
        Ok(path)
    }

    /// `prepare` runs once the path has been checked. It gives the cloud to save, or none for the last capture's frames.
    fn save(
        &mut self,
        file_path: &str,
        prepare: impl FnOnce(&mut Self, SaveAs) -> Result<Option<Cloud>, DriverError>,
    ) -> Result<PathBuf, DriverError> {
        let save_as = SaveAs::of(file_path)?;
        let path = self.options.destinations.resolve(file_path)?;
        match save_as {
            SaveAs::Cloud => whole_file::check_writable(&path)?,
            SaveAs::NewRecording => Recording::check_destination(&path)?,
            SaveAs::ReplacedRecording => Recording::check_replaceable(&path)?,
        }
        let cloud = prepare(self, save_as)?;
        // A link may have appeared during a capture.
        let path = self.options.destinations.resolve(file_path)?;
        if let Some(cloud) = cloud {
            formats::write_cloud(&path, &cloud)?;
        } else {
            let (recording, outcome) = self.last_capture()?;
            match save_as {
                SaveAs::ReplacedRecording => recording.replace(&path, Some(&outcome))?,
                _ => recording.write_with(&path, Some(&outcome), |_| Ok(()))?,
            }
        }
        log::info!("saved {}", path.display());
        Ok(path)
    }
}

fn extension(file_path: &str) -> OsString {
    Path::new(file_path).extension().unwrap_or_default().to_ascii_lowercase()
}
