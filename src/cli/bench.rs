use std::num::NonZeroUsize;
use std::path::PathBuf;

use slcam_core::Error;
use slcam_core::bench::Benchmark;
use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::driver::Source;
use slcam_core::frames::Recording;
use slcam_core::geometry::Size;

use super::{record, screen, settings, simulated};

/// Times frames in memory to a cloud in host memory, beside the time to copy the same bytes (the floor)
#[derive(clap::Args)]
pub struct Arguments {
    /// A recording [default: frames from the simulator]
    recording: Option<PathBuf>,
    /// The size of the simulator's frames, such as 2448x2048
    #[arg(long, value_name = "SIZE", value_parser = simulated::size, conflicts_with = "recording")]
    simulate: Option<Size>,
    /// The number of captures to take medians of
    #[arg(long, default_value = "51")]
    runs: NonZeroUsize,
    #[command(flatten)]
    settings: settings::FileArgument,
    /// Apply no filter
    #[arg(long)]
    raw: bool,
    /// Compute normals as well
    #[arg(long)]
    normals: bool,
    /// Compute projector columns and rows in place of points
    #[arg(long, conflicts_with = "normals")]
    codes: bool,
    /// Demosaic the frames, as those of a colour camera are
    #[arg(long)]
    bayer: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    let chosen = arguments.settings.read()?;
    let recording = match &arguments.recording {
        Some(path) => Recording::read(path)?,
        None => record::acquire(&Source::Simulator(arguments.simulate), &chosen)?,
    };
    let settings = chosen.for_rig(&recording.rig_info)?;
    let settings = if arguments.raw { settings.without_filters() } else { settings };
    let outputs: &[Output] = match (arguments.codes, arguments.normals) {
        (true, _) => &[Output::Codes],
        (false, true) => &[Output::Points, Output::Normals],
        (false, false) => &[Output::Points],
    };
    let result =
        slcam_core::bench::run(recording, arguments.bayer, options, settings, outputs, arguments.runs)?;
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
        ("99th percentile", result.total_p99_ms, String::new()),
        ("first capture", result.first_ms, String::new()),
        (
            "after last frame",
            result.after_last_frame_ms,
            format!("  {:.2} times the cloud's floor", result.after_last_frame_ratio),
        ),
        ("cloud's floor", result.cloud_floor_ms, String::new()),
    ] {
        screen::show(format_args!("{stage:<17}{time_ms:8.3} ms{remark}"));
    }
}
