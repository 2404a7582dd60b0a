//! Stamps, clouds, images and health as messages.

use std::time::{Duration, SystemTime};

use slcam_core::cloud::{Cloud, SharedBytes};
use slcam_core::driver::{Condition, Health};
use slcam_core::geometry::{Intrinsics, Size};

use super::types::Bytes;
use super::types::builtin_interfaces::Time;
use super::types::diagnostic_msgs::{DiagnosticStatus, KeyValue};
use super::types::sensor_msgs::{CameraInfo, Image, PointCloud2, PointField};
use super::types::slcam_interfaces::CaptureStats;
use super::types::std_msgs::Header;
use crate::node::clock;
use crate::node::topics::PointLayout;

impl From<Duration> for Time {
    fn from(since_epoch: Duration) -> Self {
        Self { sec: since_epoch.as_secs() as i32, nanosec: since_epoch.subsec_nanos() }
    }
}

impl From<Time> for Duration {
    fn from(Time { sec, nanosec }: Time) -> Self {
        Self::new(sec.max(0) as u64, nanosec)
    }
}

pub(super) fn ros_time(moment: SystemTime) -> Time {
    clock::ros_time(moment).into()
}

pub(super) fn header(stamp: SystemTime, frame_id: &str) -> Header {
    Header { stamp: ros_time(stamp), frame_id: frame_id.into() }
}

pub(super) fn point_cloud(
    header: Header,
    Size { width, height }: Size,
    points: SharedBytes,
    layout: PointLayout,
) -> PointCloud2 {
    let field = |(&name, offset): (&&str, u32)| {
        let datatype = if name == "rgba" { PointField::UINT32 } else { PointField::FLOAT32 };
        PointField { name: name.into(), offset, datatype, count: 1 }
    };
    let (fields, point_step) =
        (layout.fields.iter().zip((0..).step_by(4)).map(field).collect(), layout.point_bytes as u32);
    let (row_step, data) = (width * point_step, Bytes(points));
    PointCloud2 {
        header,
        height,
        width,
        fields,
        is_bigendian: false,
        point_step,
        row_step,
        data,
        is_dense: false,
    }
}

pub(super) fn image(
    header: Header,
    Size { width, height }: Size,
    pixels: SharedBytes,
    encoding: &str,
) -> Image {
    let data = Bytes(pixels);
    Image {
        header,
        height,
        width,
        encoding: encoding.into(),
        is_bigendian: 0,
        step: data.len() as u32 / height,
        data,
    }
}

pub(super) fn camera_info(header: Header, intrinsics: &Intrinsics) -> CameraInfo {
    CameraInfo {
        header,
        height: intrinsics.size.height,
        width: intrinsics.size.width,
        distortion_model: "plumb_bob".into(),
        d: intrinsics.distortion.0.into(),
        k: intrinsics.matrix(),
        r: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p: intrinsics.projection_matrix(),
        ..CameraInfo::default()
    }
}

pub(super) fn stats(
    header: Header,
    Cloud { size, timings, report, acquisitions, .. }: &Cloud,
    valid_points: usize,
) -> CaptureStats {
    let [light_wait_ms, acquire_ms, upload_ms, decode_ms, download_ms] =
        [timings.light_wait, timings.acquire, timings.upload, timings.decode, timings.download]
            .map(|time| time.as_secs_f64() * 1e3);
    CaptureStats {
        header,
        width: size.width,
        height: size.height,
        valid_points: valid_points as u32,
        light_wait_ms,
        acquire_ms,
        upload_ms,
        decode_ms,
        download_ms,
        verdict: report.verdict.to_string(),
        finding_codes: report.findings.iter().map(|finding| finding.code.name()).collect(),
        findings: report.findings.iter().map(|finding| finding.message.clone()).collect(),
        pixels_by_reason: report.pixels.iter().map(|(_, count)| count as u32).collect(),
        exposure_times_us: acquisitions.iter().map(|used| used.exposure_time_us as u32).collect(),
        gains: acquisitions.iter().map(|used| used.gain).collect(),
        brightnesses: acquisitions.iter().map(|used| used.brightness).collect(),
    }
}

pub(super) fn status(health: &Health, node_name: &str, serial_number: &str) -> DiagnosticStatus {
    DiagnosticStatus {
        level: match health.condition() {
            Condition::Ready => DiagnosticStatus::OK,
            Condition::Disconnected => DiagnosticStatus::ERROR,
            _ => DiagnosticStatus::WARN,
        },
        name: format!("{}: camera", node_name.trim_start_matches('/')),
        message: health.condition().to_string(),
        hardware_id: serial_number.into(),
        values: health
            .key_values()
            .into_iter()
            .map(|(key, value)| KeyValue { key: key.into(), value })
            .collect(),
    }
}
