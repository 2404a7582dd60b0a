//! The topics that the driver's results go to.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use slcam_core::calibration::CameraPose;
use slcam_core::cloud::{Cloud, Output};
use slcam_core::driver::{Health, Sink};
use slcam_core::geometry::{Calibration, Intrinsics};
use slcam_core::settings::Scope;

use super::parameters::{Declaration, Parameters};
use super::rcl::{Node, Publisher, Qos, RclError};
use super::services::unless_type_is_missing;
use super::types::Bytes;
use super::types::diagnostic_msgs::DiagnosticArray;
use super::types::sensor_msgs::{CameraInfo, CompressedImage, Image, PointCloud2};
use super::types::slcam_interfaces::CaptureStats;
use super::types::std_msgs::Header;
use super::types::tf2_msgs::TFMessage;
use super::{messages, tf};
use crate::node::topics::{self, Content, Entry, Latch, Payload};
use crate::node::{FrameIds, NodeError};

/// How long a reply waits for subscribers that have kept up so far, and for those that have not. A reply that
/// overtakes a cloud is often lost, and sent again only seconds later.
const PACING_LIMIT: Duration = Duration::from_secs(2);
const STALLED_PACING_LIMIT: Duration = Duration::from_millis(250);
/// A smaller message is acknowledged only at the next heartbeat, and holds no reply up.
const MIN_PACED_BYTES: usize = 1 << 18;
/// After a pause of this length, a capture that has no subscriber waits a little for one to be discovered.
const PAUSE: Duration = Duration::from_secs(1);
const DISCOVERY_LIMIT: Duration = Duration::from_millis(300);

struct CaptureTopic {
    publisher: Publisher,
    content: Content,
    /// Whether a 2D capture is published on it too.
    takes_2d: bool,
    is_latched: bool,
    /// Whether the user has latched it, and so wants each capture whoever subscribes.
    is_latched_by_user: bool,
    is_stalled: AtomicBool,
}

pub(super) struct Topics {
    capture_topics: Vec<CaptureTopic>,
    acquisition_done: Publisher,
    diagnostics: Option<Publisher>,
    tf_static: Option<Publisher>,
    frames: FrameIds,
    node_name: String,
    serial_number: String,
    last_capture: Mutex<Option<Instant>>,
    /// Queries answer from this, so they never wait for a capture.
    health: Mutex<Option<Health>>,
}

impl Topics {
    pub fn advertise(
        node: &Arc<Node>,
        parameters: &Parameters,
        frames: &FrameIds,
        serial_number: &str,
    ) -> Result<Self, NodeError> {
        let resolve = |usual: &str| {
            let name = node.resolve(usual, false)?;
            let is_remapped = name != format!("{}/{usual}", node.namespace.trim_end_matches('/'));
            Ok::<_, RclError>((name, is_remapped))
        };
        let mut capture_topics = Vec::new();
        for Entry { name, content, latch, takes_2d } in topics::entries(resolve)? {
            let is_latched = match latch {
                Latch::Chosen(suffix) => declare_latch(parameters, suffix)?,
                other => other == Latch::Always,
            };
            let qos = parameters.declare_qos(&name, if is_latched { Qos::LATCHED } else { Qos::DEFAULT })?;
            let Some(publisher) = unless_type_is_missing(advertise(node, content, &name, qos))? else {
                continue;
            };
            capture_topics.push(CaptureTopic {
                publisher,
                content,
                takes_2d,
                is_latched: qos.is_transient_local,
                is_latched_by_user: qos.is_transient_local && latch != Latch::Always,
                is_stalled: AtomicBool::new(false),
            });
        }
        let qos = parameters.declare_qos(&node.resolve("acquisition_done", false)?, Qos::DEFAULT)?;
        Ok(Self {
            capture_topics,
            acquisition_done: node.advertise::<Header>("acquisition_done", qos)?,
            diagnostics: unless_type_is_missing(
                node.advertise::<DiagnosticArray>("/diagnostics", Qos::DEFAULT),
            )?,
            tf_static: unless_type_is_missing(node.advertise::<TFMessage>("/tf_static", Qos::LATCHED))?,
            frames: frames.clone(),
            node_name: node.full_name.clone(),
            serial_number: serial_number.into(),
            last_capture: Mutex::default(),
            health: Mutex::default(),
        })
    }

    /// Gives the latched `camera_info` topics a message before the first capture does.
    pub fn publish_camera_info(&self, intrinsics: &Intrinsics) {
        let message = messages::camera_info(self.header(SystemTime::now()), intrinsics);
        for topic in self
            .capture_topics
            .iter()
            .filter(|topic| topic.content == Content::CameraInfo && topic.is_latched)
        {
            topic.publisher.publish(&message);
        }
    }

    /// Something of the driver's latest health.
    pub fn health<T: Default>(&self, read: impl FnOnce(&Health) -> T) -> T {
        self.health.lock().as_ref().map(read).unwrap_or_default()
    }

    pub fn header(&self, stamp: SystemTime) -> Header {
        messages::header(stamp, &self.frames.camera)
    }

    fn wanted_topics(&self) -> impl Iterator<Item = &CaptureTopic> {
        self.capture_topics
            .iter()
            .filter(|topic| topic.is_latched_by_user || topic.publisher.has_subscribers())
    }
}

fn declare_latch(parameters: &Parameters, suffix: &str) -> Result<bool, NodeError> {
    let name = format!("use_latched_publisher_for_{suffix}");
    if parameters.get(&name).is_null() {
        parameters.declare([Declaration::new(
            &name,
            false,
            "Keep the last message for later subscribers",
        )
        .read_only()])?;
    }
    Ok(parameters.get(&name) == true)
}

fn advertise(node: &Arc<Node>, content: Content, name: &str, qos: Qos) -> Result<Publisher, RclError> {
    match content {
        Content::Xyz | Content::Xyzrgba | Content::Normals => node.advertise::<PointCloud2>(name, qos),
        Content::Image(_) => node.advertise::<Image>(name, qos),
        Content::Compressed(_) => node.advertise::<CompressedImage>(name, qos),
        Content::CameraInfo => node.advertise::<CameraInfo>(name, qos),
        Content::Stats => node.advertise::<CaptureStats>(name, qos),
    }
}

impl Sink for Topics {
    fn wanted_outputs(&self) -> Vec<Output> {
        self.wanted_topics().filter_map(|topic| topic.content.output()).collect()
    }

    /// DDS does not tell what a subscriber's own queue drops.
    fn streamed_outputs(&self) -> Option<Vec<Output>> {
        let is_noticed = self.acquisition_done.has_subscribers() || self.wanted_topics().next().is_some();
        is_noticed.then(|| self.wanted_outputs())
    }

    fn wait_for_late_readers(&self) {
        let start = Instant::now();
        let has_paused = self.last_capture.lock().replace(start).is_none_or(|last| start - last > PAUSE);
        while has_paused && self.wanted_outputs().is_empty() && start.elapsed() < DISCOVERY_LIMIT {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn announce(&self, stamp: SystemTime) {
        self.acquisition_done.publish(&self.header(stamp));
    }

    fn publish(&self, cloud: &Cloud, scope: Scope) {
        let header = self.header(cloud.stamp);
        let topics = self.capture_topics.iter().filter(|topic| scope == Scope::ThreeD || topic.takes_2d);
        for CaptureTopic { publisher, content, .. } in
            topics.filter(|topic| topic.is_latched || topic.publisher.has_subscribers())
        {
            let header = header.clone();
            match content.payload(cloud) {
                Some(Payload::Points(points, layout)) => {
                    publisher.publish(&messages::point_cloud(header, cloud.size, points, layout))
                }
                Some(Payload::Image(pixels, encoding)) => {
                    publisher.publish(&messages::image(header, cloud.size, pixels, encoding))
                }
                Some(Payload::Compressed(data, format)) => {
                    publisher.publish(&CompressedImage { header, format: format.into(), data: Bytes(data) })
                }
                Some(Payload::CameraInfo(intrinsics)) => {
                    publisher.publish(&messages::camera_info(header, intrinsics))
                }
                Some(Payload::Stats(valid_points)) => {
                    publisher.publish(&messages::stats(header, cloud, valid_points))
                }
                None => {}
            }
        }
    }

    fn wait_for_readers(&self) {
        let start = Instant::now();
        for topic in self.wanted_topics().filter(|topic| topic.publisher.last_bytes() >= MIN_PACED_BYTES) {
            let limit =
                if topic.is_stalled.load(Ordering::Relaxed) { STALLED_PACING_LIMIT } else { PACING_LIMIT };
            topic
                .is_stalled
                .store(!topic.publisher.wait_for_acknowledgement(start + limit), Ordering::Relaxed);
        }
    }

    fn report_poses(&self, calibration: &Calibration, camera: Option<&CameraPose>) {
        let message = tf::rig_message(&self.frames, calibration, camera);
        if let Some(publisher) = self.tf_static.as_ref().filter(|_| !message.transforms.is_empty()) {
            publisher.publish(&message);
        }
    }

    fn report_health(&self, health: &Health) {
        *self.health.lock() = Some(health.clone());
        if let Some(publisher) = &self.diagnostics {
            let status = vec![messages::status(health, &self.node_name, &self.serial_number)];
            publisher.publish(&DiagnosticArray { header: messages::header(SystemTime::now(), ""), status });
        }
    }
}
