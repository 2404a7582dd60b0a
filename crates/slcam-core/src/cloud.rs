//! What a capture gives: images on the camera's pixel grid, row by row.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytemuck::{Pod, Zeroable};

use crate::geometry::{Axis, Intrinsics, Size};
use crate::settings::{Acquisition, Settings};
use crate::verdict::Report;

/// A point in the camera's frame, laid out as PCL and `sensor_msgs/PointCloud2` expect it.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    /// x, y and z; all NaN where the pixel has no trustworthy code.
    pub position_m: [f32; 3],
    /// Blue, green, red and alpha, also where there is no position.
    pub bgra: [u8; 4],
}

impl Point {
    /// Whether the pixel has a position.
    #[inline]
    pub fn is_valid(&self) -> bool {
        !self.position_m[2].is_nan()
    }
}

/// An image that a capture can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// [`Cloud::points`]
    Points,
    /// [`Cloud::depth_m`]
    Depth,
    /// [`Cloud::rgba`]
    Colour,
    /// [`Cloud::snr`]
    Snr,
    /// [`Cloud::projector_columns`] and [`Cloud::projector_rows`]
    Codes,
    /// [`Cloud::normals`]
    Normals,
    /// [`Cloud::valid_points`]
    ValidPoints,
    /// [`Cloud::reasons`]
    Reasons,
    /// [`Cloud::homogeneous_points_m`]
    HomogeneousPoints,
    /// [`Cloud::rectified_depth_m`]
    RectifiedDepth,
    /// [`Cloud::rectified_rgba`]
    RectifiedColour,
}

/// One capture. It holds the images that were asked for, and no others.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cloud {
    /// The size of every image but the projector's codes.
    pub size: Size,
    /// The column and row of their first pixel in the whole image. It is 0, 0 unless the settings crop the images.
    pub offset_px: [u32; 2],
    /// The size of the frames, and of the projector's codes, which no sampling changes.
    pub sensor_size: Size,
    /// The camera's intrinsics as these images' pixels see it, whatever the sampling; if it is calibrated.
    pub intrinsics: Option<Intrinsics>,
    /// When the acquisition began.
    pub stamp: SystemTime,
    /// What its frames were exposed with, after the rig's rounding. Empty if that is unknown.
    pub acquisitions: Vec<Acquisition>,
    /// What it was decoded with.
    pub settings: Settings,
    /// What it took.
    pub timings: Timings,
    /// The verdict. A 2D capture is not judged, and has an empty report.
    pub report: Report,
    /// The number of the [`Reason`](crate::verdict::Reason) why each pixel has no point; 0 where it has one.
    pub reasons: Option<Image<u8>>,
    /// Positions and colours.
    pub points: Option<Image<Point>>,
    /// The points' x, y and z, followed by 1, as `pcl::PointXYZ` has them.
    pub homogeneous_points_m: Option<Image<[f32; 4]>>,
    /// The points' z.
    pub depth_m: Option<Image<f32>>,
    /// The same as a lens with this matrix and no distortion would see it.
    pub rectified_depth_m: Option<Image<f32>>,
    /// Unit vectors that face the camera; NaN where the neighbours give no surface.
    pub normals: Option<Image<[f32; 3]>>,
    /// The number of pixels that have a position.
    pub valid_points: Option<usize>,
    /// Red, green, blue and alpha.
    pub rgba: Option<Image<[u8; 4]>>,
    /// The same without distortion.
    pub rectified_rgba: Option<Image<[u8; 4]>>,
    /// The fringes' amplitude over its estimated noise; NaN where the pixel has no code.
    pub snr: Option<Image<f32>>,
    /// The projector column that lit each pixel, if the patterns code columns.
    pub projector_columns: Option<Image<f32>>,
    /// The projector row that lit each pixel, if the patterns code rows.
    pub projector_rows: Option<Image<f32>>,
}

impl Cloud {
    /// [`Self::projector_columns`] or [`Self::projector_rows`].
    pub(crate) fn codes(&self, axis: Axis) -> Option<&[f32]> {
        match axis {
            Axis::Columns => self.projector_columns.as_deref(),
            Axis::Rows => self.projector_rows.as_deref(),
        }
    }

    /// Each pixel's projector column and row, with NaN for an axis that is not coded.
    pub fn code_pairs(&self) -> Option<Vec<[f32; 2]>> {
        let axes = [Axis::Columns, Axis::Rows].map(|axis| self.codes(axis));
        let pair = |pixel: usize| axes.map(|codes| codes.map_or(f32::NAN, |codes| codes[pixel]));
        axes.iter().any(Option::is_some).then(|| (0..self.sensor_size.pixels()).map(pair).collect())
    }

    /// The report and the reasons, with no image that a robot could act on.
    pub(crate) fn verdict_alone(&self) -> Self {
        Self {
            points: None,
            homogeneous_points_m: None,
            depth_m: None,
            rectified_depth_m: None,
            rectified_rgba: None,
            normals: None,
            valid_points: Some(0),
            rgba: None,
            snr: None,
            projector_columns: None,
            projector_rows: None,
            ..self.clone()
        }
    }

    /// The same capture with these points, and no other image.
    pub fn with_points(&self, points: Option<Vec<Point>>) -> Self {
        let points = points.map(Image::from);
        Self { points, reasons: None, valid_points: self.valid_points, ..self.verdict_alone() }
    }

    /// The size of all its images together.
    pub fn bytes(&self) -> usize {
        fn of<T: Pod>(image: &Option<Image<T>>) -> usize {
            image.as_deref().map_or(0, size_of_val)
        }
        let floats = [
            &self.depth_m,
            &self.rectified_depth_m,
            &self.snr,
            &self.projector_columns,
            &self.projector_rows,
        ];
        of(&self.points)
            + of(&self.homogeneous_points_m)
            + of(&self.normals)
            + of(&self.rgba)
            + of(&self.rectified_rgba)
            + of(&self.reasons)
            + floats.into_iter().map(of).sum::<usize>()
    }
}

/// The time that each stage was busy. They overlap, so a capture takes less than their sum.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Timings {
    /// Waiting for another rig to turn its light off.
    pub light_wait: Duration,
    /// Waiting for the camera.
    pub acquire: Duration,
    /// Frames to the device; zero where kernels work in host memory.
    pub upload: Duration,
    /// The kernels.
    pub decode: Duration,
    /// Results to the host; zero where kernels work in host memory.
    pub download: Duration,
}

/// Bytes that several threads may read for as long as they like.
pub type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Pixels that still lie in the buffer they were downloaded to.
///
/// A clone shares the buffer, and the scanner uses it again once every clone is dropped. The
/// scanner has eight of each kind, so copy what you keep.
#[derive(Clone)]
pub struct Image<T> {
    bytes: SharedBytes,
    pixel: PhantomData<T>,
}

impl<T> Image<T> {
    pub(crate) fn new(bytes: SharedBytes) -> Self {
        Self { bytes, pixel: PhantomData }
    }

    /// The buffer, to send elsewhere with no copy.
    pub fn shared_bytes(&self) -> SharedBytes {
        Arc::clone(&self.bytes)
    }
}

struct OwnPixels<T>(Vec<T>);

impl<T: Pod> AsRef<[u8]> for OwnPixels<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: Pod + Send + Sync> From<Vec<T>> for Image<T> {
    fn from(pixels: Vec<T>) -> Self {
        Self::new(Arc::new(OwnPixels(pixels)))
    }
}

impl<T: Pod> std::fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Image").field("pixels", &self.len()).finish()
    }
}

impl<T: Pod> Deref for Image<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice((*self.bytes).as_ref())
    }
}
