//! Times captures beside the least that moving their bytes can cost.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde::Serialize;

use crate::Error;
use crate::cloud::Output;
use crate::compute::bandwidth::BandwidthBaseline;
use crate::compute::{ComputeError, ComputeOptions, Fault};
use crate::frames::{BayerPattern, Frames, Mosaic, Recording, RigInfo};
use crate::rig::{Camera, CameraError, Replay};
use crate::scanner::Scanner;
use crate::settings::Settings;
use crate::statistics::quantile;

const WARM_UP_RUNS: usize = 3;
/// Slower than any bus that slcam decodes behind, and faster than any camera.
const STREAMED_BYTES_PER_S: f64 = 4e9;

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
    /// The size of the results.
    pub cloud_bytes: usize,
    /// Frames to the device.
    pub upload_ms: f64,
    /// The kernels.
    pub decode_ms: f64,
    /// Cloud to the host.
    pub download_ms: f64,
    /// The whole capture, by the host's clock.
    pub total_ms: f64,
    /// The 99th percentile of that.
    pub total_p99_ms: f64,
    /// The first capture.
    pub first_ms: f64,
    /// The floor is the bandwidth baseline: moving the same bytes with no decoding. This says how.
    pub floor: &'static str,
    /// The floor's time.
    pub floor_ms: f64,
    /// The total over the floor.
    pub ratio: f64,
    /// From the last frame to the cloud, when the frames come one by one as from a camera.
    pub after_last_frame_ms: f64,
    /// The part of the floor that moves the cloud.
    pub cloud_floor_ms: f64,
    /// The first of these two over the second.
    pub after_last_frame_ratio: f64,
}

/// A replay whose frames can be made to come one by one.
struct Streaming {
    replay: Replay,
    is_bayer: bool,
    /// When the last frame came; if there is no such time, all come at once.
    last_frame: Arc<Mutex<Option<Instant>>>,
}

/// Alternates captures of `outputs` with the floor, so that both meet the same machine. `is_bayer` has the frames taken
/// for a colour sensor's mosaic.
pub fn run(
    mut recording: Recording,
    is_bayer: bool,
    options: &ComputeOptions,
    settings: Settings,
    outputs: &[Output],
    runs: NonZeroUsize,
) -> Result<Benchmark, Error> {
    crate::decoder::check_outputs(&recording.rig_info, outputs)?;
    if is_bayer && !recording.rig_info.layout.colour {
        let first_camera = recording.rig_info.layout.of_first_camera();
        recording.rig_info.layout.colour = true;
        let colour_planes = std::iter::repeat_n(0, first_camera.plane_bytes(3).start);
        recording.frames.splice(first_camera.bytes()..first_camera.bytes(), colour_planes);
    }
    let (layout, last_frame) = (recording.rig_info.layout, Arc::default());
    let camera = Streaming { replay: recording.into(), is_bayer, last_frame: Arc::clone(&last_frame) };
    let mut scanner = Scanner::open(camera, options)?;
    crate::doctor::warn_of_fallback(scanner.decoder(), options);
    scanner.settings = settings;
    let (first, cloud) = timed(|| scanner.capture(outputs))?;
    let (first, cloud_bytes) = (first - cloud.timings.acquire, cloud.bytes());
    drop(cloud);

    let device = scanner.decoder().device().clone();
    let on_device = |fault: Fault| Error::from(ComputeError::from(fault.on(&device)));
    let mut baseline = BandwidthBaseline::new(&scanner.decoder.session()?, layout.bytes(), cloud_bytes)
        .map_err(on_device)?;
    let mut sample = || {
        let (total, timings) = timed(|| scanner.capture(outputs).map(|cloud| cloud.timings))?;
        let (whole_floor, ()) = timed(|| baseline.move_all().map_err(on_device))?;
        *last_frame.lock() = Some(Instant::now());
        scanner.capture(outputs)?;
        let after_last_frame = last_frame.lock().take().map_or(Duration::ZERO, |time| time.elapsed());
        let (cloud_floor, ()) = timed(|| baseline.move_cloud().map_err(on_device))?;
        Ok([
            timings.upload,
            timings.decode,
            timings.download,
            total,
            whole_floor,
            after_last_frame,
            cloud_floor,
        ])
    };
    let samples = (0..WARM_UP_RUNS + runs.get()).map(|_| sample()).collect::<Result<Vec<_>, Error>>()?;
    let quantiles_ms = |share: f64| -> [f64; 7] {
        std::array::from_fn(|stage| {
            quantile(samples[WARM_UP_RUNS..].iter().map(|sample| sample[stage].as_secs_f64() * 1e3), share)
        })
    };
    let [upload_ms, decode_ms, download_ms, total_ms, floor_ms, after_last_frame_ms, cloud_floor_ms] =
        quantiles_ms(0.5);
    let [_, _, _, total_p99_ms, ..] = quantiles_ms(0.99);
    Ok(Benchmark {
        device: device.name.clone(),
        width: layout.size.width,
        height: layout.size.height,
        frames: layout.first_colour_plane(),
        runs: runs.get(),
        frame_bytes: layout.bytes(),
        cloud_bytes,
        upload_ms,
        decode_ms,
        download_ms,
        total_ms,
        total_p99_ms,
        first_ms: first.as_secs_f64() * 1e3,
        floor: baseline.name(),
        floor_ms,
        ratio: total_ms / floor_ms,
        after_last_frame_ms,
        cloud_floor_ms,
        after_last_frame_ratio: after_last_frame_ms / cloud_floor_ms,
    })
}

fn timed<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<(Duration, T), Error> {
    let start = Instant::now();
    work().map(|result| (start.elapsed(), result))
}

impl Camera for Streaming {
    fn rig_info(&self) -> &RigInfo {
        self.replay.rig_info()
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        let (stamp, layout) = (self.replay.acquire(frames)?, *frames.layout());
        if let Some(last_frame) = self.last_frame.lock().as_mut() {
            let (mut first, mut second) = frames.reborrow().into_cameras();
            for plane in 0..if self.is_bayer { layout.first_colour_plane() } else { layout.planes() } {
                let frame_time_s = layout.plane_bytes(plane).len() as f64 / STREAMED_BYTES_PER_S;
                std::thread::sleep(Duration::from_secs_f64(frame_time_s));
                *last_frame = Instant::now();
                first.completed(plane);
                if let Some(second) = second.as_mut().filter(|second| plane < second.layout().planes()) {
                    second.completed(plane);
                }
            }
        }
        if self.is_bayer {
            let evenly_lit = self.rig_info().patterns.colour_frames();
            frames.demosaic(Mosaic { pattern: BayerPattern { red_at: [0, 0] }, evenly_lit });
        }
        Ok(stamp)
    }
}
