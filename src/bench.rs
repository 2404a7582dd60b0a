//! Times captures beside the least that moving their bytes can cost.

use std::time::{Duration, Instant};

use serde::Serialize;

use crate::cloud::{Output, Point};
use crate::compute::floor::Floor;
use crate::{Error, Scanner};

const WARM_UP_RUNS: usize = 3;

/// Medians over one series of captures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Benchmark {
    /// The device's name.
    pub device: String,
    /// The frames' width.
    pub width: u32,
    /// The frames' height.
    pub height: u32,
    /// The number of pattern frames in a capture.
    pub frames: usize,
    /// The number of captures timed.
    pub runs: usize,
    /// The size of the frames.
    pub frame_bytes: usize,
    /// The size of the cloud.
    pub cloud_bytes: usize,
    /// Frames to the device.
    pub upload_ms: f64,
    /// The kernels.
    pub decode_ms: f64,
    /// Cloud to the host.
    pub download_ms: f64,
    /// The whole capture, by the host's clock.
    pub total_ms: f64,
    /// What the floor is on this kind of device.
    pub floor: &'static str,
    /// The floor's time.
    pub floor_ms: f64,
    /// The total over the floor.
    pub ratio: f64,
}

/// Alternates captures with the floor, so that both meet the same machine.
///
/// The total includes the camera's time, which for a replay is none.
pub fn run(scanner: &mut Scanner, runs: std::num::NonZeroUsize) -> Result<Benchmark, Error> {
    let layout = scanner.description().layout;
    let (frame_bytes, cloud_bytes) = (layout.bytes(), layout.size.pixels() * size_of::<Point>());
    let device = scanner.device().clone();
    let on_device = crate::scanner::on(&device);
    let mut floor = Floor::new(&scanner.session()?, frame_bytes, cloud_bytes).map_err(&on_device)?;

    let mut samples = Vec::new();
    for _ in 0..WARM_UP_RUNS + runs.get() {
        let start = Instant::now();
        let timings = scanner.capture(&[Output::Points])?.timings;
        let total = start.elapsed();
        floor.run().map_err(&on_device)?;
        samples.push([timings.upload, timings.decode, timings.download, total, start.elapsed() - total]);
    }
    let [upload_ms, decode_ms, download_ms, total_ms, floor_ms] = std::array::from_fn(|stage| {
        let mut times: Vec<Duration> = samples[WARM_UP_RUNS..].iter().map(|sample| sample[stage]).collect();
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e3
    });
    Ok(Benchmark {
        device: device.name.clone(),
        width: layout.size.width,
        height: layout.size.height,
        frames: layout.first_colour_plane(),
        runs: runs.get(),
        frame_bytes,
        cloud_bytes,
        upload_ms,
        decode_ms,
        download_ms,
        total_ms,
        floor: floor.name(),
        floor_ms,
        ratio: total_ms / floor_ms,
    })
}
