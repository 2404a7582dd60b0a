//! The settings as parameters, such as `settings.processing.color.gamma` and `settings.acquisition_0.gain`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use heck::ToSnakeCase;
use serde_json::Value;
use slcam_core::Error;
use slcam_core::driver::SettingsSource;
use slcam_core::file::{FileError, Problem};
use slcam_core::scanner::Scanner;
use slcam_core::settings::{
    Acquisition, Schema, Scope, Setting, Settings, Settings2d, SettingsError, ValueType, read_settings,
};

use crate::node::log_thread::log_file_error;
use crate::node::{NodeError, StartParameters, scope_name};
use crate::ros2::parameters::{Declaration, Parameters};
use crate::ros2::rcl::RclError;
use crate::ros2::services::Services;
use crate::ros2::types::slcam_interfaces::{LoadSettingsFromFile, LoadSettingsFromFileResponse};

type Values = BTreeMap<String, Value>;

pub(in crate::ros2) struct NativeSettings {
    parameters: Arc<Parameters>,
    /// The rig's own acquisitions; empty if unknown.
    rig: Vec<Acquisition>,
    /// How many acquisitions of a 3D capture have parameters.
    slots_3d: usize,
}

impl NativeSettings {
    /// Starts from the rig's own acquisitions and settings, then takes the given parameters, then the settings files.
    pub fn declare(parameters: &Arc<Parameters>, scanner: &Scanner) -> Result<Self, NodeError> {
        let start = [
            Declaration::new("settings_file", "", "The settings to start with; empty for the defaults"),
            Declaration::new("settings_2d_file", "", "The 2D settings to start with"),
            Declaration::new(
                "max_capture_acquisitions",
                Settings::MAX_ACQUISITIONS,
                "How many acquisitions have parameters",
            ),
            Declaration::new("color_space", "linear_rgb", "How colours are encoded")
                .choice(&["linear_rgb", "srgb"]),
        ];
        parameters.declare(start.map(Declaration::read_only))?;
        let slots_3d = parameters.acquisition_count()?.unwrap_or(Settings::MAX_ACQUISITIONS);
        let settings = Self {
            parameters: Arc::clone(parameters),
            rig: scanner.rig_info().acquisitions.clone(),
            slots_3d,
        };
        parameters.declare(declarations(scope_name(Scope::ThreeD), &scanner.settings))?;
        parameters.declare(declarations(scope_name(Scope::TwoD), &Settings2d::default()))?;
        for scope in [Scope::ThreeD, Scope::TwoD] {
            for (slot, acquisition, is_enabled) in settings.slots(scope, &[]) {
                let switch = Declaration::new(
                    format!("{slot}.enabled"),
                    is_enabled,
                    "Whether captures take this acquisition",
                );
                parameters.declare(declarations(&slot, &acquisition).chain([switch]))?;
            }
            if let Some(path) = parameters.path(&format!("{}_file", scope_name(scope)))? {
                settings.load(scope, &path).map_err(Error::from)?;
            }
        }
        Ok(settings)
    }

    /// Replaces all of a scope's settings, or none.
    fn load(&self, scope: Scope, path: &Path) -> Result<(), FileError> {
        let file = read_settings(path, scope)?;
        let loaded = match scope {
            Scope::ThreeD => file
                .settings(&self.rig)
                .and_then(|new| self.store(scope, values(scope_name(scope), &new), &new.acquisitions)),
            Scope::TwoD => file.settings_2d(&self.rig).and_then(|new| {
                self.store(scope, values(scope_name(scope), &new), new.acquisition.as_slice())
            }),
        };
        loaded.map_err(|error| Problem::content(error).at(path))?;
        file.warnings().iter().for_each(|warning| log::warn!("{warning}"));
        Ok(())
    }

    /// Sets these values, and enables these acquisitions and no others.
    fn store(&self, scope: Scope, mut changes: Values, chosen: &[Acquisition]) -> Result<(), SettingsError> {
        let slots = self.slots(scope, chosen);
        if chosen.len() > slots.len() {
            let remedy = "remove some, or raise the node's `max_capture_acquisitions`";
            return Err(SettingsError::TooManyAcquisitions {
                count: chosen.len(),
                limit: slots.len(),
                remedy,
            });
        }
        for (slot, acquisition, is_enabled) in slots {
            changes.extend(values(&slot, &acquisition));
            changes.insert(format!("{slot}.enabled"), is_enabled.into());
        }
        let present = self.parameters.snapshot(scope_name(scope));
        changes.retain(|name, value| present.get(name) != Some(value));
        self.parameters.set(changes).map_err(|rule| SettingsError::Value {
            key: scope_name(scope).into(),
            value: "refused".into(),
            rule,
        })
    }

    /// Each acquisition's name, values and switch. With none `chosen`, the rig's own are on.
    fn slots(&self, scope: Scope, chosen: &[Acquisition]) -> Vec<(String, Acquisition, bool)> {
        let enabled = if chosen.is_empty() { &self.rig } else { chosen };
        let slot = |index: usize| {
            let acquisition = enabled.get(index).or(self.rig.first()).copied().unwrap_or_default().clamped();
            (format!("{}.acquisition_{index}", scope_name(scope)), acquisition, index < enabled.len().max(1))
        };
        (0..if scope == Scope::ThreeD { self.slots_3d } else { 1 }).map(slot).collect()
    }

    /// Empty if they are still the rig's own.
    fn enabled_acquisitions(&self, scope: Scope, values: &Values) -> Result<Vec<Acquisition>, SettingsError> {
        let slots = self
            .slots(scope, &[])
            .into_iter()
            .filter(|(slot, ..)| values[&format!("{slot}.enabled")] == true);
        let enabled: Vec<_> = slots.map(|(slot, ..)| from_values(&slot, values)).collect::<Result<_, _>>()?;
        if enabled.is_empty() {
            let remedy = format!("set {}.acquisition_0.enabled, or load a settings file", scope_name(scope));
            return Err(SettingsError::NoAcquisition { remedy });
        }
        Ok(if enabled == self.rig { Vec::new() } else { enabled })
    }
}

impl SettingsSource for NativeSettings {
    fn settings(&self) -> Result<Settings, SettingsError> {
        let values = self.parameters.snapshot(scope_name(Scope::ThreeD));
        let mut settings: Settings = from_values(scope_name(Scope::ThreeD), &values)?;
        settings.acquisitions = self.enabled_acquisitions(Scope::ThreeD, &values)?;
        settings.check().map(|()| settings)
    }

    fn settings_2d(&self) -> Result<Settings2d, SettingsError> {
        let values = self.parameters.snapshot(scope_name(Scope::TwoD));
        let mut settings: Settings2d = from_values(scope_name(Scope::TwoD), &values)?;
        settings.acquisition = self.enabled_acquisitions(Scope::TwoD, &values)?.pop();
        settings.check().map(|()| settings)
    }

    fn acquisitions(&self) -> Result<Vec<Acquisition>, SettingsError> {
        self.enabled_acquisitions(Scope::ThreeD, &self.parameters.snapshot(scope_name(Scope::ThreeD)))
    }

    fn set_acquisitions(&self, acquisitions: &[Acquisition]) -> Result<(), SettingsError> {
        self.store(Scope::ThreeD, Values::new(), acquisitions)
    }
}

pub(super) fn offer(services: &Arc<Services>, settings: &Arc<NativeSettings>) -> Result<(), RclError> {
    for scope in [Scope::ThreeD, Scope::TwoD] {
        let settings = Arc::clone(settings);
        services.offer_query::<LoadSettingsFromFile>(
            &format!("load_{}_from_file", scope_name(scope)),
            move |services, request| {
                let result = settings.load(scope, &services.working_directory.resolve(&request.file_path));
                let error = result
                    .inspect_err(|error| log_file_error(error, "the settings stay as they were: "))
                    .err();
                LoadSettingsFromFileResponse {
                    success: error.is_none(),
                    message: error.map(|error| error.unquoted()).unwrap_or_default(),
                }
            },
        )?;
    }
    Ok(())
}

/// Each setting that has an effect, with the name of its parameter.
fn named<T: Schema>(group: &str) -> impl Iterator<Item = (String, &'static Setting)> {
    let name = move |setting: &Setting| {
        setting.key.split('.').fold(group.to_owned(), |name, part| name + "." + &part.to_snake_case())
    };
    T::schema().iter().filter(|setting| setting.has_effect).map(move |setting| (name(setting), setting))
}

fn values<T: Schema>(group: &str, fields: &T) -> Values {
    named::<T>(group).map(|(name, setting)| (name, fields.get(&setting.key).unwrap_or_default())).collect()
}

fn from_values<T: Schema>(group: &str, values: &Values) -> Result<T, SettingsError> {
    let mut fields = T::default();
    named::<T>(group).try_for_each(|(name, setting)| fields.set(&setting.key, &values[&name]))?;
    Ok(fields)
}

fn declarations<T: Schema>(group: &str, defaults: &T) -> impl Iterator<Item = Declaration> {
    named::<T>(group).map(|(name, setting)| {
        let rule = match setting.elements {
            [] => setting.rule(),
            elements => format!("a list of {}, each {}", elements.join(", "), setting.rule()),
        };
        let refusal = rule.clone();
        let check = move |value: &Value| {
            T::default().set(&setting.key, value).map(|()| value.clone()).map_err(|_| refusal.clone())
        };
        let is_number =
            setting.elements.is_empty() && matches!(setting.value_type, ValueType::Int | ValueType::Float);
        Declaration {
            range: is_number.then(|| setting.range.clone()),
            rule: if is_number || setting.value_type == ValueType::Bool { String::new() } else { rule },
            check: Some(Arc::new(check)),
            ..Declaration::new(name, defaults.get(&setting.key).unwrap_or_default(), setting.help)
        }
    })
}
