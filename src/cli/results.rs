//! What the commands that make a cloud say and write about it.

use std::path::{Path, PathBuf};

use slcam_core::Error;
use slcam_core::cloud::{Cloud, Output};
use slcam_core::formats::{self, CloudFormat, ImageKind, Inputs, ReasonsFormat};
use slcam_core::verdict::{Reason, Verdict};

use super::screen::show;

#[derive(clap::Args)]
#[command(next_help_heading = "Verdict")]
pub struct VerdictArguments {
    /// Write the verdict, its findings, and the number of pixels for each reason
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,
    /// Write why each pixel has no point: as NumPy's uint8 in a .npy file, or as a .png picture; may be repeated
    #[arg(long, value_name = "FILE")]
    reasons: Vec<PathBuf>,
    /// Write the cloud of a bad capture too, with a warning
    #[arg(long)]
    pub accept_bad: bool,
}

/// The files that one capture is written to.
pub struct Results<'a> {
    pub clouds: &'a [PathBuf],
    pub preview_gamma: f32,
    pub images: Vec<(ImageKind, &'a Path)>,
    pub verdict: &'a VerdictArguments,
}

impl Results<'_> {
    /// The outputs that the files need. It fails if a file's format is unknown, or it must not be written.
    pub fn outputs(&self, inputs: &Inputs) -> Result<Vec<Output>, Error> {
        let VerdictArguments { report, reasons, .. } = self.verdict;
        let paths = self.clouds.iter().chain(reasons).chain(report).map(PathBuf::as_path);
        inputs.check_outputs(paths.chain(self.images.iter().map(|&(_, path)| path)))?;
        let mut outputs = Vec::new();
        for path in self.clouds {
            CloudFormat::of(path)?;
            outputs.push(Output::Points);
        }
        for path in reasons {
            ReasonsFormat::of(path)?;
            outputs.push(Output::Reasons);
        }
        for (kind, path) in &self.images {
            kind.check_path(path)?;
            outputs.push(kind.output());
        }
        Ok(outputs)
    }

    /// A bad capture is still an error, after everything but its cloud has been written.
    pub fn write(&self, capture: Result<Cloud, Error>) -> Result<(), Error> {
        let Some(cloud) = capture.as_ref().map_or_else(Error::bad_capture, Some) else {
            return capture.map(drop);
        };
        let is_refused = capture.is_err();
        if !is_refused {
            summarise(cloud);
        }
        let wrote = |path: &Path| show(format_args!("wrote {}", path.display()));
        for path in self.clouds {
            match CloudFormat::of(path)? {
                CloudFormat::Preview => formats::write_preview(path, cloud, self.preview_gamma)?,
                _ if is_refused => continue,
                _ => formats::write_cloud(path, cloud)?,
            }
            wrote(path);
        }
        // A robot could act on depth and normals.
        for (kind, path) in self
            .images
            .iter()
            .filter(|(kind, _)| !is_refused || matches!(kind, ImageKind::Codes | ImageKind::Snr))
        {
            kind.write(path, cloud)?;
            wrote(path);
        }
        for path in &self.verdict.reasons {
            formats::write_reasons(path, cloud)?;
            wrote(path);
        }
        if let Some(path) = &self.verdict.report {
            formats::write_report(path, &cloud.report)?;
            wrote(path);
        }
        capture.map(drop)
    }
}

fn summarise(cloud: &Cloud) {
    let coded = |codes: &[f32]| codes.iter().filter(|code| !code.is_nan()).count();
    let pixels = cloud.report.pixels;
    let has_points = cloud.points.is_some()
        || cloud.valid_points.is_some()
        || cloud.depth_m.is_some()
        || cloud.normals.is_some();
    for (what, count, size) in [
        ("a point", has_points.then_some(pixels[Reason::Valid]), cloud.size),
        ("a projector column", cloud.projector_columns.as_deref().map(coded), cloud.sensor_size),
        ("a projector row", cloud.projector_rows.as_deref().map(coded), cloud.sensor_size),
    ] {
        if let Some(count) = count {
            let percent = 100.0 * count as f64 / size.pixels() as f64;
            show(format_args!("{count} of {size} pixels have {what} ({percent:.1}%)"));
        }
    }
    if cloud.report.verdict != Verdict::Good {
        log::warn!("{}", cloud.report);
    }
    if pixels[Reason::Valid] == 0 && pixels[Reason::Cropped] > 0 {
        log::warn!("the cloud is empty: every point lies outside the region of interest");
    }
}
