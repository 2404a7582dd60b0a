//! Reads image files into the decoder's layout.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::picture::{Picture, Shape};
use super::{FileError, Problem};
use crate::frames::{FrameLayout, Frames, Plane};
use crate::pattern::PatternSet;

const MAX_BYTES: usize = 4 << 30;
/// 16-bit files with nothing above this are taken for a camera's 10 or 12 bits.
const HIGHEST_12_BIT: u16 = 4095;

/// Reads `paths`, which are every acquisition's frames in turn, and the colour image if it has a file of its own.
pub(super) fn read(
    paths: &[PathBuf],
    colour_path: Option<&PathBuf>,
    patterns: &PatternSet,
    bit_depth: Option<u32>,
    yaml_path: &Path,
) -> Result<(FrameLayout, Vec<u8>), FileError> {
    let first_path = &paths[patterns.colour_frames().start];
    let layout_of = |shape: Shape| FrameLayout {
        size: shape.size,
        bit_depth: shape.bits,
        frames: patterns.frame_count(),
        acquisitions: paths.len() / patterns.frame_count(),
        colour: false,
    };
    let check_size = |bytes: usize| match bytes {
        ..=MAX_BYTES => Ok(()),
        _ => Err(Problem::TooManyBytes { bytes, limit: MAX_BYTES }.at(yaml_path)),
    };
    let first = Picture::read(first_path, |shape| check_size(layout_of(shape).bytes()))?;
    let layout = FrameLayout {
        bit_depth: bit_depth.filter(|_| !first.is_stretched).unwrap_or(u32::MAX).min(first.shape.bits),
        colour: colour_path.is_some() || first.is_coloured(),
        ..layout_of(first.shape)
    };
    check_size(layout.bytes())?;

    let mut bytes = bytemuck::try_zeroed_vec(layout.bytes())
        .map_err(|()| Problem::NoMemory(layout.bytes()).at(yaml_path))?;
    let mut frames = Frames::new(layout, &mut bytes);
    let mut planes: Vec<_> = frames.planes().collect();
    let (pattern_planes, colour_planes) = planes.split_at_mut(paths.len());
    let read_alike = |path: &PathBuf| {
        Picture::read(path, |shape| {
            let (found, expected) = (shape.to_string(), first.shape.to_string());
            let unlike = Problem::UnlikeFrames { found, expected, first: first_path.clone() };
            if shape == first.shape { Ok(()) } else { Err(unlike.at(path)) }
        })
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
