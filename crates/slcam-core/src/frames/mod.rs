//! The frames of one capture, laid out as the decoder reads them.

mod bayer;
mod bit_depth;
pub(crate) mod excerpt;
pub(crate) mod noise;
pub(crate) mod phase_error;
mod rig_info;
mod saturation;

use std::time::Duration;

pub use self::bayer::{BayerPattern, Mosaic};
pub use self::rig_info::RigInfo;
use crate::cloud::Cloud;
use crate::geometry::Size;
use crate::settings::Settings;
use crate::verdict::Report;

/// One capture's frames in memory, with all that it takes to decode them.
#[derive(Clone)]
pub struct Recording {
    /// The rig that made it.
    pub rig_info: RigInfo,
    /// The frames, as `rig_info.layout` says.
    pub frames: Vec<u8>,
    /// Those that its cloud was decoded with, if it has had one.
    pub settings: Option<Settings>,
}

/// What became of a capture. It is saved for people, and never read back.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The stamp of its messages, since the epoch.
    pub stamp: Duration,
    /// Its verdict.
    pub report: Report,
}

impl Outcome {
    /// That of a cloud, by the system's clock.
    pub fn of(cloud: &Cloud) -> Self {
        Self {
            stamp: cloud.stamp.duration_since(std::time::UNIX_EPOCH).unwrap_or_default(),
            report: cloud.report.clone(),
        }
    }
}

impl Recording {
    /// Frames that have no settings of their own.
    pub fn new(rig_info: RigInfo, frames: Vec<u8>) -> Self {
        Self { rig_info, frames, settings: None }
    }

    /// The second camera's frames, as those of a rig with no calibration.
    pub fn of_second_camera(&self) -> Option<Self> {
        let rig_info = self.rig_info.of_second_camera()?;
        Some(Self::new(rig_info, self.frames.get(self.rig_info.layout.of_first_camera().bytes()..)?.into()))
    }
}

/// The shape of a capture's frames.
///
/// They lie in one block of planes: every frame of the first acquisition, then of the next, and
/// last, from a colour camera, the red, green and blue of the evenly lit scene. A second camera's frames follow all
/// that, as a block of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameLayout {
    /// The size of one frame.
    pub size: Size,
    /// The bits in use, 1 to 16. Up to 8 are stored in a `u8`, more in the low bits of a `u16`.
    pub bit_depth: u32,
    /// The number of frames in one acquisition.
    pub frames: usize,
    /// The number of acquisitions: the same patterns at different exposures.
    pub acquisitions: usize,
    /// Whether three colour planes follow the frames.
    pub colour: bool,
    /// The size of a second camera's frames, which have the same bits.
    pub second_size: Option<Size>,
}

impl FrameLayout {
    /// The layout of a 2D capture by the same camera: one frame, and its colour planes if it has any.
    pub fn of_2d(self) -> Self {
        Self { frames: 1, acquisitions: 1, ..self.of_first_camera() }
    }

    /// The first camera's block by itself.
    pub fn of_first_camera(self) -> Self {
        Self { second_size: None, ..self }
    }

    /// The second camera's block by itself.
    pub fn of_second_camera(self) -> Option<Self> {
        Some(Self { size: self.second_size?, colour: false, second_size: None, ..self })
    }

    /// Each camera's block by itself, and the byte at which it begins.
    pub(crate) fn blocks(self) -> impl Iterator<Item = (Self, usize)> {
        let first = self.of_first_camera();
        std::iter::once((first, 0)).chain(self.of_second_camera().map(|second| (second, first.bytes())))
    }

    /// The size of one sample: 1 or 2.
    pub fn sample_bytes(&self) -> usize {
        self.bit_depth.div_ceil(8) as usize
    }

    /// The largest value that a sample can have.
    pub fn full_scale(&self) -> u16 {
        ((1u32 << self.bit_depth) - 1) as u16
    }

    /// The lowest value that counts as clipped. It admits samples whose low bits are padding.
    pub fn clip_level(&self) -> u16 {
        self.full_scale() - (self.full_scale() >> 8)
    }

    /// The samples from the start of one plane to the next.
    pub fn plane_stride(&self) -> usize {
        padded_pixels(self.size)
    }

    /// The number of the red plane, which is also the number of pattern frames.
    pub fn first_colour_plane(&self) -> usize {
        self.frames * self.acquisitions
    }

    /// The number of the first camera's planes.
    pub fn planes(&self) -> usize {
        self.first_colour_plane() + 3 * usize::from(self.colour)
    }

    /// Where a plane lies in the block, with its padding.
    pub fn plane_bytes(&self, plane: usize) -> std::ops::Range<usize> {
        let length = self.plane_stride() * self.sample_bytes();
        plane * length..(plane + 1) * length
    }

    /// The size of the whole block.
    pub fn bytes(&self) -> usize {
        self.plane_bytes(self.planes()).start + self.of_second_camera().map_or(0, |second| second.bytes())
    }
}

/// The padding lets kernels use whole vectors. As an odd number of cache lines, it keeps one
/// pixel's samples from competing for the same cache set.
pub(crate) fn padded_pixels(size: Size) -> usize {
    (size.pixels().div_ceil(64) | 1) * 64
}

/// Memory for a camera to fill.
pub struct Frames<'a> {
    layout: FrameLayout,
    bytes: &'a mut [u8],
    untouched: bool,
    /// 1 for a second camera's block by itself, and otherwise 0.
    camera: usize,
    on_completed: Option<PlaneListener<'a>>,
    may_defer_colour: bool,
    /// If it is set, the colour planes have not been written.
    pub(crate) deferred_colour: Option<Mosaic>,
    /// How long the camera has waited for its turn to light the scene.
    pub light_wait: Duration,
}

/// Hears a camera's number, and its plane's number and memory.
type PlaneListener<'a> = &'a dyn Fn(usize, usize, &[u8]);

impl<'a> Frames<'a> {
    /// Wraps `bytes`, which must be `layout.bytes()` long.
    pub fn new(layout: FrameLayout, bytes: &'a mut [u8]) -> Self {
        assert_eq!(bytes.len(), layout.bytes(), "the memory must fit the layout");
        Self {
            layout,
            bytes,
            untouched: false,
            camera: 0,
            on_completed: None,
            may_defer_colour: false,
            deferred_colour: None,
            light_wait: Duration::ZERO,
        }
    }

    pub(crate) fn for_pipeline(self, untouched: bool, on_completed: PlaneListener<'a>) -> Self {
        Self { untouched, on_completed: Some(on_completed), may_defer_colour: true, ..self }
    }

    /// The first camera's frames, and the second's if there is one.
    pub fn into_cameras(self) -> (Self, Option<Self>) {
        let Self { layout, bytes, untouched, camera, on_completed, .. } = self;
        let part =
            |camera, layout, bytes| Self { untouched, camera, on_completed, ..Self::new(layout, bytes) };
        let (first, second) = bytes.split_at_mut(layout.of_first_camera().bytes());
        (
            part(camera, layout.of_first_camera(), first),
            layout.of_second_camera().map(|layout| part(1, layout, second)),
        )
    }

    /// The same memory, for a shorter time.
    pub fn reborrow(&mut self) -> Frames<'_> {
        let Self { layout, untouched, camera, on_completed, .. } = *self;
        Frames { untouched, camera, on_completed, ..Frames::new(layout, self.bytes) }
    }

    /// Says that a plane is written, so that it can be uploaded while the next is exposed. A camera
    /// need not call this; one that does must call it again after writing to that plane again.
    pub fn completed(&mut self, plane: usize) {
        if let Some(listener) = self.on_completed {
            listener(self.camera, plane, &self.bytes[self.layout.plane_bytes(plane)]);
        }
    }

    /// One plane's bytes, with its padding, for a device to write to.
    pub fn plane_memory(&mut self, plane: usize) -> &mut [u8] {
        &mut self.bytes[self.layout.plane_bytes(plane)]
    }

    /// Whether the memory still holds what this camera wrote for its last capture.
    pub fn hold_last_capture(&self) -> bool {
        self.untouched
    }

    /// The whole block.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes
    }

    /// Each of the first camera's planes in order.
    pub fn planes(&mut self) -> impl Iterator<Item = Plane<'_>> {
        let sample_bytes = self.layout.sample_bytes();
        let used = self.layout.size.pixels() * sample_bytes;
        let planes =
            self.bytes.chunks_mut(self.layout.plane_stride() * sample_bytes).take(self.layout.planes());
        planes.map(move |plane| Plane { bytes: &mut plane[..used], sample_bytes })
    }

    /// One sample. Pixels are counted row by row.
    pub fn sample(&self, plane: usize, pixel: usize) -> u16 {
        let index = plane * self.layout.plane_stride() + pixel;
        match self.layout.sample_bytes() {
            1 => self.bytes[index].into(),
            _ => u16::from_ne_bytes([self.bytes[2 * index], self.bytes[2 * index + 1]]),
        }
    }

    /// The shape of the frames.
    pub fn layout(&self) -> &FrameLayout {
        &self.layout
    }
}

/// One frame, or one colour channel.
pub struct Plane<'a> {
    bytes: &'a mut [u8],
    sample_bytes: usize,
}

impl Plane<'_> {
    /// The samples, row by row, in the machine's byte order.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes
    }

    /// Stores `samples` row by row, at the layout's sample size.
    pub fn fill(&mut self, samples: impl Iterator<Item = u16>) {
        if self.sample_bytes == 1 {
            self.bytes.iter_mut().zip(samples).for_each(|(byte, sample)| *byte = sample as u8);
        } else {
            let (pairs, _) = self.bytes.as_chunks_mut();
            pairs.iter_mut().zip(samples).for_each(|(pair, sample)| *pair = sample.to_ne_bytes());
        }
    }
}
