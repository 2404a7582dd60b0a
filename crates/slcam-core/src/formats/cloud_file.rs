//! Writes clouds and their pictures.

use std::io::{self, Write};
use std::path::Path;

use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};

use super::preview;
use crate::cloud::{Cloud, Point};
use crate::file::{FileError, Problem, whole_file};
use crate::geometry::Size;

/// Why a cloud cannot be written to a file.
#[derive(Debug, thiserror::Error)]
enum CloudFileError {
    #[error("has no known extension; use .pcd, .ply, .xyz or .png")]
    UnknownExtension,

    #[error("needs the capture's {0}, which were not computed")]
    NotCaptured(&'static str),
}

/// The kinds of file that a cloud can be written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloudFormat {
    /// PCL's format, binary and organised: every pixel, NaN where it has no point.
    Pcd,
    /// Binary PLY, with the valid points only.
    Ply,
    /// Text, with a line for each valid point.
    Xyz,
    /// An image: the colour image beside the shaded depth.
    Preview,
}

impl CloudFormat {
    /// The format that a file's extension stands for.
    pub fn of(path: &Path) -> Result<Self, FileError> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("pcd") => Ok(Self::Pcd),
            Some("ply") => Ok(Self::Ply),
            Some("xyz") => Ok(Self::Xyz),
            Some("png") => Ok(Self::Preview),
            _ => Err(Problem::content(CloudFileError::UnknownExtension).at(path)),
        }
    }
}

/// Writes a cloud's points in the format of `path`'s extension.
pub fn write_cloud(path: &Path, cloud: &Cloud) -> Result<(), FileError> {
    let format = CloudFormat::of(path)?;
    let points = points_for(path, cloud)?;
    match format {
        CloudFormat::Pcd => whole_file::write(path, |out| write_pcd(out, cloud.size, points)),
        CloudFormat::Ply => whole_file::write(path, |out| write_ply(out, points)),
        CloudFormat::Xyz => whole_file::write(path, |out| write_xyz(out, points)),
        CloudFormat::Preview => write_preview(path, cloud, preview::DISPLAY_GAMMA),
    }
}

/// Writes a PNG of the colour image, brightened for a screen of this gamma, beside the shaded depth.
pub fn write_preview(path: &Path, cloud: &Cloud, gamma: f32) -> Result<(), FileError> {
    let points = points_for(path, cloud)?;
    whole_file::write(path, |out| preview::write(out, cloud.size, points, gamma))
}

/// Writes the colour image as a PNG.
pub fn write_picture(path: &Path, cloud: &Cloud) -> Result<(), FileError> {
    let missing = || Problem::content(CloudFileError::NotCaptured("colours")).at(path);
    let (rgba, Size { width, height }) = (cloud.rgba.as_deref().ok_or_else(missing)?, cloud.size);
    whole_file::write(path, |out| {
        let bytes = bytemuck::cast_slice(rgba);
        PngEncoder::new(out)
            .write_image(bytes, width, height, ExtendedColorType::Rgba8)
            .map_err(io::Error::other)
    })
}

fn points_for<'a>(path: &Path, cloud: &'a Cloud) -> Result<&'a [Point], FileError> {
    cloud.points.as_deref().ok_or_else(|| Problem::content(CloudFileError::NotCaptured("points")).at(path))
}

fn write_pcd(out: &mut dyn Write, size: Size, points: &[Point]) -> io::Result<()> {
    let Size { width, height } = size;
    write!(
        out,
        "VERSION 0.7\nFIELDS x y z rgba\nSIZE 4 4 4 4\nTYPE F F F U\nCOUNT 1 1 1 1\n\
         WIDTH {width}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {}\nDATA binary\n",
        points.len()
    )?;
    out.write_all(bytemuck::cast_slice(points))
}

fn write_ply(out: &mut dyn Write, points: &[Point]) -> io::Result<()> {
    let valid = || points.iter().filter(|point| point.is_valid());
    write!(
        out,
        "ply\nformat binary_little_endian 1.0\ncomment metres; x right, y down, z forward\n\
         element vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
         property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
        valid().count()
    )?;
    valid().try_for_each(|&Point { position_m, bgra: [blue, green, red, _] }| {
        out.write_all(bytemuck::bytes_of(&position_m))?;
        out.write_all(&[red, green, blue])
    })
}

fn write_xyz(out: &mut dyn Write, points: &[Point]) -> io::Result<()> {
    let mut valid = points.iter().filter(|point| point.is_valid());
    valid.try_for_each(|&Point { position_m: [x, y, z], bgra: [blue, green, red, _] }| {
        writeln!(out, "{x} {y} {z} {red} {green} {blue}")
    })
}
