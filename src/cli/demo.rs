use std::path::PathBuf;

use slcam::camera::Simulator;
use slcam::compute::ComputeOptions;
use slcam::io::CloudFormat;
use slcam::{Error, Output};

use super::{decode::report_and_write, opencl, settings};

/// Scans a simulated scene, and writes a cloud and a picture
#[derive(clap::Args)]
pub struct Arguments {
    /// A .pcd, .ply or .png file to write; may be repeated
    #[arg(short, long, value_name = "FILE", default_values = ["demo.pcd", "demo.png"])]
    output: Vec<PathBuf>,
    #[command(flatten)]
    settings: settings::FileArgument,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    for path in &arguments.output {
        CloudFormat::of(path)?;
    }
    let chosen = arguments.settings.read()?;
    let mut scanner = opencl::open(Simulator::demo(), options)?;
    scanner.settings = chosen.for_rig(scanner.description())?;
    report_and_write(&scanner.capture(&[Output::Points])?, &arguments.output)
}
