//! The services that load and save settings files.

use std::sync::Arc;

use super::Services;
use crate::node::log_thread::log_file_error;
use crate::ros::msg::slcam::{
    LoadSettings2DFromFile, LoadSettings2DFromFileRes, LoadSettingsFromFile, LoadSettingsFromFileRes,
    SaveSettingsToFile, SaveSettingsToFileRes,
};
use slcam_core::settings::Scope;

pub(super) fn offer(services: &Services) {
    for (name, scope) in [("save_settings_to_file", Scope::ThreeD), ("save_settings_2d_to_file", Scope::TwoD)]
    {
        services.offer_job::<SaveSettingsToFile>(name, move |driver, request| {
            driver.save_settings(scope, &request.file_path).map(|_| SaveSettingsToFileRes {})
        });
    }
    let controls = Arc::clone(services.controls);
    let directory = services.working_directory.clone();
    let load = move |scope, file_path: &str| {
        if file_path.is_empty() {
            return Err("file_path is empty; name a settings file".into());
        }
        let path = directory.resolve(file_path);
        controls.load(scope, &path).map_err(|error| {
            log_file_error(&error, "the settings stay as they were: ");
            error.unquoted()
        })?;
        log::info!("loaded {}", path.display());
        Ok::<_, String>(())
    };
    let load_2d = load.clone();
    services.server.offer_service::<LoadSettingsFromFile>("load_settings_from_file", move |request| {
        load(Scope::ThreeD, &request.file_path).map(|()| LoadSettingsFromFileRes {})
    });
    services.server.offer_service::<LoadSettings2DFromFile>("load_settings_2d_from_file", move |request| {
        load_2d(Scope::TwoD, &request.file_path).map(|()| LoadSettings2DFromFileRes {})
    });
}
