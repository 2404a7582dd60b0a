use std::path::PathBuf;
use std::time::Duration;

use slcam_core::Error;
use slcam_core::assistant::{AmbientLight, CAPTURE_TIMES_S};
use slcam_core::compute::ComputeOptions;
use slcam_core::driver::open_scanner;
use slcam_core::settings::{Scope, check_settings_path, write_settings};

use super::screen::show;
use super::{settings, source};
use crate::signals::StopSignals;

/// Takes trial exposures, and prints settings with the acquisitions that suit the scene or the region of interest
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: source::Arguments,
    /// How long a capture may take, 0.2 to 10
    #[arg(long, value_name = "S", default_value = "1", value_parser = capture_time)]
    max_capture_time_s: Duration,
    /// The mains' frequency, 50 or 60, if the lamps flicker
    #[arg(long, value_name = "HZ", value_parser = mains)]
    mains_hz: Option<AmbientLight>,
    #[command(flatten)]
    settings: settings::FileArgument,
    /// Write the settings to this file, which may be that of --settings
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn capture_time(text: &str) -> Result<Duration, &'static str> {
    let time_s = text.parse().ok().filter(|time_s| CAPTURE_TIMES_S.contains(time_s));
    time_s.map(Duration::from_secs_f64).ok_or("it must be 0.2 to 10 seconds")
}

fn mains(text: &str) -> Result<AmbientLight, &'static str> {
    match text {
        "50" => Ok(AmbientLight::Hz50),
        "60" => Ok(AmbientLight::Hz60),
        _ => Err("it must be 50 or 60"),
    }
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    arguments.output.iter().try_for_each(|path| check_settings_path(path, Scope::ThreeD))?;
    let chosen = arguments.settings.read()?;
    let signals = StopSignals::install(0);
    let suggest = || {
        let mut scanner = open_scanner(arguments.source.source(&signals).open()?, options)?;
        scanner.settings = chosen.or(&scanner.settings, &scanner.rig_info().acquisitions)?;
        let acquisitions = scanner
            .suggest_acquisitions(arguments.max_capture_time_s, arguments.mains_hz.unwrap_or_default())?;
        log::info!(
            "the assistant chose {}",
            acquisitions.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        );
        scanner.settings.acquisitions = acquisitions;
        Ok(scanner.settings.to_yaml())
    };
    match (signals.defer(suggest)?, &arguments.output) {
        (None, _) => log::info!("stopped; nothing was saved"),
        (Some(yaml), None) => show(yaml.trim_end()),
        (Some(yaml), Some(path)) => {
            write_settings(path, Scope::ThreeD, &yaml)?;
            show(format_args!("wrote {}", path.display()));
        }
    }
    Ok(())
}
