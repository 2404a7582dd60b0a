//! Writes a capture's images of numbers: depth, SNR, normals and projector codes.

use std::io;
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::{ImageBuffer, Luma};
use npyz::{AutoSerialize, WriterBuilder};

use crate::cloud::{Cloud, Output};
use crate::file::{FileError, Problem, whole_file};
use crate::geometry::Size;

/// An image of numbers. As `.npy` it is float32, and NaN where a pixel has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    /// In metres, or as a 16-bit `.png` in millimetres.
    Depth,
    /// As it is, or rounded in a 16-bit `.png`.
    Snr,
    /// x, y and z.
    Normals,
    /// The projector's column and row.
    Codes,
}

#[derive(Debug, thiserror::Error)]
enum ImageError {
    #[error("is to hold {0}, so its name must end in {1}")]
    Extension(&'static str, &'static str),

    #[error("needs the capture's {0}, which were not computed")]
    NotComputed(&'static str),
}

impl ImageKind {
    /// What a capture must compute for it.
    pub fn output(self) -> Output {
        match self {
            Self::Depth => Output::Depth,
            Self::Snr => Output::Snr,
            Self::Normals => Output::Normals,
            Self::Codes => Output::Codes,
        }
    }

    /// Fails unless the image can be written in the format of `path`'s extension.
    pub fn check_path(self, path: &Path) -> Result<(), FileError> {
        self.png_scale(path).map(drop)
    }

    /// Writes it in that format.
    pub fn write(self, path: &Path, cloud: &Cloud) -> Result<(), FileError> {
        let missing = || Problem::content(ImageError::NotComputed(self.name())).at(path);
        let (values, size): (&[f32], _) = match self {
            Self::Depth => (cloud.depth_m.as_deref().ok_or_else(missing)?, cloud.size),
            Self::Snr => (cloud.snr.as_deref().ok_or_else(missing)?, cloud.size),
            Self::Normals => (cloud.normals.as_deref().ok_or_else(missing)?.as_flattened(), cloud.size),
            Self::Codes => (&cloud.code_pairs().ok_or_else(missing)?.into_flattened(), cloud.sensor_size),
        };
        let Some(scale) = self.png_scale(path)? else { return write_npy(path, size, values) };
        let level = |x: u32, y: u32| {
            let level = (values[(y * size.width + x) as usize] * scale).round();
            // A depth that does not fit would pass for a nearer one.
            Luma([if self == Self::Depth && level > f32::from(u16::MAX) { 0 } else { level as u16 }])
        };
        let image = ImageBuffer::from_fn(size.width, size.height, level);
        whole_file::write(path, |out| {
            image.write_with_encoder(PngEncoder::new(out)).map_err(io::Error::other)
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Depth => "depths",
            Self::Snr => "signal-to-noise ratios",
            Self::Normals => "normals",
            Self::Codes => "projector codes",
        }
    }

    /// The levels of a PNG file for each unit; nothing for a NumPy file.
    fn png_scale(self, path: &Path) -> Result<Option<f32>, FileError> {
        let refuse = |endings| Err(Problem::content(ImageError::Extension(self.name(), endings)).at(path));
        match (path.extension().unwrap_or_default().to_ascii_lowercase().to_str(), self) {
            (Some("npy"), _) => Ok(None),
            (Some("png"), Self::Depth) => Ok(Some(1e3)),
            (Some("png"), Self::Snr) => Ok(Some(1.0)),
            (_, Self::Depth | Self::Snr) => refuse(".npy or .png"),
            (_, Self::Normals | Self::Codes) => refuse(".npy"),
        }
    }
}

/// Writes NumPy's `[height, width]`, or `[height, width, n]` if each pixel has several values.
pub fn write_npy<T: AutoSerialize + Copy>(path: &Path, size: Size, values: &[T]) -> Result<(), FileError> {
    let shape = [size.height.into(), size.width.into(), (values.len() / size.pixels()) as u64];
    let shape = &shape[..if shape[2] == 1 { 2 } else { 3 }];
    whole_file::write(path, |out| {
        let mut npy = npyz::WriteOptions::new().default_dtype().shape(shape).writer(out).begin_nd()?;
        npy.extend(values.iter().copied())?;
        npy.finish()
    })
}
