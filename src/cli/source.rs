//! The options of the commands that take frames from a real rig, a recording or the simulator.

use std::path::PathBuf;

use slcam_core::driver::Source;

use super::live;
use crate::signals::StopSignals;

#[derive(clap::Args)]
#[group(id = "source")]
pub struct Arguments {
    /// A recording to replay [default: the real rig]
    #[arg(conflicts_with_all = ["simulate", "live-rig"])]
    recording: Option<PathBuf>,
    /// Use the simulator, with a scene file or the demo's scene
    #[arg(long, value_name = "SCENE.yaml", conflicts_with = "live-rig")]
    simulate: Option<Option<PathBuf>>,
    #[command(flatten)]
    live_rig: live::Arguments,
}

impl Arguments {
    pub fn source(&self, signals: &StopSignals) -> Source {
        match (&self.recording, &self.simulate) {
            (Some(path), _) => Source::Recording(path.clone()),
            (_, Some(Some(path))) => Source::Scene(path.clone(), None),
            (_, Some(None)) => Source::Simulator(None),
            (None, None) => Source::Live(self.live_rig.options(signals)),
        }
    }
}
