//! Writes a capture's report, and the image of why its pixels have no point.

use std::io;
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::{Rgb, RgbImage};

use super::{text, write_npy};
use crate::cloud::Cloud;
use crate::file::{FileError, Problem, whole_file};
use crate::geometry::Size;
use crate::verdict::{PixelCounts, Reason, Report};

const TEXT_SCALE: u32 = 2;
const GLYPH_PX: u32 = text::GLYPH_PX * TEXT_SCALE;
const LINE_PX: u32 = GLYPH_PX * 3 / 2;
const LEGEND_WIDTH_PX: u32 = 28 * GLYPH_PX;

/// The kinds of file that an image of reasons can be written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReasonsFormat {
    /// NumPy's `uint8[height, width]`.
    Npy,
    /// A picture with a legend.
    Png,
}

#[derive(Debug, thiserror::Error)]
enum ReasonsError {
    #[error("has no known extension; reasons are written as .npy or .png")]
    UnknownExtension,
    #[error("needs the capture's reasons, which were not computed")]
    NotComputed,
}

impl ReasonsFormat {
    /// The format that a file's extension stands for.
    pub fn of(path: &Path) -> Result<Self, FileError> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Ok(Self::Npy),
            Some("png") => Ok(Self::Png),
            _ => Err(Problem::content(ReasonsError::UnknownExtension).at(path)),
        }
    }
}

/// Writes a report as JSON.
pub fn write_report(path: &Path, report: &Report) -> Result<(), FileError> {
    whole_file::write(path, |out| {
        serde_json::to_writer_pretty(&mut *out, report)?;
        writeln!(out)
    })
}

/// Writes a cloud's image of reasons in the format of `path`'s extension.
pub fn write_reasons(path: &Path, cloud: &Cloud) -> Result<(), FileError> {
    let format = ReasonsFormat::of(path)?;
    let reasons =
        cloud.reasons.as_deref().ok_or_else(|| Problem::content(ReasonsError::NotComputed).at(path))?;
    match format {
        ReasonsFormat::Npy => write_npy(path, cloud.size, reasons),
        ReasonsFormat::Png => whole_file::write(path, |out| {
            let picture = picture(cloud.size, reasons, &cloud.report.pixels);
            picture.write_with_encoder(PngEncoder::new(out)).map_err(io::Error::other)
        }),
    }
}

/// The reasons in colour, with the legend on their right.
fn picture(size: Size, reasons: &[u8], counts: &PixelCounts) -> RgbImage {
    let height = size.height.max((Reason::ALL.len() as u32 + 1) * LINE_PX);
    let mut picture = RgbImage::from_pixel(size.width + LEGEND_WIDTH_PX, height, Rgb([255; 3]));
    for (pixel, &reason) in (0..).zip(reasons) {
        picture.put_pixel(pixel % size.width, pixel / size.width, Rgb(reason_colour(reason)));
    }
    for (line, (reason, count)) in (0..).zip(counts.iter()) {
        let (left, top) = (size.width + GLYPH_PX, LINE_PX / 2 + line * LINE_PX);
        let swatch = RgbImage::from_pixel(GLYPH_PX, GLYPH_PX, Rgb(reason_colour(reason as u8)));
        image::imageops::replace(&mut picture, &swatch, left.into(), top.into());
        let percent = 100.0 * count as f64 / counts.total() as f64;
        text::draw(
            &mut picture,
            [left + 2 * GLYPH_PX, top],
            TEXT_SCALE,
            &format!("{:<16}{percent:6.2}%", reason.name()),
        );
    }
    picture
}

/// The colour that pictures give to the pixels with this reason's number.
pub fn reason_colour(reason: u8) -> [u8; 3] {
    match usize::from(reason) {
        0 => [225; 3],
        1 => [0; 3],
        number => {
            let mut colours = colorous::PAIRED.into_iter().chain([colorous::DARK2[7], colorous::DARK2[3]]);
            colours.nth(number - 1).map_or([255; 3], |colour| colour.as_array())
        }
    }
}
