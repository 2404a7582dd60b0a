//! The settings of one kind of capture, with a dynamic_reconfigure server for each of their pages.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::config;
use crate::ros::error::NodeError;
use crate::ros::mirror::{Mirror, Tree};
use crate::ros::msg::dynamic_reconfigure::{Config, ConfigDescription};
use crate::ros::parameters::Parameters;
use crate::ros::server::{Delivery, Packet, Server, Topic};
use crate::settings::{Form, Kind, Values};

pub(super) struct Panel {
    /// Absolute. The first page's; the acquisitions' lie below it.
    name: String,
    updates: Vec<Arc<Topic>>,
    form: Mutex<Form>,
}

impl Panel {
    /// Takes what has been preset on the parameter server into `form`.
    pub fn advertise(server: &Server, parameters: &Parameters, mut form: Form) -> Result<Self, NodeError> {
        let name = server.identity.resolve(form.scope.server());
        let presets = parameters.get(&name, "a namespace of settings", |value| value.as_object().cloned())?;
        let mut updates = Vec::new();
        for page in 0..form.pages.len() {
            let server_name = server_name(&name, page);
            let own = match page {
                0 => presets.as_ref(),
                _ => presets.as_ref().and_then(|it| it.get(&child_name(page))?.as_object()),
            };
            if let Some(own) = own {
                take_presets(&server_name, own, &mut form.pages[page])?;
            }
            server
                .advertise::<ConfigDescription>(
                    &format!("{server_name}/parameter_descriptions"),
                    Delivery::LATCHED,
                )
                .publish(Packet::of(&config::description(&form.default_page(page))));
            let topic =
                server.advertise::<Config>(&format!("{server_name}/parameter_updates"), Delivery::LATCHED);
            topic.publish(Packet::of(&config::of(&form.pages[page])));
            updates.push(topic);
        }
        Ok(Self { name, updates, form: Mutex::new(form) })
    }

    pub fn server_names(&self) -> impl Iterator<Item = String> {
        (0..self.updates.len()).map(|page| server_name(&self.name, page))
    }

    pub fn form(&self) -> Form {
        self.form.lock().clone()
    }

    /// Makes `form` the one in force, and tells the clients of each page that has changed.
    pub fn show(&self, form: Form, mirror: &Mirror) {
        let old = std::mem::replace(&mut *self.form.lock(), form.clone());
        let mut tree = leaves(&form.pages[0]);
        tree.extend(
            (1..form.pages.len()).map(|page| (child_name(page), Tree::Branch(leaves(&form.pages[page])))),
        );
        mirror.set(self.name.clone(), Tree::Branch(tree));
        for ((topic, new), old) in self.updates.iter().zip(&form.pages).zip(&old.pages) {
            if new != old {
                topic.publish(Packet::of(&config::of(new)));
            }
        }
    }
}

fn child_name(page: usize) -> String {
    format!("acquisition_{}", page - 1)
}

fn server_name(first: &str, page: usize) -> String {
    if page == 0 { first.into() } else { format!("{first}/{}", child_name(page)) }
}

fn leaves(values: &Values) -> BTreeMap<String, Tree> {
    let leaf = |kind, number: f64| match kind {
        Kind::Flag => Tree::Flag(number != 0.0),
        Kind::Whole | Kind::Choice(_) => Tree::Whole(number as i32),
        Kind::Real => Tree::Real(number),
    };
    values.parameters().map(|it| (it.name, leaf(it.setting.kind, values.get(it.slot)))).collect()
}

fn take_presets(
    server_name: &str,
    presets: &Map<String, Value>,
    values: &mut Values,
) -> Result<(), NodeError> {
    let mut changes = Vec::new();
    // The maps are other servers' pages, or the `groups` of a file from `dynparam dump`.
    for (name, value) in presets.iter().filter(|(_, value)| !value.is_object()) {
        let Some(parameter) = values.parameters().find(|it| it.name == *name) else {
            log::warn!("the parameter {server_name}/{name} is no setting, and is dropped");
            continue;
        };
        let number = parameter.setting.number(value).ok_or_else(|| NodeError::Parameter {
            name: format!("{server_name}/{name}"),
            value: value.to_string(),
            rule: parameter.setting.rule(),
        })?;
        // They may be left from an earlier run, and would silently overrule an edited rig file.
        if number != values.get(parameter.slot) {
            log::info!("{server_name}/{name} is preset to {value}");
        }
        changes.push((parameter.slot, number));
    }
    values.change(&changes);
    Ok(())
}
