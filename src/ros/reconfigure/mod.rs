//! The node's settings, behind dynamic_reconfigure.
//!
//! A change never waits for the scanner, and never reaches into it: each capture begins by taking
//! a copy.

mod config;
mod group;
mod parameter;
mod parameter_set;
mod servers;
mod spellings;
mod stored;

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

pub use self::parameter::{ENABLED, config_classes};

use self::group::ParameterGroup;
use self::parameter_set::{GroupId, ParameterSet};
use self::servers::ReconfigureServers;
use self::spellings::Spellings;
use super::msg::dynamic_reconfigure::{Reconfigure, ReconfigureRes};
use super::parameter_sync::ParameterSync;
use super::parameters::Parameters;
use super::server::Server;
use crate::node::NodeError;
use crate::node::StartParameters;
use crate::node::scope_name;
use slcam_core::Error;
use slcam_core::driver::SettingsSource;
use slcam_core::file::{FileError, Problem};
use slcam_core::scanner::Scanner;
use slcam_core::settings::{Acquisition, Schema, Scope, Settings, Settings2d, SettingsError, read_settings};
use slcam_core::warn_once::WarnOnce;

pub(super) struct Controls {
    servers_3d: ReconfigureServers,
    servers_2d: ReconfigureServers,
    sync: Arc<ParameterSync>,
    /// The warnings given so far. Its lock is held for a whole change, so all clients see changes in one order.
    warned: Mutex<WarnOnce>,
}

impl Controls {
    /// Starts from the rig's own acquisitions and settings, then takes the presets, then the settings files.
    pub fn advertise(
        server: &Server,
        parameters: &Parameters,
        sync: Arc<ParameterSync>,
        scanner: &Scanner,
    ) -> Result<Arc<Self>, NodeError> {
        let max_acquisitions = parameters.acquisition_count()?;
        let advertise = |scope: Scope, count: Option<usize>| {
            let acquisitions = &scanner.rig_info().acquisitions;
            let mut initial =
                ParameterSet::new(scope, acquisitions, count.unwrap_or(scope.max_acquisitions()));
            if scope == Scope::ThreeD {
                initial.general = initial.general.with_values(&scanner.settings.values());
            }
            ReconfigureServers::advertise(server, parameters, initial)
        };
        let controls = Arc::new(Self {
            servers_3d: advertise(Scope::ThreeD, max_acquisitions)?,
            servers_2d: advertise(Scope::TwoD, None)?,
            sync,
            warned: Mutex::default(),
        });

        for scope in [Scope::ThreeD, Scope::TwoD] {
            match parameters.path(&format!("{}_file", scope_name(scope)))? {
                Some(path) => controls.load(scope, &path).map_err(Error::from)?,
                // Changing nothing stores the presets, and warns of them.
                None => controls.change(scope, None, |_| ()),
            }
            for (id, name) in controls.servers(scope).names() {
                let controls = Arc::clone(&controls);
                let spellings = Mutex::new(Spellings::default());
                server.offer_service::<Reconfigure>(&format!("{name}/set_parameters"), move |request| {
                    controls.change(scope, Some(id), |set| {
                        config::apply(&request.config, set.group_mut(id), &mut spellings.lock())?;
                        Ok(ReconfigureRes { config: config::message(set.group(id)) })
                    })
                });
            }
        }
        Ok(controls)
    }

    /// Replaces all of a scope's settings, or none.
    pub fn load(&self, scope: Scope, path: &Path) -> Result<(), FileError> {
        let file = read_settings(path, scope)?;
        self.change(scope, None, |set| set.load(&file)).map_err(|error| Problem::content(error).at(path))?;
        let mut warned = self.warned.lock();
        for warning in file.warnings() {
            warned.warn(&warning);
        }
        Ok(())
    }

    fn change<T>(
        &self,
        scope: Scope,
        requested: Option<GroupId>,
        edit: impl FnOnce(&mut ParameterSet) -> T,
    ) -> T {
        let mut warned = self.warned.lock();
        let servers = self.servers(scope);
        let mut set = servers.current();
        let result = edit(&mut set);
        for warning in set.warnings() {
            warned.warn(&warning);
        }
        servers.replace(set, requested, &self.sync);
        result
    }

    fn servers(&self, scope: Scope) -> &ReconfigureServers {
        match scope {
            Scope::ThreeD => &self.servers_3d,
            Scope::TwoD => &self.servers_2d,
        }
    }
}

impl SettingsSource for Controls {
    fn settings(&self) -> Result<Settings, SettingsError> {
        self.servers_3d.current().settings()
    }

    fn settings_2d(&self) -> Result<Settings2d, SettingsError> {
        self.servers_2d.current().settings_2d()
    }

    fn acquisitions(&self) -> Result<Vec<Acquisition>, SettingsError> {
        self.servers_3d.current().enabled_acquisitions()
    }

    /// Enables these, and disables the rest.
    fn set_acquisitions(&self, acquisitions: &[Acquisition]) -> Result<(), SettingsError> {
        let chosen: Vec<_> = acquisitions.iter().map(ParameterGroup::acquisition).collect();
        self.change(Scope::ThreeD, None, |set| set.set_acquisitions(&chosen))
    }
}
