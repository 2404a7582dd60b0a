//! The options that every command takes.

use slcam::camera::Camera;
use slcam::compute::ComputeOptions;
use slcam::{Error, Scanner};

#[derive(clap::Args)]
#[group(id = "opencl")]
#[command(next_help_heading = "OpenCL")]
pub struct Arguments {
    /// `gpu`, `cpu`, or part of a device's or platform's name [default: a GPU if there is one]
    #[arg(long, global = true)]
    device: Option<String>,
    /// Use the CPU if the GPU is broken, after saying why it is
    #[arg(long, global = true)]
    allow_cpu_fallback: bool,
}

impl Arguments {
    pub fn options(&self) -> Result<ComputeOptions, Error> {
        let mut options = ComputeOptions::from_environment()?;
        options.device = self.device.as_deref().unwrap_or_default().into();
        options.allow_cpu_fallback = self.allow_cpu_fallback;
        Ok(options)
    }
}

pub fn open(camera: impl Camera + 'static, options: &ComputeOptions) -> Result<Scanner, Error> {
    let mut scanner = Scanner::open(camera, options)?;
    slcam::doctor::warn_of_fallback(&mut scanner, options);
    Ok(scanner)
}
