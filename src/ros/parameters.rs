//! The node's private parameters.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::identity::Identity;
use super::master::{Master, MasterError};
use crate::node::NodeError;
use crate::node::StartParameters;

const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// The parameters that say where frames come from.
pub(super) const SOURCE_NAMES: [&str; 5] =
    ["~file_camera_path", "~scene", "~simulator", "~serial_number", "~rig"];
/// Like those, these would do harm if a command line left them behind for the next run.
const FOR_ONE_RUN: [&str; 7] = [
    "~settings_file",
    "~settings_2d_file",
    "~hand_eye_file",
    "~accept_bad_captures",
    "~save_directory",
    "~box_frame_id",
    "~bad_captures_directory",
];

#[derive(Clone)]
pub(super) struct Parameters {
    identity: Arc<Identity>,
    /// `_name:=value` arguments, by resolved name. They stay text until a type is asked for, so
    /// that a name such as 2229E512 is not read as a number.
    arguments: HashMap<String, String>,
    master: Option<Master>,
    /// Values that stand for the parameter server's. Null is a parameter that is not set.
    replaced: Map<String, Value>,
}

impl Parameters {
    /// Those on the command line alone.
    pub fn from_arguments(identity: &Arc<Identity>) -> Self {
        let arguments =
            rosrust::api::resolve::params().into_iter().map(|(name, text)| (identity.resolve(&name), text));
        Self {
            identity: Arc::clone(identity),
            arguments: arguments.collect(),
            master: None,
            replaced: Map::new(),
        }
    }

    /// Adds the parameter server's, and stores the command line's there, as roscpp does. Waits for the master.
    pub fn with_master(self, master: &Master) -> Result<Self, NodeError> {
        let unstored = SOURCE_NAMES.iter().chain(&FOR_ONE_RUN).map(|name| self.identity.resolve(name));
        let unstored: Vec<_> = unstored.collect();
        for (name, text) in self.arguments.iter().filter(|(name, _)| !unstored.contains(name)) {
            until_answered(name, || master.set_param(name, &parse_value(text), Master::PATIENCE))?;
        }
        Ok(Self { master: Some(master.clone()), ..self })
    }

    /// The text that the command line gives for a parameter.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.get(&self.identity.resolve(name)).map(String::as_str)
    }

    /// The parameter server's value.
    pub fn stored(&self, name: &str) -> Result<Option<Value>, NodeError> {
        let name = self.identity.resolve(name);
        let Some(master) = &self.master else { return Ok(None) };
        until_answered(&name, || master.get_param(&name, Master::PATIENCE))
    }

    /// Sets or deletes the parameter server's value.
    pub fn store(&self, name: &str, value: Option<&Value>) -> Result<(), NodeError> {
        let name = self.identity.resolve(name);
        let Some(master) = &self.master else { return Ok(()) };
        until_answered(&name, || match value {
            Some(value) => master.set_param(&name, value, Master::PATIENCE),
            None => master.delete_param(&name, Master::PATIENCE),
        })
    }

    /// The same, but with these values, by their private names, in place of the parameter server's.
    pub fn with_stored(&self, values: Map<String, Value>) -> Self {
        Self { replaced: values, ..self.clone() }
    }
}

impl StartParameters for Parameters {
    fn full_name(&self, name: &str) -> String {
        self.identity.resolve(&format!("~{name}"))
    }

    fn value(&self, name: &str) -> Result<Option<Value>, NodeError> {
        let private_name = format!("~{name}");
        match (self.argument(&private_name), self.replaced.get(&private_name)) {
            (Some(text), _) => Ok(Some(parse_value(text))),
            (None, Some(value)) => Ok(Some(value.clone()).filter(|value| !value.is_null())),
            (None, None) => self.stored(&private_name),
        }
    }

    fn typed(&self, name: &str) -> Option<&str> {
        self.argument(&format!("~{name}"))
    }
}

/// A command-line value as a bool, an int or a finite float if it is one, and else as text.
fn parse_value(text: &str) -> Value {
    match (text, text.parse::<i32>(), text.parse::<f64>()) {
        ("true" | "True" | "TRUE", ..) => true.into(),
        ("false" | "False" | "FALSE", ..) => false.into(),
        (_, Ok(integer), _) => integer.into(),
        (_, _, Ok(float)) if float.is_finite() => float.into(),
        _ => text.into(),
    }
}

fn until_answered<T>(name: &str, call: impl Fn() -> Result<T, MasterError>) -> Result<T, NodeError> {
    loop {
        match call() {
            Err(error) if error.may_pass() => log::debug!("asking the master again: {error}"),
            result => {
                return result
                    .map_err(|error| NodeError::Unreadable { name: name.into(), reason: error.to_string() });
            }
        }
        std::thread::sleep(RETRY_INTERVAL);
    }
}
