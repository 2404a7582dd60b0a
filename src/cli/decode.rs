use std::path::PathBuf;
use std::sync::mpsc;
use std::time::SystemTime;

use rayon::prelude::*;
use slcam::camera::{Camera, CameraError, Description};
use slcam::compute::ComputeOptions;
use slcam::frames::Frames;
use slcam::io::{self, CloudFormat, OpenRecording, Recording};
use slcam::{Cloud, Error, Output, Scanner};

use super::{opencl, screen::show, settings};

/// Decodes a recording to a point cloud
#[derive(clap::Args)]
pub struct Arguments {
    /// A folder with recording.yaml, or that file
    recording: PathBuf,
    /// Write the cloud to a .pcd or .ply file, or a preview to a .png file; may be repeated
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Write each pixel's projector column and row, as NumPy's float32 [height, width, 2]
    #[arg(long, value_name = "FILE.npy")]
    codes: Option<PathBuf>,
    #[command(flatten)]
    settings: settings::FileArgument,
    /// Apply no filter, whatever the settings say: keep every pixel whose code is valid
    #[arg(long)]
    raw: bool,
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    for path in &arguments.output {
        CloudFormat::of(path)?;
    }
    let chosen = arguments.settings.read()?;
    let recording = OpenRecording::new(&arguments.recording)?;
    let settings = chosen.for_rig(recording.description())?;
    // With no file to write, the summary counts whatever the rig can give.
    let outputs: &[Output] = match (arguments.output.is_empty(), arguments.codes.is_some()) {
        (false, true) => &[Output::Points, Output::Codes],
        (false, false) => &[Output::Points],
        (true, false) if recording.description().calibration.is_some() => &[Output::Points],
        (true, _) => &[Output::Codes],
    };
    slcam::check_outputs(recording.description(), outputs)?;

    let mut scanner = open_while_reading(recording, options)?;
    scanner.settings = if arguments.raw { settings.without_filters() } else { settings };
    let cloud = scanner.capture(outputs)?;
    report_and_write(&cloud, &arguments.output)?;
    if let Some(path) = &arguments.codes {
        io::write_codes(path, &cloud)?;
        show(format_args!("wrote {}", path.display()));
    }
    Ok(())
}

/// A camera for one capture, whose frames are still being read when the scanner is opened.
struct Awaited {
    description: Description,
    recording: mpsc::Receiver<Recording>,
}

impl Camera for Awaited {
    fn description(&self) -> &Description {
        &self.description
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        const PART_BYTES: usize = 1 << 20;
        let recording = self.recording.try_recv().map_err(|_| CameraError::Cancelled)?;
        let parts =
            frames.bytes_mut().par_chunks_mut(PART_BYTES).zip(recording.frames.par_chunks(PART_BYTES));
        parts.for_each(|(to, from)| to.copy_from_slice(from));
        Ok(SystemTime::now())
    }
}

/// OpenCL starts on one core, and takes about as long as reading the frames does on the others.
fn open_while_reading(recording: OpenRecording, options: &ComputeOptions) -> Result<Scanner, Error> {
    let mut options = options.clone();
    options.warm_up = false;
    let (sender, receiver) = mpsc::channel();
    let camera = Awaited { description: recording.description().clone(), recording: receiver };
    let mut read = Ok(());
    let scanner = rayon::in_place_scope(|scope| {
        scope.spawn(|_| read = recording.read().map(|it| _ = sender.send(it)));
        opencl::open(camera, &options)
    });
    // A damaged file is reported even where OpenCL is broken too.
    read?;
    scanner
}

pub fn report_and_write(cloud: &Cloud, paths: &[PathBuf]) -> Result<(), Error> {
    let coded = |codes: &slcam::Image<f32>| codes.iter().filter(|code| !code.is_nan()).count();
    let points = cloud.points.as_ref().map(|points| points.par_iter().filter(|it| it.is_valid()).count());
    for (what, count, size) in [
        ("a point", points, cloud.size),
        ("a projector column", cloud.projector_columns.as_ref().map(coded), cloud.sensor_size),
        ("a projector row", cloud.projector_rows.as_ref().map(coded), cloud.sensor_size),
    ] {
        if let Some(count) = count {
            let percent = 100.0 * count as f64 / size.pixels() as f64;
            show(format_args!("{count} of {size} pixels have {what} ({percent:.1}%)"));
        }
    }
    if points == Some(0) {
        log::warn!(
            "the cloud is empty. If `--raw` gives points, loosen the filters; if `--codes` gives codes, check \
             the region of interest, and that the calibration has X_projector = R X_camera + T; or else \
             check that `patterns` describes the frames"
        );
    }
    for path in paths {
        io::write_cloud(path, cloud)?;
        show(format_args!("wrote {}", path.display()));
    }
    Ok(())
}
