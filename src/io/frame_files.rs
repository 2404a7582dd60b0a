//! Reads image files into the decoder's layout.

use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use rayon::prelude::*;

use super::{FileError, Problem};
use crate::frames::{FrameLayout, Frames, Plane};
use crate::pattern::{PatternSet, Size};

const MAX_BYTES: usize = 4 << 30;
/// 16-bit files with nothing above this are taken for a camera's 10 or 12 bits.
const HIGHEST_12_BIT: u16 = 4095;

/// One decoded file: a sample a pixel, or three.
struct Picture {
    image: DynamicImage,
    file_bits: u32,
    /// PGM states its own range, and arrives stretched to the full one.
    is_stretched: bool,
}

/// Reads `paths`, which are every acquisition's frames in turn, and the colour image if it has a file of its own.
pub(super) fn read(
    paths: &[PathBuf],
    colour_path: Option<&PathBuf>,
    patterns: &PatternSet,
    bit_depth: Option<u32>,
    yaml_path: &Path,
) -> Result<(FrameLayout, Vec<u8>), FileError> {
    let first_path = &paths[patterns.colour_frames().start];
    let first = Picture::read(first_path)?;
    let layout = FrameLayout {
        size: first.size(),
        bit_depth: bit_depth
            .filter(|_| !first.is_stretched)
            .map_or(first.file_bits, |bits| bits.min(first.file_bits)),
        frames: patterns.frame_count(),
        acquisitions: paths.len() / patterns.frame_count(),
        colour: colour_path.is_some() || first.is_coloured(),
    };
    if layout.bytes() > MAX_BYTES {
        return Err(Problem::TooManyBytes { bytes: layout.bytes(), limit: MAX_BYTES }.at(yaml_path));
    }

    let mut bytes = vec![0; layout.bytes()];
    let mut frames = Frames::new(layout, &mut bytes);
    let mut planes: Vec<_> = frames.planes().collect();
    let (pattern_planes, colour_planes) = planes.split_at_mut(paths.len());
    let read_alike = |path: &PathBuf| {
        let picture = Picture::read(path)?;
        if picture.shape() != first.shape() {
            let (found, expected) = (picture.shape(), first.shape());
            return Err(Problem::UnlikeFrames { found, expected, first: first_path.clone() }.at(path));
        }
        Ok(picture)
    };
    let read_frame = |(index, (plane, path)): (usize, (&mut Plane, &PathBuf))| {
        let picture = read_alike(path)?;
        let marks_clipping = patterns.clipping_matters(index % layout.frames);
        let highest = picture.store_grey(plane, marks_clipping.then(|| layout.clip_level()));
        if highest > layout.full_scale() {
            let rule = format!(
                "{} holds the value {highest}; if the samples were scaled up to fill the file, leave `bit_depth` out",
                path.display()
            );
            return Err(Problem::value("bit_depth", layout.bit_depth, rule).at(yaml_path));
        }
        Ok(highest)
    };
    // Collected in order, so that the first bad file is the one named.
    let results: Vec<_> = pattern_planes.par_iter_mut().zip(paths).enumerate().map(read_frame).collect();
    let highest = results.into_iter().try_fold(0, |highest, result| result.map(|it| it.max(highest)))?;
    if bit_depth.is_none() && layout.bit_depth == 16 && !first.is_stretched && highest <= HIGHEST_12_BIT {
        let likely_bits = (u16::BITS - highest.leading_zeros()).next_multiple_of(2).max(8);
        return Err(Problem::UnstatedBitDepth { highest, likely_bits }.at(yaml_path));
    }

    if layout.colour {
        let evenly_lit =
            || paths.chunks(layout.frames).flat_map(|it| &it[patterns.colour_frames()]).collect();
        let sources: Vec<_> = colour_path.map_or_else(evenly_lit, |path| vec![path]);
        store_mean_colour(sources.into_iter().map(read_alike), &layout, colour_planes)?;
    }
    Ok((layout, bytes))
}

fn store_mean_colour(
    pictures: impl ExactSizeIterator<Item = Result<Picture, FileError>>,
    layout: &FrameLayout,
    planes: &mut [Plane],
) -> Result<(), FileError> {
    let count = pictures.len() as u32;
    let mut sums = vec![[0u32; 3]; layout.size.pixels()];
    for picture in pictures {
        for (sum, rgb) in sums.iter_mut().zip(picture?.rgb()) {
            *sum = std::array::from_fn(|channel| sum[channel] + u32::from(rgb[channel]));
        }
    }

    for (channel, plane) in planes.iter_mut().enumerate() {
        plane.fill(
            sums.iter().map(|sum| layout.full_scale().min(((sum[channel] + count / 2) / count) as u16)),
        );
    }
    Ok(())
}

impl Picture {
    fn read(path: &Path) -> Result<Self, FileError> {
        let bytes = std::fs::read(path).map_err(|error| Problem::Read(error).at(path))?;
        Self::decode(&bytes).map_err(|problem| problem.at(path))
    }

    fn decode(bytes: &[u8]) -> Result<Self, Problem> {
        let unreadable = |error: image::ImageError| Problem::Image(error.to_string());
        let format = image::guess_format(bytes).map_err(unreadable)?;
        if format == ImageFormat::Jpeg && is_cut_jpeg(bytes) {
            return Err(Problem::Image("the JPEG data stops before its end marker".into()));
        }
        let decoder = ImageReader::with_format(std::io::Cursor::new(bytes), format)
            .into_decoder()
            .map_err(unreadable)?;
        let (width, height) = decoder.dimensions();
        if !Size::new(width, height).is_supported() {
            return Err(Problem::ImageSize(Size::new(width, height)));
        }
        let colour_type = decoder.color_type();
        let file_bits = u32::from(colour_type.bits_per_pixel()) / u32::from(colour_type.channel_count());
        if file_bits > 16 {
            return Err(Problem::Image("its samples are floating point; save it with 8 or 16 bits".into()));
        }
        let image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
        Ok(Self { image, file_bits, is_stretched: format == ImageFormat::Pnm && !has_full_range(bytes) })
    }

    fn size(&self) -> Size {
        Size::new(self.image.width(), self.image.height())
    }

    fn shape(&self) -> String {
        format!("{} with {} bits", self.size(), self.file_bits)
    }

    fn rgb(&self) -> Vec<[u16; 3]> {
        match self.file_bits {
            8 => self.image.to_rgb8().pixels().map(|pixel| pixel.0.map(u16::from)).collect(),
            _ => self.image.to_rgb16().pixels().map(|pixel| pixel.0).collect(),
        }
    }

    /// Palette files and screenshots are colour in type only.
    fn is_coloured(&self) -> bool {
        self.image.color().has_color() && self.rgb().iter().any(|[r, g, b]| r != g || g != b)
    }

    /// Stores the brightness and returns the highest sample. With a `clip_level`, a pixel that
    /// clips in one channel is stored as clipped: the mix would hide it.
    fn store_grey(&self, plane: &mut Plane, clip_level: Option<u16>) -> u16 {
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
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    let last = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
    let (start_of_scan, end_of_image) = (last(0xda), last(0xd9));
    end_of_image <= start_of_scan
}
