//! Reads settings from YAML: our own, which carries `format`, or Zivid's.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::entry::{self, Entry, NOT_SET};
use super::{Acquisition, Schema, Scope, Setting, Settings, Settings2d, SettingsError, zivid};
use crate::file::{FileError, text, yaml};

pub(super) const FORMAT: u32 = 2;

/// The top level of a file.
#[derive(Deserialize, Serialize)]
pub(super) struct Document {
    pub format: Option<u32>,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

/// The checked content of a settings file: only the values that it gives, by the schema's keys.
///
/// What its acquisitions leave out depends on the rig, so it becomes [`Settings`] once that is known.
#[derive(Clone, Debug)]
pub struct SettingsFile {
    scope: Scope,
    general: Map<String, Value>,
    acquisitions: Vec<Map<String, Value>>,
    warnings: BTreeSet<String>,
}

/// Reads and checks a file of settings for a 3D or a 2D capture.
///
/// # Errors
/// If the file cannot be read, or as [`SettingsFile::from_yaml`].
pub fn read_settings(path: &Path, scope: Scope) -> Result<SettingsFile, FileError> {
    let text = text::read(path)?;
    SettingsFile::from_yaml(&text, scope).map_err(|error| error.in_text(&text).at(path))
}

impl Settings {
    /// Reads the text of a settings file. What it leaves out has its default, also in an acquisition.
    ///
    /// # Errors
    /// If the text is no YAML, has an unknown key, or has a value that [`Self::check`] refuses.
    pub fn from_yaml(text: &str) -> Result<Self, SettingsError> {
        SettingsFile::from_yaml(text, Scope::ThreeD)?.settings(&[])
    }
}

impl Settings2d {
    /// Reads the text of a file of 2D settings.
    ///
    /// # Errors
    /// As [`Settings::from_yaml`].
    pub fn from_yaml(text: &str) -> Result<Self, SettingsError> {
        SettingsFile::from_yaml(text, Scope::TwoD)?.settings_2d(&[])
    }
}

impl SettingsFile {
    /// Reads and checks the text of a settings file.
    ///
    /// # Errors
    /// If the text is no YAML, is for the other scope, or has an unknown key or an unusable value.
    pub fn from_yaml(text: &str, scope: Scope) -> Result<Self, SettingsError> {
        let mut tree = root_tree(yaml::parse(text)?, scope)?;
        let mut warnings = BTreeSet::new();
        let acquisitions = match tree.remove("Acquisitions") {
            Some(list) if list != NOT_SET => read_acquisitions(&list)?,
            _ => Vec::new(),
        };
        if scope == Scope::ThreeD {
            warnings.extend(zivid::take_colour_capture(&mut tree)?);
        }
        let mut entries = Entry::all(tree);
        zivid::rename(&mut entries)?;
        let general = entry::read(scope.schema(), &entries)?;

        warnings.extend(no_effect_warnings(scope.schema(), &general));
        for values in &acquisitions {
            warnings.extend(no_effect_warnings(Acquisition::schema(), values));
        }
        let mut file = Self { scope, general, acquisitions, warnings };
        // Values that contradict each other are refused now, before a rig is opened.
        match scope {
            Scope::ThreeD => file.warnings.extend(file.settings(&[])?.warnings()),
            Scope::TwoD => {
                file.settings_2d(&[])?;
            }
        }
        Ok(file)
    }

    /// The settings for a rig with these acquisitions, of which the first fills in what the file's leave out.
    ///
    /// # Errors
    /// If the file holds 2D settings.
    pub fn settings(&self, rig: &[Acquisition]) -> Result<Settings, SettingsError> {
        self.check_scope(Scope::ThreeD)?;
        let mut settings = with_values(Settings::default(), &self.general)?;
        settings.acquisitions = self.acquisitions_for(rig)?;
        settings.check()?;
        Ok(settings)
    }

    /// As [`Self::settings`], from a file of 2D settings.
    ///
    /// # Errors
    /// If the file holds 3D settings.
    pub fn settings_2d(&self, rig: &[Acquisition]) -> Result<Settings2d, SettingsError> {
        self.check_scope(Scope::TwoD)?;
        let mut settings = with_values(Settings2d::default(), &self.general)?;
        settings.acquisition = self.acquisitions_for(rig)?.pop();
        settings.check()?;
        Ok(settings)
    }

    /// The values that it gives outside its acquisitions, including those without effect.
    pub fn general_values(&self) -> &Map<String, Value> {
        &self.general
    }

    /// The values that it gives for each acquisition. With none, it asks for the rig's own.
    pub fn acquisition_values(&self) -> &[Map<String, Value>] {
        &self.acquisitions
    }

    /// A line for each of its settings that will have no effect, or looks like a mistake.
    pub fn warnings(&self) -> BTreeSet<String> {
        self.warnings.clone()
    }

    fn check_scope(&self, wanted: Scope) -> Result<(), SettingsError> {
        if self.scope == wanted { Ok(()) } else { Err(SettingsError::NoRootKey(wanted.root_key())) }
    }

    /// Empty if they are the rig's own.
    fn acquisitions_for(&self, rig: &[Acquisition]) -> Result<Vec<Acquisition>, SettingsError> {
        let limit = self.scope.max_acquisitions();
        super::check::check_count(self.acquisitions.len(), limit)?;
        let base = rig.first().copied().unwrap_or_default().clamped();
        let mut acquisitions = Vec::new();
        for values in &self.acquisitions {
            let f_number = values.get(Acquisition::APERTURE).and_then(Value::as_f64).unwrap_or(1.0);
            acquisitions.push((with_values(base, values)?, f_number));
        }
        let mut acquisitions = Acquisition::with_apertures_as_time(&acquisitions);
        if acquisitions.iter().eq(rig.iter().take(limit)) {
            acquisitions.clear();
        }
        Ok(acquisitions)
    }
}

/// Checks the top level, and gives what stands under the scope's root key.
fn root_tree(document: Document, scope: Scope) -> Result<Map<String, Value>, SettingsError> {
    let Document { format, mut rest } = document;
    let is_zivids = zivid::take_version(&mut rest);
    match format {
        Some(format) => yaml::check_format(format, FORMAT)?,
        None if is_zivids => {}
        None => return Err(SettingsError::NoVersion),
    }
    let tree = rest.remove(scope.root_key()).ok_or(SettingsError::NoRootKey(scope.root_key()))?;
    if let Some(key) = rest.keys().next() {
        return Err(SettingsError::UnknownKey(key.clone()));
    }
    match tree {
        Value::Object(tree) => Ok(tree),
        Value::Null => Ok(Map::new()),
        other => Err(SettingsError::value(scope.root_key(), other, "a map of settings")),
    }
}

fn read_acquisitions(list: &Value) -> Result<Vec<Map<String, Value>>, SettingsError> {
    let refusal = || {
        let rule =
            "a list of one or more `- Acquisition: {ExposureTime: ...}`, or left out for the rig's own";
        SettingsError::value("Acquisitions", list, rule)
    };
    let read_item = |item: &Value| {
        let item = item.as_object().filter(|map| map.len() == 1).ok_or_else(refusal)?;
        match item.get("Acquisition") {
            Some(Value::Object(tree)) => entry::read(Acquisition::schema(), &Entry::all(tree.clone())),
            Some(Value::Null) => Ok(Map::new()),
            _ => Err(refusal()),
        }
    };
    let items = list.as_array().filter(|items| !items.is_empty()).ok_or_else(refusal)?;
    items.iter().map(read_item).collect()
}

fn with_values<T: Schema>(mut base: T, values: &Map<String, Value>) -> Result<T, SettingsError> {
    for (key, value) in values {
        base.set(key, value)?;
    }
    Ok(base)
}

fn no_effect_warnings(schema: &[Setting], values: &Map<String, Value>) -> Vec<String> {
    schema.iter().filter_map(|setting| setting.warning(values.get(&setting.key)?)).collect()
}
