use std::net::SocketAddr;
use std::process::ExitCode;

use slcam_core::Error;
use slcam_core::compute::ComputeOptions;
use slcam_core::setup::{Setup, SetupError};

use super::screen::{show, show_error};
use super::{settings, source};
use crate::signals::StopSignals;
use crate::view::Listener;

/// Serves a page on which to see, focus, tune and calibrate a rig; it needs no ROS
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: source::Arguments,
    /// Where to listen. On any other address than loopback, the page needs a token, which is printed
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    #[command(flatten)]
    settings: settings::FileArgument,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<ExitCode, Error> {
    let refuse = |error| {
        show_error(error);
        ExitCode::from(2)
    };
    let chosen = arguments.settings.read()?;
    let listener = match Listener::bind(arguments.listen) {
        Ok(listener) => listener,
        Err(error) => return Ok(refuse(error)),
    };
    let signals = StopSignals::install(0);
    // The rig is dropped, and so goes dark, before a signal may end the process.
    let served = signals.defer(|| {
        let mut setup = Setup::open(arguments.source.source(&signals), options)?;
        let acquisitions = setup.rig_info().map(|rig| rig.acquisitions.clone()).unwrap_or_default();
        if let Err(SetupError::Failed(error)) =
            setup.set_settings(chosen.or(setup.settings(), &acquisitions)?)
        {
            return Err(error);
        }
        setup.problem().iter().for_each(|problem| log::warn!("{problem}"));
        show(listener.invitation());
        Ok(listener.serve(setup, options, || signals.were_received()))
    })?;
    Ok(served.and_then(Result::err).map_or(ExitCode::SUCCESS, refuse))
}
