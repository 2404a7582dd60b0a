//! The schema as dynamic_reconfigure's parameters, which are flat: a list has one for each element.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use serde::Serialize;
use serde_json::{Value, json};
use slcam_core::settings::{Acquisition, Schema, Scope, Setting, ValueType, second_spelling};

/// There is a fixed number of acquisition servers, so each has this switch. A file lists only those that are on.
pub static ENABLED: LazyLock<Setting> = LazyLock::new(|| Setting {
    key: "Enabled".into(),
    value_type: ValueType::Bool,
    elements: &[],
    range: 0.0..=1.0,
    default: false.into(),
    unit: "",
    help: "Whether captures take this acquisition. Files have no such key.",
    has_effect: true,
});

/// One number of a setting, under one of its names.
pub(super) struct Parameter {
    pub name: String,
    pub setting: &'static Setting,
    /// The index of its number in a group. Both names of a setting have the same one.
    pub slot: usize,
    /// The setting's key, or its second spelling.
    spelling: &'static str,
    /// Its index in the setting's value, if that is a list.
    element: Option<usize>,
}

/// One of a choice's words, as dynamic_reconfigure describes it.
#[derive(Serialize)]
pub(super) struct Constant {
    name: String,
    value: usize,
    r#type: &'static str,
    description: &'static str,
}

/// The parameters of the server `settings` or `settings_2d`.
pub(super) fn general_parameters(scope: Scope) -> &'static [Parameter] {
    static THREE_D: LazyLock<Vec<Parameter>> = LazyLock::new(|| parameters(Scope::ThreeD.schema()));
    static TWO_D: LazyLock<Vec<Parameter>> = LazyLock::new(|| parameters(Scope::TwoD.schema()));
    match scope {
        Scope::ThreeD => &THREE_D,
        Scope::TwoD => &TWO_D,
    }
}

/// The parameters of each acquisition's server.
pub(super) fn acquisition_parameters() -> &'static [Parameter] {
    static PARAMETERS: LazyLock<Vec<Parameter>> =
        LazyLock::new(|| parameters(Acquisition::schema().iter().chain([&*ENABLED])));
    &PARAMETERS
}

fn parameters(settings: impl IntoIterator<Item = &'static Setting>) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    let mut slot = 0;
    for setting in settings {
        let elements: Vec<_> = match setting.elements.len() {
            0 => vec![None],
            length => (0..length).map(Some).collect(),
        };
        for element in elements {
            for spelling in [setting.key.as_str()].into_iter().chain(second_spelling(&setting.key)) {
                let name = parameter_name(spelling, setting, element);
                parameters.push(Parameter { name, setting, slot, spelling, element });
            }
            slot += 1;
        }
    }
    parameters
}

fn parameter_name(spelling: &str, setting: &Setting, element: Option<usize>) -> String {
    match element {
        Some(index) => format!("{spelling}.{}", setting.elements[index]).to_snake_case(),
        None => spelling.to_snake_case(),
    }
}

impl Parameter {
    /// Whether it only exists so that programs for another version of zivid-ros work.
    pub fn is_second_name(&self) -> bool {
        self.spelling != self.setting.key
    }

    /// This parameter's number, out of the whole value of its setting.
    pub fn number_in(&self, value: &Value) -> Option<f64> {
        self.setting.value_type.to_number(self.element.map_or(value, |index| &value[index]))
    }

    pub fn default(&self) -> f64 {
        self.number_in(&self.setting.default).expect("a default has its setting's type")
    }

    pub fn type_name(&self) -> &'static str {
        match self.setting.value_type {
            ValueType::Bool => "bool",
            ValueType::Int | ValueType::Choice(_) => "int",
            ValueType::Float => "double",
        }
    }

    pub fn description(&self) -> String {
        if self.is_second_name() {
            format!("Another name for {}.", parameter_name(&self.setting.key, self.setting, self.element))
        } else {
            self.setting.help.into()
        }
    }

    /// They are named as zivid-ros names them, such as `SamplingPixelBlueSubsample2x2`.
    pub fn constants(&self) -> Vec<Constant> {
        let ValueType::Choice(words) = self.setting.value_type else { return Vec::new() };
        let prefix = self.spelling.replace('.', "");
        let mut constants = Vec::new();
        for (value, &word) in words.iter().enumerate() {
            let (initial, rest) = word.split_at(1);
            let name = format!("{prefix}{}{rest}", initial.to_uppercase());
            constants.push(Constant { name, value, r#type: "int", description: word });
        }
        constants
    }

    fn generator_arguments(&self) -> Value {
        json!({
            "name": self.name,
            "type": self.type_name(),
            "description": self.description(),
            "default": self.default(),
            "min": self.setting.range.start(),
            "max": self.setting.range.end(),
            "constants": self.constants(),
        })
    }
}

/// Each of zivid-ros's Config classes, with the arguments for dynamic_reconfigure's generator.
pub fn config_classes() -> Value {
    let class =
        |parameters: &[Parameter]| parameters.iter().map(Parameter::generator_arguments).collect::<Value>();
    json!({
        "Settings": class(general_parameters(Scope::ThreeD)),
        "SettingsAcquisition": class(acquisition_parameters()),
        "Settings2D": class(general_parameters(Scope::TwoD)),
        "Settings2DAcquisition": class(acquisition_parameters()),
    })
}
