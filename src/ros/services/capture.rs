//! The services that capture and publish.

use crate::ros::messages::ros_time;
use crate::ros::msg::slcam::{CaptureWithResult, CaptureWithResultRes};
use crate::ros::msg::std_srvs::{Empty, EmptyRes};
use crate::ros::server::Server;
use crate::ros::station::Jobs;

pub(super) fn offer(server: &Server, jobs: &Jobs) {
    let queue = jobs.clone();
    server.offer_service_by_caller::<Empty>("capture_2d", move |_, caller| {
        let caller = caller.to_owned();
        queue.run("the 2D capture", move |station| station.capture_2d(&caller).map(|_| EmptyRes {}))
    });

    let queue = jobs.clone();
    let capture = move |caller: &str| {
        let caller = caller.to_owned();
        queue.run("the capture", move |station| station.capture(&caller, &[]).map(|cloud| cloud.stamp))
    };
    let capture_too = capture.clone();
    server.offer_service_by_caller::<CaptureWithResult>("capture_with_result", move |_, caller| {
        Ok(match capture_too(caller) {
            Ok(stamp) => {
                CaptureWithResultRes { success: true, message: String::new(), stamp: ros_time(stamp) }
            }
            Err(message) => CaptureWithResultRes { message, ..CaptureWithResultRes::default() },
        })
    });
    server.offer_service_by_caller::<Empty>("capture", move |_, caller| capture(caller).map(|_| EmptyRes {}));
}
