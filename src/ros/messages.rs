//! Stamps, clouds and images as ROS messages. The pixels are not copied.

use std::time::{Duration, SystemTime};

use rosrust::Time;

use super::msg::sensor_msgs::{CameraInfo, CompressedImage, Image, PointCloud2, PointField};
use super::msg::slcam::CaptureStats;
use super::msg::std_msgs::Header;
use super::server::Packet;
use crate::node::clock::ros_time;
use crate::node::topics::PointLayout;
use slcam_core::cloud::{Cloud, SharedBytes};
use slcam_core::geometry::{Intrinsics, Size};

pub(super) fn header(stamp: SystemTime, frame_id: &str) -> Header {
    Header { seq: 0, stamp: time(ros_time(stamp)), frame_id: frame_id.into() }
}

pub(super) fn time(since_epoch: Duration) -> Time {
    Time { sec: since_epoch.as_secs() as u32, nsec: since_epoch.subsec_nanos() }
}

pub(super) fn point_cloud(header: &Header, size: Size, points: SharedBytes, layout: PointLayout) -> Packet {
    let field = |(&name, offset): (&&str, u32)| {
        let datatype = if name == "rgba" { PointField::UINT32 } else { PointField::FLOAT32 };
        PointField { name: name.into(), offset, datatype, count: 1 }
    };
    let point_step = layout.point_bytes as u32;
    let message = PointCloud2 {
        header: header.clone(),
        height: size.height,
        width: size.width,
        fields: layout.fields.iter().zip((0..).step_by(4)).map(field).collect(),
        is_bigendian: false,
        point_step,
        row_step: size.width * point_step,
        data: Vec::new(),
        is_dense: false,
    };
    Packet::around(&message, points, size_of_val(&message.is_dense))
}

pub(super) fn image(header: &Header, size: Size, pixels: SharedBytes, encoding: &str) -> Packet {
    let message = Image {
        header: header.clone(),
        height: size.height,
        width: size.width,
        encoding: encoding.into(),
        is_bigendian: 0,
        step: ((*pixels).as_ref().len() / size.height as usize) as u32,
        data: Vec::new(),
    };
    Packet::around(&message, pixels, 0)
}

pub(super) fn compressed_image(header: &Header, data: &[u8], format: &str) -> Packet {
    Packet::of(&CompressedImage { header: header.clone(), format: format.into(), data: data.into() })
}

pub(super) fn camera_info(header: &Header, intrinsics: &Intrinsics) -> Packet {
    Packet::of(&CameraInfo {
        header: header.clone(),
        height: intrinsics.size.height,
        width: intrinsics.size.width,
        distortion_model: "plumb_bob".into(),
        D: intrinsics.distortion.0.into(),
        K: intrinsics.matrix(),
        R: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        P: intrinsics.projection_matrix(),
        ..CameraInfo::default()
    })
}

pub(super) fn stats(header: &Header, cloud: &Cloud, valid_points: usize) -> Packet {
    let Cloud { size, timings, report, acquisitions, .. } = cloud;
    let ms = |time: Duration| time.as_secs_f64() * 1e3;
    Packet::of(&CaptureStats {
        header: header.clone(),
        width: size.width,
        height: size.height,
        valid_points: valid_points as u32,
        light_wait_ms: ms(timings.light_wait),
        acquire_ms: ms(timings.acquire),
        upload_ms: ms(timings.upload),
        decode_ms: ms(timings.decode),
        download_ms: ms(timings.download),
        verdict: report.verdict.to_string(),
        finding_codes: report.findings.iter().map(|finding| finding.code.name()).collect(),
        findings: report.findings.iter().map(|finding| finding.message.clone()).collect(),
        pixels_by_reason: report.pixels.iter().map(|(_, count)| count as u32).collect(),
        exposure_times_us: acquisitions.iter().map(|used| used.exposure_time_us as u32).collect(),
        gains: acquisitions.iter().map(|used| used.gain).collect(),
        brightnesses: acquisitions.iter().map(|used| used.brightness).collect(),
    })
}
