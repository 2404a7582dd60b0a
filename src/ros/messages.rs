//! Clouds and images as ROS messages, around pixels that stay where they are.

use std::time::SystemTime;

use super::msg::sensor_msgs::{CameraInfo, Image, PointCloud2, PointField};
use super::msg::std_msgs::Header;
use super::server::Packet;
use crate::geometry::Lens;
use crate::pattern::Size;
use crate::{Point, SharedBytes};

pub(super) fn ros_time(time: SystemTime) -> rosrust::Time {
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    rosrust::Time { sec: since_epoch.as_secs() as u32, nsec: since_epoch.subsec_nanos() }
}

/// Without `coloured`, the colour's four bytes are undeclared padding.
pub(super) fn point_cloud(header: &Header, size: Size, points: SharedBytes, coloured: bool) -> Packet {
    let position = ["x", "y", "z"].map(|name| (name, PointField::FLOAT32));
    let fields =
        position.into_iter().chain(coloured.then_some(("rgba", PointField::UINT32))).zip((0..).step_by(4));
    let point_step = size_of::<Point>() as u32;
    let message = PointCloud2 {
        header: header.clone(),
        height: size.height,
        width: size.width,
        fields: fields
            .map(|((name, datatype), offset)| PointField { name: name.into(), offset, datatype, count: 1 })
            .collect(),
        is_bigendian: false,
        point_step,
        row_step: size.width * point_step,
        data: Vec::new(),
        is_dense: false,
    };
    Packet::around(&message, points, size_of_val(&message.is_dense))
}

/// `encoding` must take four bytes a pixel.
pub(super) fn image(header: &Header, size: Size, pixels: SharedBytes, encoding: &str) -> Packet {
    let message = Image {
        header: header.clone(),
        height: size.height,
        width: size.width,
        encoding: encoding.into(),
        is_bigendian: 0,
        step: 4 * size.width,
        data: Vec::new(),
    };
    Packet::around(&message, pixels, 0)
}

pub(super) fn camera_info(header: &Header, lens: &Lens) -> Packet {
    let matrix = lens.matrix();
    Packet::of(&CameraInfo {
        header: header.clone(),
        height: lens.size.height,
        width: lens.size.width,
        distortion_model: "plumb_bob".into(),
        D: lens.distortion.0.into(),
        K: matrix,
        R: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        P: std::array::from_fn(|index| if index % 4 == 3 { 0.0 } else { matrix[index - index / 4] }),
        ..CameraInfo::default()
    })
}
