//! The command line: a file for each command.

mod assistant;
mod bench;
mod calibration;
mod completions;
mod decode;
mod demo;
mod doctor;
mod list;
mod live;
mod live_rig;
mod node;
mod opencl;
mod patterns;
mod plan;
mod project;
mod record;
mod results;
mod ros2;
mod screen;
mod settings;
mod simulate;
mod simulated;
mod source;
mod try_rig;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use slcam_core::Error;
use slcam_core::compute::ComputeOptions;

/// An open driver for structured-light 3D cameras
#[derive(Parser)]
#[command(
    version,
    after_help = "Start with `slcam demo`, which needs no camera. If anything fails, run `slcam doctor`.\n\
                  Exit codes: 0 done, 1 bad capture or failed check, 2 bad usage or input, 3 OpenCL unusable, 4 camera or projector, 5 ROS."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    opencl: opencl::Arguments,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Arguments),
    Plan(plan::Arguments),
    Simulate(simulate::Arguments),
    Decode(decode::Arguments),
    Doctor(doctor::Arguments),
    List(list::Arguments),
    TryRig(try_rig::Arguments),
    View(view::Arguments),
    Record(record::Arguments),
    Patterns(patterns::Arguments),
    Project(project::Arguments),
    Settings(settings::Arguments),
    Assistant(assistant::Arguments),
    #[command(flatten)]
    Calibration(calibration::Command),
    Bench(bench::Arguments),
    Node(node::Arguments),
    Ros2(ros2::Arguments),
    Completions(completions::Arguments),
}

pub fn run() -> ExitCode {
    let exit_code = match Arguments::try_parse_from(crate::ros2::without_ros_arguments()) {
        Ok(arguments) => run_command(arguments),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => {
            screen::note_write(help.print());
            ExitCode::SUCCESS
        }
    };
    if slcam_core::projector::is_light_left_on() {
        return ExitCode::from(4);
    }
    let Some(error) = screen::write_error() else { return exit_code };
    screen::show_error(format_args!("standard output cannot be written: {error}"));
    if exit_code == ExitCode::SUCCESS { ExitCode::from(2) } else { exit_code }
}

fn run_command(Arguments { command, opencl }: Arguments) -> ExitCode {
    // SAFETY: no other thread has started yet.
    unsafe { opencl::honour_preloaded_runtime() };
    slcam_core::compute::guard::enable();
    if !matches!(command, Command::Node(_) | Command::Ros2(_)) {
        screen::start_log();
    }
    let options = match opencl.options() {
        Ok(options) => options,
        Err(error) => return fail(&error, &ComputeOptions::default()),
    };
    let result = match command {
        Command::Demo(arguments) => demo::run(&arguments, &options),
        Command::Decode(arguments) => decode::run(&arguments, &options),
        Command::Plan(arguments) => plan::run(&arguments),
        Command::Simulate(arguments) => simulate::run(&arguments),
        Command::Assistant(arguments) => assistant::run(&arguments, &options),
        Command::Bench(arguments) => bench::run(&arguments, &options),
        Command::Record(arguments) => record::run(&arguments),
        Command::Patterns(arguments) => patterns::run(&arguments),
        Command::Project(arguments) => project::run(&arguments, &options),
        Command::List(arguments) => {
            list::run(&arguments);
            Ok(())
        }
        Command::Settings(arguments) => {
            settings::run(&arguments);
            Ok(())
        }
        Command::Completions(arguments) => {
            completions::run(&arguments);
            Ok(())
        }
        Command::Calibration(command) => {
            return calibration::run(&command, &options).unwrap_or_else(|error| fail(&error, &options));
        }
        Command::TryRig(arguments) => {
            return try_rig::run(&arguments, &options).unwrap_or_else(|error| fail(&error, &options));
        }
        Command::View(arguments) => {
            return view::run(&arguments, &options).unwrap_or_else(|error| fail(&error, &options));
        }
        Command::Doctor(arguments) => return doctor::run(&arguments, &options),
        Command::Node(arguments) => node::run(&arguments, &options),
        Command::Ros2(arguments) => ros2::run(&arguments, &options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => fail(&error, &options),
    }
}

fn fail(error: &Error, options: &ComputeOptions) -> ExitCode {
    screen::show_error(slcam_core::doctor::explain(error, options));
    ExitCode::from(error.exit_code())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    fn check_help(command: &clap::Command) {
        assert!(command.get_about().is_some(), "`{command}` does not say what it does");
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "`{command}` does not explain `{}`", argument.get_id());
        }
        command.get_subcommands().for_each(check_help);
    }

    #[test]
    fn every_command_and_argument_has_help() {
        super::Arguments::command().debug_assert();
        check_help(&super::Arguments::command());
    }
}
