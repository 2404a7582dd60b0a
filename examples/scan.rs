//! Scans with no ROS, says how far away the nearest point is, and saves the cloud.
//!
//! ```sh
//! cargo run --release --example scan -- cloud.ply               # the simulated scene
//! cargo run --release --example scan -- cloud.ply my-recording
//! cargo run --release --example scan -- cloud.ply 22295012      # the camera with this serial number
//! ```

use std::path::Path;
use std::process::ExitCode;

use slcam::camera::live::{self, LiveOptions};
use slcam::camera::{Camera, Replay, Simulator};
use slcam::compute::ComputeOptions;
use slcam::{Error, Output, Scanner};

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let file = arguments.next().unwrap_or_else(|| "cloud.ply".into());
    let options = ComputeOptions::default();
    match scan(Path::new(&file), arguments.next(), &options) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // For an OpenCL failure, this adds the cause and the remedy.
            eprintln!("{}", slcam::doctor::explain(&error, &options));
            ExitCode::from(error.exit_code())
        }
    }
}

fn scan(file: &Path, source: Option<String>, options: &ComputeOptions) -> Result<(), Error> {
    let camera: Box<dyn Camera> = match source {
        None => Box::new(Simulator::demo()),
        Some(folder) if Path::new(&folder).exists() => Box::new(Replay::open(folder)?),
        serial_number => {
            let mut rig = LiveOptions::default();
            rig.serial_number = serial_number;
            live::open(&rig)?
        }
    };
    // Opening builds the kernels, so keep the scanner for further captures.
    let mut scanner = Scanner::open(camera, options)?;
    let cloud = scanner.capture(&[Output::Points])?;

    let points = cloud.points.as_deref().unwrap_or_default();
    let depths_m = points.iter().filter(|point| point.is_valid()).map(|point| point.position_m[2]);
    match depths_m.min_by(f32::total_cmp) {
        Some(nearest_m) => println!("the nearest point is {nearest_m:.3} m away"),
        None => println!("no pixel has a point"),
    }
    slcam::io::write_cloud(file, &cloud)?;
    println!("wrote {}", file.display());
    Ok(())
}
