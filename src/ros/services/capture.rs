//! The services that capture and publish.

use crate::ros::messages::ros_time;
use crate::ros::msg::slcam::{CaptureWithResult, CaptureWithResultRes};
use crate::ros::msg::std_srvs::{Empty, EmptyRes};
use crate::ros::server::Server;
use crate::ros::station::Jobs;

pub(super) fn offer(server: &Server, jobs: &Jobs) {
    let queue = jobs.clone();
    server.offer_service::<Empty>("capture_2d", move |_| {
        queue.run("the 2D capture", |station| station.capture_2d().map(|_| EmptyRes {}))
    });

    let queue = jobs.clone();
    let capture = move || queue.run("the capture", |station| station.capture(&[]).map(|cloud| cloud.stamp));
    let capture_too = capture.clone();
    server.offer_service::<CaptureWithResult>("capture_with_result", move |_| {
        Ok(match capture_too() {
            Ok(stamp) => {
                CaptureWithResultRes { success: true, message: String::new(), stamp: ros_time(stamp) }
            }
            Err(message) => CaptureWithResultRes { message, ..CaptureWithResultRes::default() },
        })
    });
    server.offer_service::<Empty>("capture", move |_| capture().map(|_| EmptyRes {}));
}
