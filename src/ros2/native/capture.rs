//! The services that capture, and those that describe the camera.

use std::sync::Arc;

use crate::ros2::messages::ros_time;
use crate::ros2::rcl::RclError;
use crate::ros2::services::Services;
use crate::ros2::services::choose_acquisitions;
use crate::ros2::types::slcam_interfaces::*;
use crate::ros2::types::std_srvs::Trigger;
use slcam_core::driver::DriverError;

pub(super) fn offer(services: &Arc<Services>) -> Result<(), RclError> {
    services.offer_query::<CameraInfoModelName>("camera_info/model_name", |services, _| {
        CameraInfoModelNameResponse { model_name: services.rig.model.clone() }
    })?;
    services.offer_query::<CameraInfoSerialNumber>("camera_info/serial_number", |services, _| {
        CameraInfoSerialNumberResponse { serial_number: services.rig.serial_number.clone() }
    })?;
    services.offer_query::<IsConnected>("is_connected", |services, _| IsConnectedResponse {
        is_connected: services.topics.health(|health| health.link.connected),
    })?;
    services.offer_job::<CaptureAssistantSuggestSettings>(
        "capture_assistant/suggest_settings",
        |_, driver, request, _| {
            choose_acquisitions(driver, &request.max_capture_time, request.ambient_light_frequency).map(drop)
        },
    )?;
    services.offer_job::<CaptureAndSave>("capture_and_save", |_, driver, request, response| {
        let path = driver.capture_and_save(&request.file_path)?;
        let report = driver.health().report.as_ref().map(|report| format!("; {report}"));
        response.message = format!("saved {}{}", path.display(), report.unwrap_or_default());
        Ok(())
    })?;
    services.offer_job::<Trigger>("capture_2d", |_, driver, _, _| driver.capture_2d().map(drop))?;
    services.offer_job::<CaptureWithResult>("capture_with_result", |_, driver, _, response| {
        let result = driver.capture(&[]);
        if let Some(cloud) = result.as_ref().map_or_else(DriverError::bad_capture, Some) {
            response.message = cloud.report.to_string();
            response.verdict = cloud.report.verdict.to_string();
            response.stamp = ros_time(cloud.stamp);
        }
        result.map(drop)
    })?;
    services.offer_job::<Trigger>("capture", |_, driver, _, response| {
        response.message = driver.capture(&[])?.report.to_string();
        Ok(())
    })
}
