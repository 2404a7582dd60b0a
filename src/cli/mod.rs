//! The command line: a file for each command.

mod bench;
mod decode;
mod demo;
mod failure;
mod opencl;
mod screen;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An open driver for structured-light 3D cameras.
#[derive(Parser)]
#[command(version, after_help = failure::EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    opencl: opencl::Arguments,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Arguments),
    Decode(decode::Arguments),
    Bench(bench::Arguments),
}

pub fn run() -> ExitCode {
    let Arguments { command, opencl } = Arguments::parse();
    slcam::compute::guard::enable();
    screen::start_log();
    let result = opencl.options().and_then(|options| match command {
        Command::Demo(arguments) => demo::run(&arguments, &options),
        Command::Decode(arguments) => decode::run(&arguments, &options),
        Command::Bench(arguments) => bench::run(&arguments, &options),
    });
    result.map_or_else(|error| failure::explain(&error), |()| ExitCode::SUCCESS)
}
