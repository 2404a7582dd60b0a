//! The topics that a capture publishes on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::error::NodeError;
use super::messages;
use super::msg::sensor_msgs::{CameraInfo, Image, PointCloud2};
use super::msg::std_msgs::Header;
use super::parameters::Parameters;
use super::server::{Delivery, Packet, Server, Topic};
use crate::geometry::Lens;
use crate::{Cloud, Error, Output, Scanner, Timings};

/// How long a call's reply waits for subscribers that have kept up so far.
const PACING_LIMIT: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
enum Content {
    Xyz,
    Xyzrgba,
    Colour,
    Depth,
    CameraInfo,
}

/// Each topic, in the order of publishing, with the end of the parameter that latches it.
const TOPICS: [(&str, Content, &str); 6] = [
    ("points/xyz", Content::Xyz, "points_xyz"),
    ("points/xyzrgba", Content::Xyzrgba, "points_xyzrgba"),
    ("color/image_color", Content::Colour, "color_image"),
    ("color/camera_info", Content::CameraInfo, "color_image"),
    ("depth/image", Content::Depth, "depth_image"),
    ("depth/camera_info", Content::CameraInfo, "depth_image"),
];

pub(super) struct Publisher {
    topics: Vec<(Arc<Topic>, Content)>,
    header: Header,
}

impl Publisher {
    pub fn advertise(server: &Server, parameters: &Parameters) -> Result<Self, NodeError> {
        let frame_id = parameters.text("~frame_id")?.unwrap_or_else(|| "slcam_optical_frame".into());
        let stall_limit = parameters
            .seconds("~subscriber_timeout_s")?
            .filter(|it| !it.is_zero())
            .unwrap_or(Delivery::STALL_LIMIT);
        let mut topics = Vec::new();
        for (name, content, latch) in TOPICS {
            let latched = parameters.flag(&format!("~use_latched_publisher_for_{latch}"))?.unwrap_or(false);
            let delivery = Delivery::newest(latched, stall_limit);
            let topic = match content {
                Content::Xyz | Content::Xyzrgba => server.advertise::<PointCloud2>(name, delivery),
                Content::Colour | Content::Depth => server.advertise::<Image>(name, delivery),
                Content::CameraInfo => server.advertise::<CameraInfo>(name, delivery),
            };
            topics.push((topic, content));
        }
        Ok(Self { topics, header: Header { frame_id, ..Header::default() } })
    }

    /// Captures what the subscribers want, and publishes all of it or nothing.
    pub fn capture(&mut self, scanner: &mut Scanner) -> Result<Timings, Error> {
        let wanted: Vec<_> = self.topics.iter().filter(|(topic, _)| topic.is_wanted()).collect();
        let outputs: Vec<_> = wanted.iter().filter_map(|(_, content)| content.output()).collect();
        let cloud = loop {
            match scanner.capture(&outputs) {
                Err(Error::BuffersInUse) if self.disconnect_slowest() => {}
                result => break result?,
            }
        };
        self.header.stamp = messages::ros_time(cloud.stamp);
        let lens = scanner.description().calibration.as_ref().map(|it| &it.camera);
        for (topic, content) in &wanted {
            if let Some(packet) = content.packet(&self.header, &cloud, lens) {
                topic.publish(packet);
            }
        }
        self.header.seq = self.header.seq.wrapping_add(1);

        // Everything is on its way. Holding the reply back for a moment keeps a client that calls
        // in a loop from outrunning a subscriber that reads as fast as it can.
        let deadline = Instant::now() + PACING_LIMIT;
        wanted.iter().for_each(|(topic, _)| topic.wait_for_room(deadline));
        Ok(cloud.timings)
    }

    /// Frees a buffer that a subscriber has been in the middle of for longer than any other.
    fn disconnect_slowest(&self) -> bool {
        let pooled = self.topics.iter().filter(|(_, content)| content.output().is_some());
        let slowest = pooled
            .filter_map(|(topic, _)| Some((topic.longest_send()?, topic)))
            .min_by_key(|(send, _)| *send);
        slowest.map(|((_, subscriber), topic)| topic.disconnect(subscriber)).is_some()
    }
}

impl Content {
    fn output(self) -> Option<Output> {
        match self {
            Self::Xyz | Self::Xyzrgba => Some(Output::Points),
            Self::Colour => Some(Output::Colour),
            Self::Depth => Some(Output::Depth),
            Self::CameraInfo => None,
        }
    }

    fn packet(self, header: &Header, cloud: &Cloud, lens: Option<&Lens>) -> Option<Packet> {
        Some(match self {
            Self::Xyz => {
                messages::point_cloud(header, cloud.size, cloud.points.as_ref()?.shared_bytes(), false)
            }
            Self::Xyzrgba => {
                messages::point_cloud(header, cloud.size, cloud.points.as_ref()?.shared_bytes(), true)
            }
            Self::Colour => messages::image(header, cloud.size, cloud.rgba.as_ref()?.shared_bytes(), "rgba8"),
            Self::Depth => {
                messages::image(header, cloud.size, cloud.depth_m.as_ref()?.shared_bytes(), "32FC1")
            }
            Self::CameraInfo => messages::camera_info(header, lens?),
        })
    }
}
