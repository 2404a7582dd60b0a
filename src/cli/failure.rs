//! Tells the user what went wrong, and picks the exit code.

use std::process::ExitCode;

use slcam::Error;

pub const EXIT_CODES: &str =
    "Exit codes: 0 done, 2 bad usage or input, 3 OpenCL unusable, 4 camera or projector, 5 ROS.";

pub fn explain(error: &Error) -> ExitCode {
    log::error!("{error}");
    ExitCode::from(error.exit_code())
}
