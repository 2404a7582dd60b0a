use std::path::PathBuf;

use slcam_core::Error;
use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::decoder::{Decoder, check_outputs};
use slcam_core::formats::{DISPLAY_GAMMA, ImageKind, Inputs, OpenRecording, ReadOptions};
use slcam_core::settings::Settings;

use super::results::{Results, VerdictArguments};
use super::{opencl, settings};

/// Decodes a recording to a point cloud
#[derive(clap::Args)]
pub struct Arguments {
    /// A folder with recording.yaml, or that file
    recording: PathBuf,
    /// Write the cloud to a .pcd or .ply file, or a preview to a .png file; may be repeated
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The gamma by which a preview brightens the frames; 1 for frames that are sRGB already
    #[arg(long, value_name = "GAMMA", default_value_t = DISPLAY_GAMMA, value_parser = gamma)]
    preview_gamma: f32,
    /// Write each pixel's projector column and row, as NumPy's float32 [height, width, 2]
    #[arg(long, value_name = "FILE.npy")]
    codes: Option<PathBuf>,
    /// Write the depth: as NumPy's float32 in metres, or as a 16-bit .png in millimetres
    #[arg(long, value_name = "FILE")]
    depth: Option<PathBuf>,
    /// Write the signal-to-noise ratios: as NumPy's float32, or rounded in a 16-bit .png
    #[arg(long, value_name = "FILE")]
    snr: Option<PathBuf>,
    /// Write the normals, as NumPy's float32 [height, width, 3]
    #[arg(long, value_name = "FILE.npy")]
    normals: Option<PathBuf>,
    /// Decode only these of the recording's acquisitions, counted from 0, such as 0,2
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    acquisitions: Vec<usize>,
    /// Another calibration than the recording's
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    #[command(flatten)]
    settings: settings::FileArgument,
    /// Apply no filter, whatever the settings say: keep every pixel whose code is valid
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    verdict: VerdictArguments,
}

fn gamma(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|gamma| (0.1..=10.0).contains(gamma)).ok_or("a gamma is 0.1 to 10")
}

pub fn run(arguments: &Arguments, options: &ComputeOptions) -> Result<(), Error> {
    let images = [
        (ImageKind::Codes, &arguments.codes),
        (ImageKind::Depth, &arguments.depth),
        (ImageKind::Snr, &arguments.snr),
        (ImageKind::Normals, &arguments.normals),
    ];
    let results = Results {
        clouds: &arguments.output,
        preview_gamma: arguments.preview_gamma,
        images: images.into_iter().filter_map(|(kind, path)| Some((kind, path.as_deref()?))).collect(),
        verdict: &arguments.verdict,
    };
    let inputs = Inputs::default()
        .recordings(&[&arguments.recording])
        .files(arguments.settings.path())
        .files(&arguments.calibration);
    let mut outputs = results.outputs(&inputs)?;
    let chosen = arguments.settings.read()?;
    let read_options = ReadOptions {
        calibration: arguments.calibration.as_deref().map(Some),
        acquisitions: &arguments.acquisitions,
        ignores_settings: arguments.settings.path().is_some(),
    };
    let recording = OpenRecording::new(&arguments.recording, read_options)?;
    // With no cloud or image to write, the summary counts whatever the rig can give.
    if arguments.output.is_empty() && results.images.is_empty() {
        outputs.push(if recording.rig_info().calibration.is_some() {
            Output::ValidPoints
        } else {
            Output::Codes
        });
    }
    check_outputs(recording.rig_info(), &outputs)?;

    if recording.settings().is_some() {
        log::info!("using the recording's own settings");
    }
    let mut settings = chosen
        .or(recording.settings().unwrap_or(&Settings::default()), &recording.rig_info().acquisitions)?;
    settings.accept_bad_captures = arguments.verdict.accept_bad;
    let settings = if arguments.raw { settings.without_filters() } else { settings };
    let mut decoder = load_while_opening(recording, options)?;
    results.write(decoder.decode(&settings, &outputs).map_err(Error::from))
}

/// OpenCL starts on one core, and takes about as long as reading the frames does on the others.
fn load_while_opening(recording: OpenRecording, options: &ComputeOptions) -> Result<Decoder, Error> {
    let mut options = options.clone();
    options.warm_up = false;
    let rig_info = recording.rig_info().clone();
    let (recording, decoder) = std::thread::scope(|scope| {
        let reader = scope.spawn(|| recording.read());
        let decoder = opencl::open_decoder(&rig_info, &options);
        (reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), decoder)
    });
    // A damaged file is reported even where OpenCL is broken too.
    let recording = recording?;
    let mut decoder = decoder?;
    decoder.load(&recording)?;
    Ok(decoder)
}
