//! Writes settings as YAML.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::entry::NOT_SET;
use super::fields::FORMAT_2_KEYS;
use super::file::{Document, FORMAT};
use super::{Acquisition, Schema, Scope, Settings, Settings2d, read_settings};
use crate::file::{FileError, Problem, whole_file};

#[derive(Debug, thiserror::Error)]
#[error("exists, and holds no settings of this kind; name another file")]
struct OtherContent;

/// Writes the text of a settings file. It replaces earlier settings, but no other file, such as a calibration.
pub fn write_settings(path: &Path, scope: Scope, yaml: &str) -> Result<(), FileError> {
    check_settings_path(path, scope)?;
    whole_file::write(path, |out| out.write_all(yaml.as_bytes()))
}

/// Fails if [`write_settings`] would refuse the path.
pub fn check_settings_path(path: &Path, scope: Scope) -> Result<(), FileError> {
    if path.metadata().is_ok_and(|old| old.len() > 0) && read_settings(path, scope).is_err() {
        return Err(Problem::content(OtherContent).at(path));
    }
    whole_file::check_writable(path)
}

impl Settings {
    /// The text of a settings file with every value, but for a default that format 1 lacks. If they pass [`Self::check`],
    /// [`Self::from_yaml`] reads it back to equal settings.
    pub fn to_yaml(&self) -> String {
        to_yaml(Scope::ThreeD, self, &self.acquisitions)
    }
}

impl Settings2d {
    /// As [`Settings::to_yaml`].
    pub fn to_yaml(&self) -> String {
        to_yaml(Scope::TwoD, self, self.acquisition.as_slice())
    }
}

fn to_yaml(scope: Scope, general: &impl Schema, acquisitions: &[Acquisition]) -> String {
    let mut root = tree(general);
    root["Acquisitions"] = match acquisitions {
        [] => NOT_SET.into(),
        _ => acquisitions.iter().map(|acquisition| json!({ "Acquisition": tree(acquisition) })).collect(),
    };
    let format = if FORMAT_2_KEYS.iter().all(|key| has_default(general, key)) { 1 } else { FORMAT };
    let document = Document { format: Some(format), rest: Map::from_iter([(scope.root_key().into(), root)]) };
    serde_saphyr::to_string(&document).expect("plain values can be written")
}

fn has_default<T: Schema>(fields: &T, key: &str) -> bool {
    fields.get(key).ok() == T::default().get(key).ok()
}

/// Every setting that has an effect, nested by the parts of its key.
fn tree<T: Schema>(fields: &T) -> Value {
    let mut tree = json!({});
    for setting in T::schema().iter().filter(|setting| setting.has_effect) {
        if FORMAT_2_KEYS.contains(&&*setting.key) && has_default(fields, &setting.key) {
            continue;
        }
        let leaf = setting.key.split('.').fold(&mut tree, |branch, part| &mut branch[part]);
        *leaf = fields.get(&setting.key).expect("the key is the schema's own");
    }
    tree
}
