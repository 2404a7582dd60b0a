//! An image for the projector to show and hold, such as a mark on a part.

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use image::{ImageReader, Rgb, RgbImage};
use nalgebra::{Point2, Point3};

use super::ProjectorError;
use crate::file::{FileError, Problem, plain_file};
use crate::geometry::{Calibration, Size};

/// An uncompressed file has at most 8 bytes for each pixel, and a header.
const MAX_BYTES_PER_PIXEL: u64 = 9;
/// A mark's arms and their half width, as shares of the image's height.
const MARK_ARM: f64 = 0.02;
const MARK_HALF_WIDTH: f64 = 0.002;

/// Red, green and blue for each of the projector's pixels. A clone shares them.
#[derive(Clone, Debug)]
pub struct StillImage(Arc<RgbImage>);

/// Why an image cannot be projected.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum StillImageError {
    #[error("is no PNG, JPEG or BMP image")]
    Unreadable(#[from] image::ImageError),

    #[error("has {found} pixels, but the projector has {needed}")]
    Size { found: Size, needed: Size },
}

impl StillImage {
    /// No light.
    pub fn black(size: Size) -> Self {
        Self(Arc::new(RgbImage::new(size.width, size.height)))
    }

    /// White where `is_lit` says so of a column and a row, and black elsewhere.
    pub(crate) fn from_fn(size: Size, is_lit: impl Fn(u32, u32) -> bool) -> Self {
        Self(Arc::new(RgbImage::from_fn(size.width, size.height, |x, y| {
            Rgb([if is_lit(x, y) { 255 } else { 0 }; 3])
        })))
    }

    /// From the bytes of an image file, which must have the projector's size.
    pub fn decode(bytes: &[u8], needed: Size) -> Result<Self, StillImageError> {
        let reader =
            || ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(image::ImageError::from);
        let (width, height) = reader()?.into_dimensions()?;
        match Size::new(width, height) {
            found if found == needed => Ok(Self(Arc::new(reader()?.decode()?.into_rgb8()))),
            found => Err(StillImageError::Size { found, needed }),
        }
    }

    /// From blue, green, red and alpha for each pixel, row by row. Nothing if that is not the number of bytes.
    pub fn from_bgra(bytes: &[u8], size: Size) -> Option<Self> {
        let rgb =
            || bytes.as_chunks().0.iter().flat_map(|&[blue, green, red, _]| [red, green, blue]).collect();
        let image = (bytes.len() == 4 * size.pixels())
            .then(|| RgbImage::from_raw(size.width, size.height, rgb()))??;
        Some(Self(Arc::new(image)))
    }

    /// As [`Self::decode`], from a file.
    pub fn read(path: &Path, needed: Size) -> Result<Self, FileError> {
        let mut bytes = Vec::new();
        let mut file = plain_file::open(path)?.take(MAX_BYTES_PER_PIXEL * needed.pixels() as u64 + (1 << 20));
        file.read_to_end(&mut bytes).map_err(|error| Problem::Read(error).at(path))?;
        Self::decode(&bytes, needed).map_err(|error| Problem::content(error).at(path))
    }

    /// With a white cross whose light falls on each of these points in the camera's frame.
    pub fn with_marks(mut self, rig: &Calibration, points_m: &[Point3<f64>]) -> Result<Self, ProjectorError> {
        if !rig.has_projector() && !points_m.is_empty() {
            return Err(ProjectorError::NotCalibrated);
        }
        for point_m in points_m {
            self.mark(rig.lit_px(point_m).ok_or(ProjectorError::OutOfReach((*point_m).into()))?);
        }
        Ok(self)
    }

    fn mark(&mut self, centre_px: Point2<f64>) {
        let image = Arc::make_mut(&mut self.0);
        let height_px = f64::from(image.height());
        let (arm_px, half_width_px) = (MARK_ARM * height_px, (MARK_HALF_WIDTH * height_px).max(1.0));
        let around = |centre_px: f64| (centre_px - arm_px).ceil() as u32..=(centre_px + arm_px) as u32;
        for (x, y) in around(centre_px.y).flat_map(|y| around(centre_px.x).map(move |x| (x, y))) {
            let is_on_arm = (Point2::new(x, y).cast() - centre_px).amin() <= half_width_px;
            if let Some(pixel) = image.get_pixel_mut_checked(x, y).filter(|_| is_on_arm) {
                *pixel = Rgb([255; 3]);
            }
        }
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        Size::new(self.0.width(), self.0.height())
    }

    /// Black outside the image.
    pub(crate) fn rgb(&self, x: u32, y: u32) -> [u8; 3] {
        self.0.get_pixel_checked(x, y).map_or([0; 3], |pixel| pixel.0)
    }

    /// For a projector of one colour, which shows a mark of any colour in full.
    pub(crate) fn grey(&self, x: u32, y: u32) -> u8 {
        self.rgb(x, y).into_iter().max().unwrap_or(0)
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
