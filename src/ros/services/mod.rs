//! The services that act, a file for each family. Those that only tell are in `status.rs`.

mod assistant;
mod board;
mod capture;
mod hand_eye;
mod save;
mod settings;

use std::sync::Arc;

use super::error::NodeError;
use super::parameters::Parameters;
use super::reconfigure::Controls;
use super::server::Server;
use super::station::Jobs;

pub(super) fn offer(
    server: &Server,
    parameters: &Parameters,
    jobs: &Jobs,
    controls: &Arc<Controls>,
) -> Result<(), NodeError> {
    settings::offer(server, parameters.working_directory()?, controls);
    assistant::offer(server, jobs);
    board::offer(server, jobs);
    hand_eye::offer(server, jobs);
    save::offer(server, parameters.destinations()?, jobs);
    // Last, since clients take `capture` as the sign that the node is ready.
    capture::offer(server, jobs);
    Ok(())
}
