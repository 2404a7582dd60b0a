//! The services that capture and publish.

use std::sync::Arc;

use rosrust::{Message, ServicePair};
use slcam_core::driver::Handle;
use slcam_core::verdict::Verdict;

use super::{Services, run_for};
use crate::node::clock::ros_time;
use crate::ros::messages::time;
use crate::ros::msg::slcam::{
    CaptureAndSave, CaptureAndSaveRes, CaptureWithResult, CaptureWithResultRes, SaveLastCapture,
    SaveLastCaptureRes,
};
use crate::ros::msg::std_srvs::{Empty, EmptyRes};
use crate::ros::server::Caller;

pub(super) fn offer(services: &Services) {
    services.offer_job::<SaveLastCapture>("save_last_capture", |driver, request| {
        driver.save_last_capture(&request.file_path).map(|_| SaveLastCaptureRes {})
    });
    offer_capture::<CaptureAndSave>(services, "capture_and_save", |caller, handle, request| {
        run_for(caller, handle, "capture_and_save", move |driver| driver.capture_and_save(&request.file_path))
            .map(|_| CaptureAndSaveRes {})
    });
    offer_capture::<Empty>(services, "capture_2d", |caller, handle, _| {
        run_for(caller, handle, "the 2D capture", |driver| driver.capture_2d().map(|_| EmptyRes {}))
    });
    offer_capture::<CaptureWithResult>(services, "capture_with_result", |caller, handle, _| {
        Ok(match capture(caller, handle) {
            Ok((stamp, message)) => CaptureWithResultRes { success: true, message, stamp },
            Err(message) => CaptureWithResultRes { message, ..CaptureWithResultRes::default() },
        })
    });
    offer_capture::<Empty>(services, "capture", |caller, handle, _| {
        capture(caller, handle).map(|_| EmptyRes {})
    });
}

/// Returns the capture's stamp, and its findings unless it is good.
fn capture(caller: &Caller, handle: &Handle) -> Result<(rosrust::Time, String), String> {
    run_for(caller, handle, "the capture", |driver| {
        let cloud = driver.capture(&[])?;
        let is_good = cloud.report.verdict == Verdict::Good;
        Ok((time(ros_time(cloud.stamp)), if is_good { String::new() } else { cloud.report.to_string() }))
    })
}

/// Offers a service whose caller's new subscriptions are waited for.
fn offer_capture<S: ServicePair<Request: Message> + 'static>(
    services: &Services,
    name: &str,
    handler: impl Fn(&Caller, &Handle, S::Request) -> Result<S::Response, String> + Send + Sync + 'static,
) {
    let handle = services.driver.clone();
    let callers = Arc::clone(services.callers);
    services.server.offer_service_by_caller::<S>(name, move |request, caller| {
        callers.during(&caller.id, || handler(caller, &handle, request))
    });
}
