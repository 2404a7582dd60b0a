use std::path::PathBuf;

use slcam_core::Error;
use slcam_core::compute::ComputeOptions;
use slcam_core::driver::{Source, open_scanner};
use slcam_core::formats::{DISPLAY_GAMMA, Inputs};

use super::results::{Results, VerdictArguments};
use super::settings;

/// Scans a simulated scene, and writes a cloud and a picture
#[derive(clap::Args)]
pub struct Arguments {
    /// A .pcd, .ply, .xyz or .png file to write; may be repeated
    #[arg(short, long, value_name = "FILE", default_values = ["demo.pcd", "demo.png"])]
    output: Vec<PathBuf>,
    #[command(flatten)]
    settings: settings::FileArgument,
    #[command(flatten)]
    verdict: VerdictArguments,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    let results = Results {
        clouds: &arguments.output,
        preview_gamma: DISPLAY_GAMMA,
        images: Vec::new(),
        verdict: &arguments.verdict,
    };
    let outputs = results.outputs(&Inputs::default().files(arguments.settings.path()))?;
    let chosen = arguments.settings.read()?;
    let mut scanner = open_scanner(Source::Simulator(None).open()?, options)?;
    scanner.settings = chosen.for_rig(scanner.rig_info())?;
    scanner.settings.accept_bad_captures = arguments.verdict.accept_bad;
    results.write(scanner.capture(&outputs))
}
