//! The `slcam` program.

mod cli;
mod logging;
mod node;
mod ros;
mod ros2;
mod signals;
mod view;

fn main() -> std::process::ExitCode {
    cli::run()
}
