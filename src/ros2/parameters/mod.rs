//! The node's parameters: each with a type and a descriptor, and refused with a reason.

mod message;
mod services;
mod start;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde_json::Value;

use super::messages::ros_time;
use super::rcl::{Node, Publisher, Qos};
use super::types::rcl_interfaces::ParameterEvent;
use crate::node::NodeError;

/// Gives the value to store, or what the value must be.
type Check = Arc<dyn Fn(&Value) -> Result<Value, String> + Send + Sync>;

type Listener = Arc<dyn Fn(&Value) + Send + Sync>;

/// A parameter's type is that of its default: a boolean, an integer, a double, text, or a list of doubles.
#[derive(Clone)]
pub(super) struct Declaration {
    pub name: String,
    pub value: Value,
    pub description: String,
    pub range: Option<RangeInclusive<f64>>,
    /// What it must be, in words, if its type and range do not say it all.
    pub rule: String,
    pub check: Option<Check>,
    pub on_change: Option<Listener>,
    pub is_read_only: bool,
}

pub(super) struct Parameters {
    node: Arc<Node>,
    /// The values of the command line and of its files.
    overrides: BTreeMap<String, Value>,
    /// What was typed for those that rcl did not take for text.
    typed: BTreeMap<String, String>,
    /// Each with the number of times that it has been set.
    declared: Mutex<BTreeMap<String, (Declaration, u64)>>,
    events: Publisher,
}

impl Declaration {
    pub fn new(name: impl Into<String>, default: impl Into<Value>, description: &str) -> Self {
        let (name, value, description) = (name.into(), default.into(), description.into());
        Self {
            name,
            value,
            description,
            range: None,
            rule: String::new(),
            check: None,
            on_change: None,
            is_read_only: false,
        }
    }

    /// One that is read once, at the start.
    pub fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    /// One of these words.
    pub fn choice(self, words: &'static [&'static str]) -> Self {
        let rule = format!("one of {}", words.join(", "));
        let refusal = rule.clone();
        let check = move |value: &Value| {
            Some(value.clone()).filter(|value| words.iter().any(|word| value == word)).ok_or(refusal.clone())
        };
        Self { rule, check: Some(Arc::new(check)), ..self }
    }

    /// The value in this parameter's type, or what it must be. YAML makes `3` an integer, so that serves as a double.
    fn convert(&self, value: &Value) -> Result<Value, String> {
        let (converted, kind) = match &self.value {
            Value::Bool(_) => (value.as_bool().map(Value::from), "true or false"),
            Value::Number(number) if number.is_f64() => (value.as_f64().map(Value::from), "a finite number"),
            Value::Number(_) => (value.as_i64().map(Value::from), "a whole number"),
            Value::Array(_) => {
                let doubles =
                    value.as_array().map(|list| list.iter().map(|item| item.as_f64().map(Value::from)));
                (doubles.and_then(Iterator::collect), "a list of numbers")
            }
            _ => (value.as_str().map(Value::from), "text"),
        };
        let converted = converted.ok_or(kind)?;
        match (&self.range, converted.as_f64(), &self.check) {
            (Some(range), Some(number), _) if !range.contains(&number) => {
                Err(format!("{} to {}", range.start(), range.end()))
            }
            (.., Some(check)) => check(&converted),
            _ => Ok(converted),
        }
    }
}

impl Parameters {
    /// Offers the six services that every node has.
    pub fn offer(node: &Arc<Node>) -> Result<Arc<Self>, NodeError> {
        let overrides: BTreeMap<_, _> = node.parameter_overrides()?.into_iter().collect();
        let mut typed = BTreeMap::from_iter(super::arguments::typed_parameters());
        typed.retain(|name, _| overrides.get(name).is_some_and(|value| !value.is_string()));
        let events =
            node.advertise::<ParameterEvent>("/parameter_events", Qos { depth: 1000, ..Qos::DEFAULT })?;
        let parameters =
            Arc::new(Self { node: Arc::clone(node), overrides, typed, declared: Mutex::default(), events });
        services::offer(node, &parameters)?;
        Ok(parameters)
    }

    /// Declares parameters, each with its default unless the command line or a file gives a value.
    pub fn declare(&self, declarations: impl IntoIterator<Item = Declaration>) -> Result<(), NodeError> {
        let mut event = self.event();
        for mut declaration in declarations {
            let name = declaration.name.clone();
            let given = match (&declaration.value, self.typed.get(&name), self.overrides.get(&name)) {
                (Value::String(_), Some(text), _) => Some(text.as_str().into()),
                (Value::String(_), _, Some(Value::Number(number))) if number.is_i64() => {
                    Some(number.to_string().into())
                }
                (.., given) => given.cloned(),
            };
            if let Some(value) = given {
                let refusal =
                    |rule| NodeError::Parameter { name: name.clone(), value: value.to_string(), rule };
                declaration.value = declaration.convert(&value).map_err(refusal)?;
            }
            event.new_parameters.push(message::parameter(&name, &declaration.value));
            self.declared.lock().insert(name, (declaration, 0));
        }
        self.events.publish(&event);
        Ok(())
    }

    /// Warns of the given values that no parameter has taken, since a typing mistake would otherwise go unseen.
    pub fn warn_of_unknown(&self) {
        let declared = self.declared.lock();
        for name in self.overrides.keys().filter(|name| !declared.contains_key(*name)) {
            log::warn!("the node has no parameter {name}, so its value is ignored");
        }
    }

    /// Null if it is not declared.
    pub fn get(&self, name: &str) -> Value {
        self.get_with_count(name).0
    }

    /// Also how often it has been set.
    pub fn get_with_count(&self, name: &str) -> (Value, u64) {
        self.declared
            .lock()
            .get(name)
            .map(|(declaration, count)| (declaration.value.clone(), *count))
            .unwrap_or_default()
    }

    /// The values of those whose names start so, all from one moment.
    pub fn snapshot(&self, prefix: &str) -> BTreeMap<String, Value> {
        let declared = self.declared.lock();
        let chosen = declared.iter().filter(|(name, _)| name.starts_with(prefix));
        chosen.map(|(name, (declaration, _))| (name.clone(), declaration.value.clone())).collect()
    }

    /// Sets all of these, or else none and says why.
    pub fn set(&self, changes: impl IntoIterator<Item = (String, Value)>) -> Result<(), String> {
        let mut declared = self.declared.lock();
        let check = |(name, value): (String, Value)| match declared.get(&name) {
            None => Err(format!("there is no parameter {name}")),
            Some((declaration, _)) if declaration.is_read_only => {
                Err(format!("{name} is read only at the node's start"))
            }
            Some((declaration, _)) => match declaration.convert(&value) {
                Ok(value) => Ok((name, value)),
                Err(rule) => Err(format!("{name} must be {rule}")),
            },
        };
        let checked: Vec<_> = changes.into_iter().map(check).collect::<Result<_, _>>()?;
        let mut event = self.event();
        for (name, value) in checked {
            event.changed_parameters.push(message::parameter(&name, &value));
            if let Some((declaration, count)) = declared.get_mut(&name) {
                declaration.on_change.iter().for_each(|listener| listener(&value));
                (declaration.value, *count) = (value, *count + 1);
            }
        }
        self.events.publish(&event);
        Ok(())
    }

    fn event(&self) -> ParameterEvent {
        ParameterEvent {
            stamp: ros_time(SystemTime::now()),
            node: self.node.full_name.clone(),
            ..ParameterEvent::default()
        }
    }
}
