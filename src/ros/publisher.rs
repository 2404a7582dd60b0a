//! The topics that the driver's results go to.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use slcam_core::calibration::CameraPose;
use slcam_core::cloud::{Cloud, Output};
use slcam_core::driver::{Health, Sink};
use slcam_core::geometry::{Calibration, Intrinsics};
use slcam_core::settings::Scope;

use super::diagnostics::Diagnostics;
use super::msg::sensor_msgs::{CameraInfo, CompressedImage, Image, PointCloud2};
use super::msg::slcam::CaptureStats;
use super::msg::std_msgs::Header;
use super::parameters::Parameters;
use super::server::{Delivery, Packet, Server, Topic};
use super::subscriber_wait::{Callers, SubscriberWait};
use super::{messages, tf};
use crate::node::FrameIds;
use crate::node::NodeError;
use crate::node::StartParameters;
use crate::node::topics::{self, Content, Entry, Latch, Payload};

/// How long a call's reply waits for subscribers that have kept up so far.
const PACING_LIMIT: Duration = Duration::from_millis(250);

struct CaptureTopic {
    topic: Arc<Topic>,
    content: Content,
    /// Whether a 2D capture is published on it too.
    takes_2d: bool,
    /// Whether the user has latched it, and so wants each capture whoever subscribes.
    is_latched_by_user: bool,
}

pub(super) struct Publisher {
    capture_topics: Vec<CaptureTopic>,
    acquisition_done: Arc<Topic>,
    diagnostics: Diagnostics,
    subscriber_wait: Mutex<SubscriberWait>,
    server: Arc<Server>,
    frames: FrameIds,
    /// The next sequence numbers. There are two, since continuous capture announces a capture before it
    /// has published the previous one.
    announced: AtomicU32,
    published: AtomicU32,
}

impl Publisher {
    pub fn advertise(
        server: &Arc<Server>,
        parameters: &Parameters,
        frames: &FrameIds,
        diagnostics: Diagnostics,
        callers: &Arc<Callers>,
    ) -> Result<Self, NodeError> {
        let stall_limit = parameters.seconds("subscriber_timeout_s")?.filter(|limit| !limit.is_zero());
        let identity = &server.identity;
        let resolve = |name: &str| Ok::<_, NodeError>((identity.resolve(name), identity.is_remapped(name)));
        let mut capture_topics = Vec::new();
        for Entry { name, content, latch, takes_2d } in topics::entries(resolve)? {
            let is_latched_by_user = match latch {
                Latch::Chosen(suffix) => {
                    parameters.boolean(&format!("use_latched_publisher_for_{suffix}"))? == Some(true)
                }
                Latch::Never | Latch::Always => false,
            };
            let delivery = Delivery::newest(is_latched_by_user || latch == Latch::Always, stall_limit);
            let topic = advertise(content, server, name, delivery);
            capture_topics.push(CaptureTopic { topic, content, takes_2d, is_latched_by_user });
        }
        let acquisition_done =
            server.advertise::<Header>("acquisition_done", Delivery::newest(false, stall_limit));
        let all_topics = capture_topics.iter().map(|entry| &entry.topic).chain([&acquisition_done]);
        let subscriber_wait =
            SubscriberWait::new(server.master.clone(), Arc::clone(callers), all_topics.cloned().collect());
        Ok(Self {
            capture_topics,
            acquisition_done,
            diagnostics,
            subscriber_wait: Mutex::new(subscriber_wait),
            server: Arc::clone(server),
            frames: frames.clone(),
            announced: AtomicU32::new(0),
            published: AtomicU32::new(0),
        })
    }

    /// Gives the latched `camera_info` topics a message before the first capture does.
    pub fn publish_camera_info(&self, intrinsics: &Intrinsics) {
        let header = messages::header(SystemTime::now(), &self.frames.camera);
        for entry in self.capture_topics.iter().filter(|entry| entry.content == Content::CameraInfo) {
            if entry.topic.is_latched() {
                entry.topic.publish(messages::camera_info(&header, intrinsics));
            }
        }
    }

    fn wanted_topics(&self) -> impl Iterator<Item = &CaptureTopic> {
        self.capture_topics.iter().filter(|entry| entry.is_latched_by_user || entry.topic.has_subscribers())
    }

    fn next_header(&self, counter: &AtomicU32, stamp: SystemTime) -> Header {
        Header {
            seq: counter.fetch_add(1, Ordering::Relaxed),
            ..messages::header(stamp, &self.frames.camera)
        }
    }
}

impl Sink for Publisher {
    fn wanted_outputs(&self) -> Vec<Output> {
        self.wanted_topics().filter_map(|entry| entry.content.output()).collect()
    }

    fn streamed_outputs(&self) -> Option<Vec<Output>> {
        let taken: Vec<_> = self
            .capture_topics
            .iter()
            .filter(|entry| entry.is_latched_by_user || entry.topic.has_room())
            .collect();
        let is_noticed = self.acquisition_done.has_room() || !taken.is_empty();
        is_noticed.then(|| taken.iter().filter_map(|entry| entry.content.output()).collect())
    }

    fn prepare(&self) {
        // A failed capture may have been announced. The next one must have the same number on all topics.
        self.announced.store(self.published.load(Ordering::Relaxed), Ordering::Relaxed);
        self.subscriber_wait.lock().ask_master();
    }

    fn wait_for_late_readers(&self) {
        self.subscriber_wait.lock().wait();
    }

    fn announce(&self, stamp: SystemTime) {
        self.acquisition_done.publish(Packet::of(&self.next_header(&self.announced, stamp)));
    }

    fn publish(&self, cloud: &Cloud, scope: Scope) {
        let header = self.next_header(&self.published, cloud.stamp);
        for entry in self.capture_topics.iter().filter(|entry| scope == Scope::ThreeD || entry.takes_2d) {
            if (entry.topic.is_latched() || entry.topic.has_subscribers())
                && let Some(payload) = entry.content.payload(cloud)
            {
                entry.topic.publish(packet(payload, &header, cloud));
            }
        }
    }

    fn wait_for_readers(&self) {
        let deadline = Instant::now() + PACING_LIMIT;
        for entry in self.wanted_topics() {
            entry.topic.wait_for_room(deadline);
        }
        self.acquisition_done.wait_for_room(deadline);
    }

    /// Takes a buffer from the subscriber that has been receiving it for the longest time.
    fn release_buffer(&self) -> bool {
        let topics = || self.capture_topics.iter().map(|entry| &entry.topic);
        let sends = topics().filter_map(|topic| Some((topic.oldest_send()?, topic)));
        let Some(((_, subscriber_id), topic)) = sends.min_by_key(|(send, _)| *send) else {
            return topics().any(|topic| topic.drop_waiting_buffers());
        };
        topic.release_send(subscriber_id);
        true
    }

    fn report_poses(&self, calibration: &Calibration, camera: Option<&CameraPose>) {
        tf::publish(&self.server, &self.frames, calibration, camera);
    }

    fn report_health(&self, health: &Health) {
        self.diagnostics.publish(health);
    }
}

fn advertise(content: Content, server: &Server, name: String, delivery: Delivery) -> Arc<Topic> {
    match content {
        Content::Xyz | Content::Xyzrgba | Content::Normals => {
            server.advertise_resolved::<PointCloud2>(name, delivery)
        }
        Content::Image(_) => server.advertise_resolved::<Image>(name, delivery),
        Content::Compressed(_) => server.advertise_resolved::<CompressedImage>(name, delivery),
        Content::CameraInfo => server.advertise_resolved::<CameraInfo>(name, delivery),
        Content::Stats => server.advertise_resolved::<CaptureStats>(name, delivery),
    }
}

fn packet(payload: Payload, header: &Header, cloud: &Cloud) -> Packet {
    match payload {
        Payload::Points(points, layout) => messages::point_cloud(header, cloud.size, points, layout),
        Payload::Image(pixels, encoding) => messages::image(header, cloud.size, pixels, encoding),
        Payload::Compressed(data, format) => messages::compressed_image(header, (*data).as_ref(), format),
        Payload::CameraInfo(intrinsics) => messages::camera_info(header, intrinsics),
        Payload::Stats(valid_points) => messages::stats(header, cloud, valid_points),
    }
}
