use std::num::NonZeroUsize;
use std::path::PathBuf;

use slcam::bench::Benchmark;
use slcam::camera::{Camera, Replay, Simulator};
use slcam::compute::ComputeOptions;
use slcam::io::Recording;
use slcam::{Error, Output};

use super::{opencl, screen, settings};

/// Times frames in memory to a cloud in host memory, beside this machine's copy floor
#[derive(clap::Args)]
pub struct Arguments {
    /// A recording [default: frames from the simulator]
    recording: Option<PathBuf>,
    /// The number of captures to take medians of
    #[arg(long, default_value = "51")]
    runs: NonZeroUsize,
    #[command(flatten)]
    settings: settings::FileArgument,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    let chosen = arguments.settings.read()?;
    let camera = match &arguments.recording {
        Some(path) => Replay::open(path)?,
        None => {
            let mut simulator = Simulator::demo();
            simulator.set_acquisitions(&chosen.for_rig(simulator.description())?.acquisitions)?;
            Recording::acquire(&mut simulator)?.into()
        }
    };
    slcam::check_outputs(camera.description(), &[Output::Points])?;
    let mut scanner = opencl::open(camera, options)?;
    scanner.settings = chosen.for_rig(scanner.description())?;
    let result = slcam::bench::run(&mut scanner, arguments.runs)?;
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
