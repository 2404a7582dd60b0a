use std::num::NonZeroUsize;
use std::path::PathBuf;

use slcam::bench::Benchmark;
use slcam::camera::{Camera, Replay, Simulator};
use slcam::compute::ComputeOptions;
use slcam::io::Recording;
use slcam::{Error, Output};

use super::{opencl, screen};

/// Times frames in memory to a cloud in host memory, beside this machine's copy floor
#[derive(clap::Args)]
pub struct Arguments {
    /// A recording [default: frames from the simulator]
    recording: Option<PathBuf>,
    /// The number of captures to take medians of
    #[arg(long, default_value = "51")]
    runs: NonZeroUsize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    let camera = match &arguments.recording {
        Some(path) => Replay::open(path)?,
        None => Recording::acquire(&mut Simulator::demo())?.into(),
    };
    slcam::check_outputs(camera.description(), &[Output::Points])?;
    let result = slcam::bench::run(&mut opencl::open(camera, options)?, arguments.runs)?;
    if arguments.json {
        screen::show_json(&result);
    } else {
        show_table(&result);
    }
    Ok(())
}

fn show_table(result: &Benchmark) {
    let Benchmark { width, height, frames, runs, floor, ratio, .. } = result;
    let [frame_mb, cloud_mb] = [result.frame_bytes, result.cloud_bytes].map(|bytes| bytes as f64 / 1e6);
    screen::show(format_args!(
        "{frames} frames of {width}x{height}: {frame_mb:.1} MB in, {cloud_mb:.1} MB out; medians of {runs}"
    ));
    for (stage, time_ms, remark) in [
        ("upload", result.upload_ms, String::new()),
        ("decode", result.decode_ms, String::new()),
        ("download", result.download_ms, String::new()),
        ("total", result.total_ms, format!("  {ratio:.2} times the floor")),
        ("floor", result.floor_ms, format!("  {floor}")),
    ] {
        screen::show(format_args!("{stage:<9}{time_ms:8.3} ms{remark}"));
    }
}
