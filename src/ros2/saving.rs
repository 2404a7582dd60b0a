//! The services that save what the node already has. Both sets of names offer them.

use std::sync::Arc;

use slcam_core::settings::Scope;

use super::rcl::RclError;
use super::services::Services;
use super::types::slcam_interfaces::{SaveLastCapture, SaveSettingsToFile};

pub(super) fn offer(services: &Arc<Services>) -> Result<(), RclError> {
    for (name, scope) in [("save_settings_to_file", Scope::ThreeD), ("save_settings_2d_to_file", Scope::TwoD)]
    {
        services.offer_job::<SaveSettingsToFile>(name, move |_, driver, request, response| {
            response.message =
                format!("saved {}", driver.save_settings(scope, &request.file_path)?.display());
            Ok(())
        })?;
    }
    services.offer_job::<SaveLastCapture>("save_last_capture", |_, driver, request, response| {
        response.message = format!("saved {}", driver.save_last_capture(&request.file_path)?.display());
        Ok(())
    })
}
