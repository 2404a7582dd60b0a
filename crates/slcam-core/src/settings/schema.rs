//! The schema: each setting's key, type, range, default and help, and access to a struct by key.

use std::ops::{Range, RangeInclusive};

use serde::Serialize;
use serde_json::{Map, Value};

use super::SettingsError;
use super::describe::Fields;

/// Access by key to [`Settings`](super::Settings), [`Settings2d`](super::Settings2d) and
/// [`Acquisition`](super::Acquisition), from which a front end generates its parameters.
///
/// Keys and values are those of a settings file. Acquisitions have no key: they are a plain field.
///
/// ```
/// use slcam_core::settings::{Schema, Settings};
///
/// let mut settings = Settings::default();
/// settings.set("RegionOfInterest.Depth.Range", &serde_json::json!([600, 900]))?;
/// assert_eq!(settings.depth_range_mm, [600.0, 900.0]);
/// for setting in Settings::schema() {
///     println!("{} is {}. {}", setting.key, settings.get(&setting.key)?, setting.help);
/// }
/// # Ok::<(), slcam_core::settings::SettingsError>(())
/// ```
pub trait Schema: Fields {
    /// Every setting, in the order of the manual.
    fn schema() -> &'static [Setting];

    /// The value at `key`. A setting without effect is not stored, and always gives its default.
    ///
    /// # Errors
    /// If there is no such key.
    fn get(&self, key: &str) -> Result<Value, SettingsError> {
        let (setting, span) = find::<Self>(key)?;
        Ok(if setting.has_effect { setting.to_value(&self.numbers()[span]) } else { setting.default.clone() })
    }

    /// Every value, by its key.
    fn values(&self) -> Map<String, Value> {
        Self::schema()
            .iter()
            .map(|setting| (setting.key.clone(), self.get(&setting.key).unwrap_or_default()))
            .collect()
    }

    /// Sets the value at `key`. Values that contradict each other are left for `check` to find, so
    /// that they can be set one by one.
    ///
    /// # Errors
    /// If there is no such key, or the value has the wrong type or is out of range. Nothing changes then.
    fn set(&mut self, key: &str, value: &Value) -> Result<(), SettingsError> {
        let (setting, span) = find::<Self>(key)?;
        let given = setting.to_numbers(key, value)?;
        if setting.has_effect {
            let mut numbers = self.numbers();
            numbers[span].copy_from_slice(&given);
            self.set_numbers(&numbers);
        }
        Ok(())
    }
}

/// What the schema says about one key.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Setting {
    /// Its path in a settings file, such as `Processing.Color.Gamma`.
    pub key: String,
    /// The type of the value, or of each element if the value is a list.
    pub value_type: ValueType,
    /// If the value is a list, the names of its elements, such as x, y and z. Otherwise empty.
    pub elements: &'static [&'static str],
    /// The numbers that the value, or each element, may have; see [`ValueType::to_number`].
    pub range: RangeInclusive<f64>,
    /// The value unless one is chosen.
    pub default: Value,
    /// That of its numbers, such as `mm`; empty if they have none.
    pub unit: &'static str,
    /// What it does, in a sentence or two.
    pub help: &'static str,
    /// False for those that are only accepted so that Zivid's files and programs work.
    pub has_effect: bool,
}

/// The type of a setting.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueType {
    /// Yes or no.
    Bool,
    /// An integer of 32 bits.
    Int,
    /// A finite real number.
    Float,
    /// One of these words, in any case, or its index.
    Choice(&'static [&'static str]),
}

impl ValueType {
    /// The number that a value of this type stands for: 0 or 1 for a bool, and the index for a word.
    pub fn to_number(self, value: &Value) -> Option<f64> {
        match (self, value) {
            (Self::Bool, _) => value.as_bool().map(f64::from),
            (Self::Float, _) => value.as_f64(),
            (Self::Choice(words), Value::String(text)) => {
                words.iter().position(|word| word.eq_ignore_ascii_case(text)).map(|index| index as f64)
            }
            (Self::Int | Self::Choice(_), _) => value.as_f64().filter(|number| number.fract() == 0.0),
        }
    }

    /// The inverse of [`Self::to_number`]. A number that stands for no value gives null.
    pub fn to_value(self, number: f64) -> Value {
        match self {
            Self::Bool => (number != 0.0).into(),
            Self::Int => (number as i32).into(),
            Self::Float => number.into(),
            Self::Choice(words) => words.get(number as usize).copied().into(),
        }
    }
}

impl Setting {
    /// What the value, or each element, must be, in words.
    pub fn rule(&self) -> String {
        let format = |limit: &f64| if limit.abs() < 1e7 { format!("{limit}") } else { format!("{limit:e}") };
        let range = format!("{} to {}", format(self.range.start()), format(self.range.end()));
        match self.value_type {
            ValueType::Bool => "yes or no".into(),
            ValueType::Int => format!("a whole number, {range}"),
            ValueType::Float => range,
            ValueType::Choice(words) => format!("one of {}", words.join(", ")),
        }
    }

    /// The nearest number in range.
    pub fn clamp(&self, number: f64) -> f64 {
        number.clamp(*self.range.start(), *self.range.end())
    }

    /// The value that these numbers, one for each element, stand for.
    pub fn to_value(&self, numbers: &[f64]) -> Value {
        match numbers {
            [number] if self.elements.is_empty() => self.value_type.to_value(*number),
            _ => numbers.iter().map(|&number| self.value_type.to_value(number)).collect(),
        }
    }

    /// What to tell a user who has chosen `value`, if that will have no effect.
    pub fn warning(&self, value: &Value) -> Option<String> {
        if self.has_effect || *value == self.default {
            return None;
        }
        Some(format!("`{}` has {}", self.key, self.help.replacen("No effect", "no effect", 1)))
    }

    /// Checks a value's type and range. An error names `typed_key`, the key as the user spelt it.
    pub(super) fn to_numbers(&self, typed_key: &str, value: &Value) -> Result<Vec<f64>, SettingsError> {
        let elements = match (self.elements.len(), value) {
            (0, _) => std::slice::from_ref(value),
            (length, Value::Array(list)) if list.len() == length => list,
            (length, _) => {
                return Err(SettingsError::value(typed_key, value, format!("a list of {length} numbers")));
            }
        };
        let to_number = |element: &Value| match self.value_type.to_number(element) {
            Some(number) if self.range.contains(&number) => Ok(number),
            _ => Err(SettingsError::value(typed_key, describe_value(element), self.rule())),
        };
        elements.iter().map(to_number).collect()
    }
}

/// Fails on the first field that is out of its range or NaN.
pub(super) fn check_ranges<T: Schema>(fields: &T) -> Result<(), SettingsError> {
    let numbers = fields.numbers();
    for (setting, span) in spans::<T>().filter(|(setting, _)| setting.has_effect) {
        if let Some(number) = numbers[span].iter().find(|number| !setting.range.contains(number)) {
            return Err(SettingsError::value(&setting.key, number, setting.rule()));
        }
    }
    Ok(())
}

pub(super) fn find<T: Schema>(key: &str) -> Result<(&'static Setting, Range<usize>), SettingsError> {
    spans::<T>().find(|(setting, _)| setting.key == key).ok_or_else(|| SettingsError::UnknownKey(key.into()))
}

/// Each setting, with its place in [`Fields::numbers`]. Those without effect lie past the end.
fn spans<T: Schema>() -> impl Iterator<Item = (&'static Setting, Range<usize>)> {
    let mut end = 0;
    T::schema().iter().map(move |setting| {
        let start = end;
        end += setting.elements.len().max(1);
        (setting, start..end)
    })
}

fn describe_value(value: &Value) -> String {
    match value {
        Value::String(_) => format!("the text {value}"),
        Value::Null => "empty, or no finite number".into(),
        _ => value.to_string(),
    }
}
