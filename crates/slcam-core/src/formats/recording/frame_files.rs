//! Reads image files into the decoder's layout.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::error::RecordingError;
use super::image_file::{ImageFile, ImageHeader, OrientationTag};
use crate::file::{FileError, Problem};
use crate::frames::{FrameLayout, Frames, Plane};
use crate::pattern::PatternSet;

const MAX_BYTES: usize = 4 << 30;

/// A recording's image files, and the layout that the first one's header implies.
pub(super) struct FrameFiles {
    pub layout: FrameLayout,
    /// Every acquisition's frames in turn.
    paths: Vec<PathBuf>,
    /// The files whose mean is the colour image, if there is one.
    colour_paths: Vec<PathBuf>,
    /// The file that the others must be like.
    first_path: PathBuf,
    first_header: ImageHeader,
    orientation_tag: Option<OrientationTag>,
    may_hide_fewer_bits: bool,
    pub yaml_path: PathBuf,
}

impl FrameFiles {
    /// `colour_path` is the colour image's file, if it has one of its own.
    pub fn open(
        paths: Vec<PathBuf>,
        colour_path: Option<PathBuf>,
        patterns: &PatternSet,
        bit_depth: Option<u32>,
        orientation_tag: Option<OrientationTag>,
        yaml_path: &Path,
    ) -> Result<Self, FileError> {
        let first_path = paths[patterns.colour_frames().start].clone();
        let first = ImageFile::open(&first_path, orientation_tag)?;
        let ImageFile { header, is_stretched, .. } = first;
        let check_size = |layout: FrameLayout| match layout.bytes() {
            ..=MAX_BYTES => Ok(layout),
            bytes => Err(RecordingError::TooManyBytes { bytes, limit: MAX_BYTES }.at(yaml_path)),
        };
        let as_stored = check_size(FrameLayout {
            size: header.size,
            bit_depth: header.bits,
            frames: patterns.frame_count(),
            acquisitions: paths.len() / patterns.frame_count(),
            colour: false,
            second_size: None,
        })?;
        let evenly_lit =
            paths.chunks(as_stored.frames).flat_map(|acquisition| &acquisition[patterns.colour_frames()]);
        let colour_paths = if let Some(path) = colour_path {
            vec![path]
        } else if first.shows_colour()? {
            evenly_lit.cloned().collect()
        } else {
            Vec::new()
        };
        let layout = check_size(FrameLayout {
            bit_depth: bit_depth.filter(|_| !is_stretched).unwrap_or(u32::MAX).min(header.bits),
            colour: !colour_paths.is_empty(),
            ..as_stored
        })?;
        Ok(Self {
            layout,
            paths,
            colour_paths,
            first_path: first_path.clone(),
            first_header: header,
            orientation_tag,
            may_hide_fewer_bits: bit_depth.is_none() && layout.bit_depth == 16 && !is_stretched,
            yaml_path: yaml_path.into(),
        })
    }

    /// The same recording's second camera. Its colour is not used.
    pub fn open_second(
        &self,
        paths: Vec<PathBuf>,
        patterns: &PatternSet,
        bit_depth: Option<u32>,
    ) -> Result<Self, FileError> {
        if let Some(shared) = paths.iter().find(|path| self.paths.contains(path)) {
            return Err(Problem::value("second_frames", shared, "that file is among `frames` too")
                .at(&self.yaml_path));
        }
        let mut second = Self::open(paths, None, patterns, bit_depth, self.orientation_tag, &self.yaml_path)?;
        second.layout.colour = false;
        second.colour_paths.clear();
        if second.layout.bit_depth == self.layout.bit_depth {
            return Ok(second);
        }
        let rule = format!("they must have the first camera's {} bits", self.layout.bit_depth);
        Err(Problem::value("second_frames", format_args!("of {} bits", second.layout.bit_depth), rule)
            .at(&self.yaml_path))
    }

    /// Fails unless every file's header fits the layout.
    pub fn check_headers(&self) -> Result<(), FileError> {
        self.paths.iter().chain(&self.colour_paths).try_for_each(|path| self.open_alike(path).map(drop))
    }

    pub fn read(&self, patterns: &PatternSet, memory: &mut [u8]) -> Result<(), FileError> {
        let mut frames = Frames::new(self.layout, memory);
        let mut planes: Vec<_> = frames.planes().collect();
        let (pattern_planes, colour_planes) = planes.split_at_mut(self.paths.len());
        let read_frame = |(index, plane)| self.read_frame(index, patterns, plane);
        // Collected in order, so that the first bad file is the one named.
        let (colour, results): (_, Vec<_>) = rayon::join(
            || self.read_colour(colour_planes),
            || pattern_planes.par_iter_mut().enumerate().with_max_len(1).map(read_frame).collect(),
        );
        let mut highest = 0;
        for highest_in_frame in results {
            highest = highest_in_frame?.max(highest);
        }
        if self.may_hide_fewer_bits
            && let Some(likely_bits) = FrameLayout::likely_bit_depth(highest)
        {
            return Err(RecordingError::UnstatedBitDepth { highest, likely_bits }.at(&self.yaml_path));
        }
        colour
    }

    fn open_alike<'a>(&self, path: &'a Path) -> Result<ImageFile<'a>, FileError> {
        let image = ImageFile::open(path, self.orientation_tag)?;
        if image.header == self.first_header {
            return Ok(image);
        }
        let first = self.first_path.clone();
        Err(RecordingError::UnlikeFrames { found: image.header, expected: self.first_header, first }.at(path))
    }

    /// Returns the highest sample.
    fn read_frame(&self, index: usize, patterns: &PatternSet, plane: &mut Plane) -> Result<u16, FileError> {
        let layout = &self.layout;
        let path = &self.paths[index];
        let clip_level = patterns.clipping_matters(index % layout.frames).then(|| layout.clip_level());
        let highest = self.open_alike(path)?.store_grey(plane, clip_level)?;
        if highest > layout.full_scale() {
            let rule = format!(
                "{} holds the value {highest}; if the samples were scaled up to fill the file, leave `bit_depth` out",
                path.display()
            );
            return Err(Problem::value("bit_depth", layout.bit_depth, rule).at(&self.yaml_path));
        }
        Ok(highest)
    }

    fn read_colour(&self, planes: &mut [Plane]) -> Result<(), FileError> {
        let full_scale = self.layout.full_scale();
        let count = self.colour_paths.len() as u32;
        if let [path] = &self.colour_paths[..] {
            let colours = self.open_alike(path)?.colours()?;
            for (channel, plane) in planes.iter_mut().enumerate() {
                plane.fill(colours.pixels().map(|rgb| full_scale.min(rgb[channel])));
            }
            return Ok(());
        }
        let mut sums = Vec::new();
        for path in &self.colour_paths {
            sums.resize(self.layout.size.pixels(), [0u32; 3]);
            for (sum, rgb) in sums.iter_mut().zip(self.open_alike(path)?.colours()?.pixels()) {
                *sum = std::array::from_fn(|channel| sum[channel] + u32::from(rgb[channel]));
            }
        }
        for (channel, plane) in planes.iter_mut().enumerate() {
            plane.fill(sums.iter().map(|sum| full_scale.min(((sum[channel] + count / 2) / count) as u16)));
        }
        Ok(())
    }
}
