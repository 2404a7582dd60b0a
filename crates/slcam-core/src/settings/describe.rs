//! The macros that turn one description into a struct, its defaults and its schema.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::{Setting, ValueType};

const UNITS: [(&str, &str); 4] = [("_mm", "mm"), ("_mm2", "mm²"), ("_px", "px"), ("_us", "µs")];

/// A struct's settings as one list of numbers, in the order of its schema.
///
/// It is public only as the supertrait of `Schema`, and cannot be named outside this module's parent.
pub trait Fields: Default {
    fn numbers(&self) -> Vec<f64>;
    /// `numbers` is as long as the list that [`Self::numbers`] gives, and each is in its range.
    fn set_numbers(&mut self, numbers: &[f64]);
}

/// The type of one field, which is one number or an array of them.
pub(super) trait Field: Sized {
    const TYPE: ValueType;
    fn to_numbers(&self) -> Vec<f64>;
    /// Calls `next_number` once for each of its numbers.
    fn from_numbers(next_number: &mut impl FnMut() -> f64) -> Self;
}

macro_rules! scalar {
    ($type:ty, $value_type:ident, $from_number:expr) => {
        impl Field for $type {
            const TYPE: ValueType = ValueType::$value_type;

            fn to_numbers(&self) -> Vec<f64> {
                vec![f64::from(*self)]
            }

            fn from_numbers(next_number: &mut impl FnMut() -> f64) -> Self {
                $from_number(next_number())
            }
        }
    };
}
scalar!(bool, Bool, |number| number != 0.0);
scalar!(i32, Int, |number| number as i32);
scalar!(f64, Float, |number| number);

impl<const N: usize> Field for [f64; N] {
    const TYPE: ValueType = ValueType::Float;

    fn to_numbers(&self) -> Vec<f64> {
        self.into()
    }

    fn from_numbers(next_number: &mut impl FnMut() -> f64) -> Self {
        std::array::from_fn(|_| next_number())
    }
}

/// Makes an enum a [`Field`]. Several words may stand for one variant, which is written as the first.
macro_rules! words {
    ($type:ident { $($word:literal => $variant:ident,)+ }) => {
        impl super::describe::Field for $type {
            const TYPE: super::ValueType = super::ValueType::Choice(&[$($word),+]);

            fn to_numbers(&self) -> Vec<f64> {
                let index = [$(Self::$variant),+].iter().position(|variant| variant == self);
                vec![index.expect("each variant has a word") as f64]
            }

            fn from_numbers(next_number: &mut impl FnMut() -> f64) -> Self {
                [$(Self::$variant),+][next_number() as usize]
            }
        }
    };
}

/// What a description says of a field beyond its type, default and help.
pub(super) struct Key {
    path: &'static str,
    elements: &'static [&'static str],
    children: &'static [&'static str],
    range: RangeInclusive<f64>,
}

pub(super) fn key(path: &'static str) -> Key {
    Key { path, elements: &[], children: &[], range: 0.0..=1.0 }
}

impl Key {
    pub fn range(self, min: f64, max: f64) -> Self {
        Self { range: min..=max, ..self }
    }

    /// The field is an array, which a file holds as a list.
    pub fn list(self, elements: &'static [&'static str]) -> Self {
        Self { elements, ..self }
    }

    /// The field is an array, which a file holds under a key for each element.
    pub fn children(self, children: &'static [&'static str]) -> Self {
        Self { children, ..self }
    }

    /// One setting, or one for each child. The `field`'s name ends in its unit.
    pub fn settings<T: Field>(
        self,
        field: &str,
        help: &'static str,
        default: T,
        has_effect: bool,
    ) -> Vec<Setting> {
        let range = match T::TYPE {
            ValueType::Choice(words) => 0.0..=words.len() as f64 - 1.0,
            _ => self.range,
        };
        let unit = UNITS.into_iter().find(|(suffix, _)| field.ends_with(suffix)).map_or("", |(_, unit)| unit);
        let setting = |key: String, default: &[f64]| {
            let mut setting = Setting {
                key,
                value_type: T::TYPE,
                elements: self.elements,
                range: range.clone(),
                default: Value::Null,
                unit,
                help: help.trim(),
                has_effect,
            };
            setting.default = setting.to_value(default);
            setting
        };
        if self.children.is_empty() {
            return vec![setting(self.path.into(), &default.to_numbers())];
        }
        let children = self.children.iter().zip(default.to_numbers());
        children.map(|(child, default)| setting(format!("{}.{child}", self.path), &[default])).collect()
    }
}

/// Each setting reads `field: type = default => key`, and its doc comment is its help. Those under
/// `without_effect` are in the schema, but have no field.
macro_rules! describe {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $($(#[$plain_attribute:meta])* pub $plain:ident: $plain_type:ty,)*
        }
        settings {
            $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr => $key:expr,)+
        }
        without_effect {
            $($(#[doc = $other_doc:literal])+ _: $other_type:ty = $other_default:expr => $other_key:expr,)+
        }
    ) => {
        $(#[$attribute])*
        #[non_exhaustive]
        pub struct $name {
            $($(#[$plain_attribute])* pub $plain: $plain_type,)*
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($plain: Default::default(),)* $($field: $default,)+ }
            }
        }

        impl Schema for $name {
            fn schema() -> &'static [Setting] {
                static SCHEMA: std::sync::LazyLock<Vec<Setting>> = std::sync::LazyLock::new(|| {
                    [
                        $($key.settings::<$type>(stringify!($field), concat!($($doc),+), $default, true),)+
                        $($other_key.settings::<$other_type>("", concat!($($other_doc),+), $other_default, false),)+
                    ]
                    .concat()
                });
                &SCHEMA
            }
        }

        impl Fields for $name {
            fn numbers(&self) -> Vec<f64> {
                [$(self.$field.to_numbers()),+].concat()
            }

            fn set_numbers(&mut self, numbers: &[f64]) {
                let mut numbers = numbers.iter();
                let mut next_number = || *numbers.next().expect("there is a number for each field");
                $(self.$field = Field::from_numbers(&mut next_number);)+
            }
        }
    };
}

pub(super) use {describe, words};
