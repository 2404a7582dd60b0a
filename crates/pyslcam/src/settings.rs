//! Settings from a file, a preset's name or a dict.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};
use slcam_core::settings::{Acquisition, Preset, Schema, Scope, Settings, SettingsFile, read_settings};

use crate::convert::from_python;
use crate::errors::{Failure, refuse};

/// The argument `settings`.
pub enum Chosen {
    Preset(Preset),
    File(SettingsFile),
}

impl<'py> FromPyObject<'_, 'py> for Chosen {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let file = if value.is_instance_of::<PyDict>() {
            let mut values: Value = from_python("settings", &value)?;
            // It may be a whole file, as a YAML reader gives it.
            if values.get("Settings").is_none() {
                values = json!({ "format": 1, "Settings": values });
            }
            // A file has this one level more.
            for entry in
                values["Settings"].get_mut("Acquisitions").and_then(Value::as_array_mut).into_iter().flatten()
            {
                *entry = json!({ "Acquisition": entry.get("Acquisition").unwrap_or(entry) });
            }
            SettingsFile::from_yaml(&values.to_string(), Scope::ThreeD).map_err(refuse)?
        } else {
            let path: PathBuf = value
                .extract()
                .map_err(|_| refuse("`settings` must be a dict, a preset's name or a path"))?;
            if let Some((_, preset)) = Preset::ALL.iter().find(|(name, _)| path.as_os_str() == *name) {
                return Ok(Self::Preset(*preset));
            }
            read_settings(&path, Scope::ThreeD).map_err(refuse)?
        };
        file.warnings().iter().for_each(|warning| log::warn!("{warning}"));
        Ok(Self::File(file))
    }
}

impl Chosen {
    /// For a rig with these acquisitions.
    pub fn settings(&self, rig: &[Acquisition]) -> Result<Settings, Failure> {
        match self {
            Self::Preset(preset) => Ok(preset.settings()),
            Self::File(file) => Ok(file.settings(rig)?),
        }
    }
}

/// A dict that gives the same settings again.
pub fn values_of(settings: &Settings) -> Value {
    let mut values = settings.values();
    if !settings.acquisitions.is_empty() {
        values.insert(
            "Acquisitions".into(),
            settings.acquisitions.iter().map(|it| json!(it.values())).collect(),
        );
    }
    values.into()
}
