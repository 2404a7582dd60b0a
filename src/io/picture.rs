//! One image file, decoded only once its header has been found acceptable.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{FileError, Problem};
use crate::frames::Plane;
use crate::pattern::Size;

/// What a file's header says.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub size: Size,
    /// Of one sample: 8 or 16.
    pub bits: u32,
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} with {} bits", self.size, self.bits)
    }
}

/// A sample a pixel, or three.
pub(super) struct Picture {
    image: DynamicImage,
    pub shape: Shape,
    /// PGM states its own range, and arrives stretched to the full one.
    pub is_stretched: bool,
}

impl Picture {
    /// `check` can refuse the file before any memory is spent on its pixels.
    pub fn read(path: &Path, check: impl FnOnce(Shape) -> Result<(), FileError>) -> Result<Self, FileError> {
        let unreadable = |error| Problem::Read(error).at(path);
        let damaged = |reason: &dyn ToString| Problem::Image(reason.to_string()).at(path);
        // Opening a pipe would wait for ever, and a device has no end.
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(damaged(&"it is no ordinary file"));
        }
        let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(unreadable)?);
        let start = file.fill_buf().map_err(unreadable)?;
        let format = image::guess_format(start).map_err(|error| damaged(&error))?;
        let is_stretched = format == ImageFormat::Pnm && !has_full_range(start);
        if format == ImageFormat::Jpeg && is_cut_jpeg(&mut file).map_err(unreadable)? {
            return Err(damaged(&"the JPEG data stops before its end marker"));
        }

        let decoder =
            ImageReader::with_format(file, format).into_decoder().map_err(|error| damaged(&error))?;
        let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
        let bits = u32::from(colour.bits_per_pixel()) / u32::from(colour.channel_count());
        let shape = Shape { size: Size::new(width, height), bits };
        if !shape.size.is_supported() {
            return Err(Problem::ImageSize(shape.size).at(path));
        }
        if bits > 16 {
            return Err(damaged(&"its samples are floating point; save it with 8 or 16 bits"));
        }
        check(shape)?;
        // The decoder aborts the process if it cannot have this much.
        let bytes = decoder.total_bytes() as usize;
        std::hint::black_box(Vec::<u8>::new())
            .try_reserve_exact(bytes)
            .map_err(|_| Problem::NoMemory(bytes).at(path))?;
        let image = DynamicImage::from_decoder(decoder).map_err(|error| damaged(&error))?;
        Ok(Self { image, shape, is_stretched })
    }

    pub fn rgb(&self) -> Vec<[u16; 3]> {
        match self.shape.bits {
            8 => self.image.to_rgb8().pixels().map(|pixel| pixel.0.map(u16::from)).collect(),
            _ => self.image.to_rgb16().pixels().map(|pixel| pixel.0).collect(),
        }
    }

    /// Palette files and screenshots are colour in type only.
    pub fn is_coloured(&self) -> bool {
        self.image.color().has_color() && self.rgb().iter().any(|[r, g, b]| r != g || g != b)
    }

    /// Stores the brightness and returns the highest sample. With a `clip_level`, a pixel that
    /// clips in one channel is stored as clipped: the mix would hide it.
    pub fn store_grey(&self, plane: &mut Plane, clip_level: Option<u16>) -> u16 {
        fn store<T: Copy + Ord + Default + Into<u16>>(samples: &[T], plane: &mut Plane) -> u16 {
            plane.fill(samples.iter().map(|&sample| sample.into()));
            samples.iter().copied().max().unwrap_or_default().into()
        }
        let brightness = |[r, g, b]: [u16; 3]| match r.max(g).max(b) {
            highest if clip_level.is_some_and(|level| highest >= level) => highest,
            _ => ((77 * u32::from(r) + 150 * u32::from(g) + 29 * u32::from(b) + 128) >> 8) as u16,
        };
        match &self.image {
            DynamicImage::ImageLuma8(grey) => store(grey, plane),
            DynamicImage::ImageLuma16(grey) => store(grey, plane),
            _ => store(&self.rgb().into_iter().map(brightness).collect::<Vec<_>>(), plane),
        }
    }
}

/// Whether a PNM file's stated maximum is that of its sample type.
fn has_full_range(bytes: &[u8]) -> bool {
    image::codecs::pnm::PnmDecoder::new(bytes)
        .is_ok_and(|pnm| matches!(pnm.header().maximal_sample(), 255 | 65535))
}

/// JPEG decoders fill a cut file with grey, which would decode to a plausible, wrong cloud.
fn is_cut_jpeg(file: &mut BufReader<File>) -> io::Result<bool> {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: u8 = 0xd9;
    let mut is_cut = true;
    while file.skip_until(0xff)? > 0 {
        match file.fill_buf()?.first() {
            Some(&START_OF_SCAN) => is_cut = true,
            Some(&END_OF_IMAGE) => is_cut = false,
            _ => {}
        }
    }
    file.rewind().map(|()| is_cut)
}
